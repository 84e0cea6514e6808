"""Code that spans several lines of a file, whose lines are otherwise read one by one."""

import re

from . import Kind, find_markup

_OPENINGS = ("<", "```", "~~~")
_INDENTS = ("    ", "\t")
_LIST_OR_QUOTE = re.compile(r"[\s>*+\d.)-]*(?=```|~~~)")
_NEXT_LINE = "\nx>"  # prose, unless a block, a comment or a tag is still open


class CodeLines:
    """Is given a file's lines in order."""

    def __init__(self) -> None:
        self.opened_at: int | None = None  # the number of the line that opened what is still open
        self._opening, self._number, self._may_be_indented = "", 0, False

    def is_code(self, line: str) -> bool:
        """Whether it is indented code, or in a fence, a <pre> or the like, a comment or a tag."""
        self._number += 1
        is_indented = self._may_be_indented and _is_indented_code(line)
        self._may_be_indented = is_indented or not line.strip()
        line = line[marks.end() :] if (marks := _LIST_OR_QUOTE.match(line)) else line.lstrip()
        if self.opened_at:
            if not _stays_open(f"{self._opening}\n{line}"):
                self.opened_at = None
            return True
        if line.startswith(_OPENINGS) and _stays_open(line):
            self._opening, self.opened_at = line, self._number
        return is_indented or self.opened_at is not None


def _is_indented_code(line: str) -> bool:
    text = f"x\n\n{line}"
    return line.startswith(_INDENTS) and (3, len(text), Kind.BLOCK) in find_markup(text)


def _stays_open(text: str) -> bool:
    markup = find_markup(text + _NEXT_LINE)
    return any(start < len(text) < end - 1 and kind is not Kind.MARK for start, end, kind in markup)
