"""Code that spans several lines of a file, whose lines are otherwise read one by one."""

import re

from . import FRONT_MATTER_END, FRONT_MATTER_START, Kind, blank, find_markup

_FENCES = ("```", "~~~")
_INDENTS = ("    ", "\t")
_LIST_OR_QUOTE = re.compile(r"[\s>*+\d.)-]*(?=```|~~~)")
_NEXT_LINE = "\nx>"  # prose, unless a block, a comment or a tag is still open
# The next line may be another text, so a "<" needs a good reason to reach it. "<sigh no" has none.
_OPEN_TAG = re.compile(r"""<[A-Za-z][\w:.-]*\s[^<>=]*=["']|^\s*<[A-Za-z][\w:.-]*\s*$""")
_OPEN_ELEMENT = re.compile(r"<!--|<!\[CDATA\[|<[A-Za-z][^<>]*>(?=[\w<]|\s*$)")  # not "a <pre> tag"


class CodeLines:
    """Is given a file's lines in order."""

    def __init__(self) -> None:
        self.opened_at: int | None = None  # the number of the line that opened what is still open
        self._opening, self._previous, self._definition = "", "", ""
        self._number, self._may_be_indented = 0, False

    def is_code(self, line: str) -> bool:
        """Whether it is in a code block, a comment, a tag, a link's definition or front matter."""
        self._number += 1
        previous, self._previous = self._previous, line
        is_indented = self._may_be_indented and _is_indented_code(line)
        self._may_be_indented = is_indented or not line.strip()
        bare = line[marks.end() :] if (marks := _LIST_OR_QUOTE.match(line)) else line.lstrip()
        if self.opened_at:
            is_open = _stays_open(f"{self._opening}\n{bare}") if self._opening else _is_front_matter(line)
            self.opened_at = self.opened_at if is_open else None
            return True
        if self._number == 2 and FRONT_MATTER_START.match(f"{previous}\n{line}"):
            self._opening, self.opened_at = "", 1
        elif opening := _opening(bare):
            self._opening, self.opened_at = opening, self._number
        return self._is_definition(bare) or is_indented or self.opened_at is not None

    def _is_definition(self, line: str) -> bool:
        """Its address and its title may each have a line of their own."""
        if self._definition and line and _is_one_block(longer := f"{self._definition}\n{line}"):
            self._definition = longer
        else:
            opens = line.startswith("[") and "]:" in line
            self._definition = line if opens and (_is_one_block(line) or _is_one_block(f"{line}\nx")) else ""
        return bool(self._definition)


def _opening(line: str) -> str | None:
    """The part of `line` that opens something which it does not close."""
    if line.startswith(_FENCES):
        return line if _stays_open(line) else None
    if "<" not in line:
        return None
    markup = find_markup(line)
    if markup and markup[-1].end == len(line) and line.startswith("<") and _stays_open(line):
        return line
    starts = [start for start, _, _ in markup if _OPEN_ELEMENT.match(line, start)][-2:]  # <pre><code>
    if tag := _OPEN_TAG.search(blank(line, markup, " ")):
        starts.append(tag.start())
    return next((line[start:] for start in starts if _stays_open(line[start:])), None)


def _is_front_matter(line: str) -> bool:
    return not FRONT_MATTER_END.match(line)


def _is_one_block(text: str) -> bool:
    return (0, len(text), Kind.BLOCK) in find_markup(text)


def _is_indented_code(line: str) -> bool:
    text = f"x\n\n{line}"
    return line.startswith(_INDENTS) and (3, len(text), Kind.BLOCK) in find_markup(text)


def _stays_open(text: str) -> bool:
    markup = find_markup(text + _NEXT_LINE)
    return any(start < len(text) < end - 1 and kind is not Kind.MARK for start, end, kind in markup)
