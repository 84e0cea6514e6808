"""Rows of CSV and TSV, from files that follow the quoting rules and from those that do not."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..errors import InputError
from . import limits
from .input_file import text_of
from .rows import Row, fold

_DELIMITERS = "\t;,|"  # the first wins a tie: prose has commas more often than tabs


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    width: int = 0  # the usual number of cells; 0 while it is unknown
    values: frozenset[tuple[int, str]] = frozenset()  # (column, folded value) from the first rows

    def could_be_rows(self, lines: Sequence[str]) -> bool:
        """Whether each line is a row if its quotes are text. Prose has commas, so those need a label too."""
        rows = [text_of(line).split(self.delimiter) for line in lines if line.strip()]
        if self.width < 2 or any(len(cells) < self.width for cells in rows):
            return False
        if self.delimiter == "\t" and all(len(cells) == self.width for cells in rows):
            return True
        last = self.width - 1
        columns = (
            (column, [cells[-1 if column == last else column] for cells in rows])
            for column in range(self.width)
        )
        return any(
            all('"' not in cell and (column, fold(cell)) in self.values for cell in cells)
            for column, cells in columns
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
        if count < len(rows) and delimiter in ",;" and _is_prose(cut):
            continue
        if (score := len(cut) + count - sum(row.stray_quotes for row in cut) // 2) > best_score:
            values = frozenset(pair for row in cut for pair in enumerate(map(fold, row.cells)) if pair[1])
            best, best_score = Dialect(delimiter, width, values), score
    return best


def _is_prose(rows: Sequence[Row]) -> bool:
    """Whether the delimiter is mere punctuation: a space follows it, and no label starts or ends the rows."""
    spaced = sum(row.cells[-1].startswith(" ") for row in rows)
    distinct = min(len({fold(row.cells[end]) for row in rows}) for end in (0, -1))
    return spaced >= 0.8 * len(rows) and 2 * distinct > len(rows)


def read_rows(lines: Iterable[str], dialect: Dialect, name: str) -> Iterator[Row]:
    """Quotes are read by the rules if that gives a well-formed row, else as text within their line."""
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
        swallowed = len(taken) > 1 and dialect.could_be_rows(taken)
        # In TSV that knows no quoting, one cell may start with a quote and a later one end with it.
        joined = dialect.delimiter == "\t" and len(taken) == 1 and len(cells or ()) < dialect.width
        if cells is None or swallowed or (joined and dialect.could_be_rows(taken)):
            if dialect.width and sum(map(len, taken)) > limits.LONGEST_LINE and not swallowed:
                raise InputError(
                    f"{name}, line {number}: a quote is not closed within the limit of "
                    f"{limits.LONGEST_LINE:,} characters"
                )
            queue.returned.extendleft(reversed(taken[1:]))
            yield Row(number, _with_stray_quotes(text, dialect), line, stray_quotes=True)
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
    sep = re.escape(dialect.delimiter)
    readings = []
    # A quoted cell has its own quotes doubled or after a backslash; or left as they were.
    for quoted in (rf' *"((?:[^"\\]|""|\\"|\\(?!"))*)" *(?={sep}|$)', rf'"(.*?)"(?={sep}(?! )|$)'):
        matches = re.finditer(rf"{sep}(?:{quoted}|([^{sep}]*))", dialect.delimiter + text)
        readings.append([re.sub(r'["\\]"', '"', m[1]) if m[2] is None else m[2] for m in matches])
    readings.append(text.split(dialect.delimiter) if dialect.width > 1 else [text])
    return next((cells for cells in readings if len(cells) == dialect.width), readings[0])
