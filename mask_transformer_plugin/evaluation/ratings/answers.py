"""Reading one reader's answers to an acceptance study. Every rewrite needs exactly one well-formed answer."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...files.input_file import read_lines
from .acceptance_sheets import item_name, sheet_name, text_sheet
from .acceptance_study import QUESTIONS, AcceptanceStudy
from .spreadsheet import clean, read_digit, read_rows
from .study import check_distinct

_MOST_FAULTS = 20  # that are shown for one file
_WORDS = {"yes": 1, "no": 0, "true": 1, "false": 0}  # a spreadsheet's tick boxes are saved as the last two
_GAP = r"[\s,;:|]"
_STUDY_LINE = re.compile(rf"study{_GAP}+(\w+)(?:{_GAP}+sheet{_GAP}+(\d{{1,6}}))?{_GAP}*")
_ANSWER_LINE = re.compile(rf"(\d+[a-z]+)\b{_GAP}*(.*?){_GAP}*")
_THREE_DIGITS = re.compile(rf"([01]){_GAP}*([01]){_GAP}*([01])")


class Answer(NamedTuple):
    style: int
    meaning: int
    fluency: int

    @property
    def accepted(self) -> int:
        return int(all(self))


Answers = dict[str, Answer]  # by the rewrite's id


def read_all_answers(study: AcceptanceStudy, paths: Sequence[Path]) -> dict[str, Answers]:
    """Each file is one reader's, and names the reader. The faults of all files are listed together."""
    read = _read_text if study.reader == "model" else _read_spreadsheet
    answers, faults = [], []
    for path in paths:
        try:
            answers.append(read(path, study))
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    check_distinct(paths, answers)
    names = [path.name for path in paths]
    return dict(zip(names if len(set(names)) == len(names) else map(str, paths), answers, strict=True))


class _Collector:
    """One file's answers and faults so far."""

    def __init__(self, path: Path, ids: dict[str, str]) -> None:
        self._path = path
        self._ids = ids  # by their spelling in this file
        self._lines: dict[str, int] = {}
        self._faults: list[str] = []
        self._answers: Answers = {}

    def fault(self, line: int, message: str) -> None:
        self._faults.append(f"{self._path}, line {line}: {message}")

    def add(self, line: int, name: str, answer: Answer | str) -> None:
        """`answer` is the three digits, or what is wrong with them."""
        if name not in self._ids:
            self.fault(line, f"the study has no rewrite {name!r}")
        elif self._lines.setdefault(name, line) != line:
            self.fault(line, f"{name} is also answered on line {self._lines[name]}")
        elif isinstance(answer, str):
            self.fault(line, answer)
        else:
            self._answers[self._ids[name]] = answer

    def finish(self, places: dict[str, str]) -> Answers:
        """`places` tells where to find each rewrite, should it have no line in the file."""
        faults = self._faults + [
            f"{self._path}: no answer for {name} ({place})"
            for name, place in places.items()
            if name not in self._lines
        ]
        if len(faults) > _MOST_FAULTS:
            faults[_MOST_FAULTS:] = [f"{self._path}: and {len(faults) - _MOST_FAULTS} more faults"]
        if faults:
            raise InputError("\n".join(faults))
        return self._answers


def _read_text(path: Path, study: AcceptanceStudy) -> Answers:
    lines = read_lines(path)
    collector = _Collector(path, {name: name for name in study.rewrite_ids})
    sheet = None
    for number, line in enumerate(map(clean, lines), start=1):
        if not line or line.startswith(("```", "#")):
            continue
        # It may come again, where answers were written in parts and joined.
        if match := _STUDY_LINE.fullmatch(line):
            if match[1] != study.digest:
                raise InputError(
                    f"{path}, line {number}: these answers are for the study {match[1]}, "
                    f"but the key is for {study.digest}"
                )
            sheet = int(match[2] or 1)
        elif not (match := _ANSWER_LINE.fullmatch(line)):
            collector.fault(number, f"expected an id and three digits, such as `12a 101`; got {_cut(line)}")
        elif digits := _THREE_DIGITS.fullmatch(match[2]):
            collector.add(number, match[1], Answer(*map(int, digits.groups())))
        else:
            collector.add(number, match[1], f"{match[1]} needs three digits, 0 or 1; got {_cut(match[2])}")
    if sheet is None:
        raise InputError(
            f"{path} does not name its study; line 1 must be the first line of the sheet that it answers, "
            "`study ID sheet N`"
        )
    shown = list(text_sheet(study, sheet))
    if lines == shown:
        raise InputError(f"{path} is the sheet itself; give the file with the reader's answers")
    line_of = {line.partition(" ")[0]: number for number, line in enumerate(shown, start=1)}
    return collector.finish(
        {name: f"line {line_of[name]} of {sheet_name(study, sheet)}" for name in study.rewrite_ids}
    )


def _read_spreadsheet(path: Path, study: AcceptanceStudy) -> Answers:
    rows = list(read_rows(path, QUESTIONS))
    ids = {item_name(study, name): name for name in study.rewrite_ids}
    if not any(any(row.cells) for row in rows):
        raise InputError(f"{path} has no answers: it is not filled in")
    if not any(row.item in ids for row in rows):
        raise InputError(
            f"{path}, line {rows[0].line}: the key has no item {rows[0].item!r}, nor any other of this "
            "sheet; is it from another study?"
        )
    collector = _Collector(path, ids)
    for row in rows:
        collector.add(row.line, row.item, row.fault or _read_cells(row.cells))
    return collector.finish(dict.fromkeys(ids, "its row is gone"))


def _read_cells(cells: Sequence[str]) -> Answer | str:
    digits, faults = [], []
    for question, cell in zip(QUESTIONS, cells, strict=True):
        if (digit := _WORDS.get(cell, read_digit(cell))) is not None and digit <= 1:
            digits.append(digit)
        else:
            faults.append(f"{question} must be 1 or 0, not {_cut(cell)}" if cell else f"{question} is blank")
    return "; ".join(faults) or Answer(*digits)


def _cut(text: str, most: int = 40) -> str:
    return repr(text if len(text) <= most else f"{text[:most]}...")
