"""Rows of CSV and TSV, from files that follow the quoting rules and from those that do not."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..errors import InputError
from . import limits
from .rows import Row, fold
from .source import text_of

_DELIMITERS = "\t;,|"  # the first wins a tie: prose has commas more often than tabs


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    width: int = 0  # the usual number of cells; 0 while it is unknown
    values: frozenset[tuple[int, str]] = frozenset()  # (column, value) from lines without quotes

    def could_be_row(self, line: str) -> bool:
        cells = text_of(line).split(self.delimiter)
        return len(cells) == self.width > 1 and (
            self.delimiter == "\t" or any(pair in self.values for pair in enumerate(map(fold, cells)))
        )


def find_dialect(lines: Sequence[str], name: str, default: str) -> Dialect:
    """The delimiter that cuts most of these lines into the same number of cells."""
    best, best_score = Dialect(default, 1), 0
    for delimiter in _DELIMITERS:
        rows = [row for row in read_rows(lines, Dialect(delimiter), name) if not row.is_blank]
        cut = [row for row in rows if len(row.cells) > 1]
        if 2 * len(cut) < len(rows) or not cut:
            continue
        width, count = Counter(len(row.cells) for row in cut).most_common(1)[0]
        if (score := len(cut) + count - sum(row.stray_quotes for row in cut) // 2) > best_score:
            plain = (row.cells for row in cut if '"' not in row.raw)
            values = frozenset(pair for cells in plain for pair in enumerate(map(fold, cells)) if pair[1])
            best, best_score = Dialect(delimiter, width, values), score
    return best


def read_rows(lines: Iterable[str], dialect: Dialect, name: str) -> Iterator[Row]:
    """Quotes are read by the rules where that gives a sound row, and else as text within their line."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LONGEST_LINE))
    queue, number = _Lines(lines), 1
    while line := queue.next():
        text = text_of(line)
        if '"' not in text:
            yield Row(number, text.split(dialect.delimiter), line)
            number += 1
            continue
        taken = [line]
        cells = _by_the_rules(taken, queue, dialect.delimiter)
        # One stray quote may seem closed by another, many rows on.
        swallowed = len(taken) > 1 and all(dialect.could_be_row(each) for each in taken if each.strip())
        if cells is None or swallowed or len(cells) != dialect.width:
            loose = _with_stray_quotes(text, dialect)
            if cells is None or swallowed or (len(taken) == 1 and len(loose) == dialect.width):
                if dialect.width and sum(map(len, taken)) > limits.LONGEST_LINE and not swallowed:
                    raise InputError(
                        f"{name}, line {number}: a quote is not closed within the limit of "
                        f"{limits.LONGEST_LINE:,} characters"
                    )
                queue.returned.extendleft(reversed(taken[1:]))
                yield Row(number, loose, line, stray_quotes=True)
                number += 1
                continue
        yield Row(number, cells, "".join(taken))
        number += len(taken)


class _Lines:
    """Lines that can be put back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self.returned: deque[str] = deque()

    def next(self) -> str:
        return self.returned.popleft() if self.returned else next(self._lines, "")


def _by_the_rules(taken: list[str], queue: _Lines, delimiter: str) -> list[str] | None:
    """The cells of the row that starts with `taken`, to which its further lines are added."""

    def feed() -> Iterator[str]:
        yield text_of(taken[0]) + taken[0][len(taken[0].rstrip("\r\n")) :]
        size = len(taken[0])
        while line := queue.next():
            taken.append(line)
            if (size := size + len(line)) > limits.LONGEST_LINE:
                return
            yield line

    try:
        return next(csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        return None


def _with_stray_quotes(text: str, dialect: Dialect) -> list[str]:
    """The first reading of a line that has the table's width."""
    mark = re.escape(dialect.delimiter)
    readings = []
    # A quoted cell has its own quotes doubled or after a backslash; or left as they were.
    for quoted in (rf' *"((?:[^"\\]|""|\\"|\\(?!"))*)" *(?={mark}|$)', rf'"(.*?)"(?={mark}(?! )|$)'):
        matches = re.finditer(rf"{mark}(?:{quoted}|([^{mark}]*))", dialect.delimiter + text)
        readings.append([re.sub(r'["\\]"', '"', m[1]) if m[2] is None else m[2] for m in matches])
    readings.append(text.split(dialect.delimiter))
    return next((cells for cells in readings if len(cells) == dialect.width), readings[0])
