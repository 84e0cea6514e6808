"""Rows of CSV and TSV. The `csv` module reads them, and only a line that it refuses is repaired.

`csv.Sniffer` and CleverCSV are not used, since they give a best guess even where two delimiters fit.
"""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from ..errors import InputError
from . import limits
from .columns import could_be_names, has_labels, usual_width
from .input_file import BYTE_ORDER_MARK, text_of
from .rows import Row, fold

NO_DELIMITER = "none"
_USUAL, _RARE = "\t;,|", ":^~\x01\x1f"  # a rare one is only ever suggested, as is the space
_ENOUGH_ROWS = 20  # so many do not fit a delimiter by chance
_DECLARED = re.compile(r'"?sep=(.)"?\1*')  # Excel's first line
QUOTINGS: dict[str, dict[str, Any]] = {
    "double": {},  # RFC 4180
    "single": {"quotechar": "'"},
    "backslash": {"escapechar": "\\"},
    "single-backslash": {"quotechar": "'", "escapechar": "\\"},
}
_STRAY_QUOTE = "a stray quote was read as text"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotechar: str | None = '"'
    escapechar: str | None = None
    skipinitialspace: bool = False
    width: int = 0  # the usual number of cells; 0 while it is unknown
    is_valid: bool = True  # whether all of the first lines follow the rules


class Reading:
    """The first lines as one dialect reads them. `fit` is the share of rows that have its usual width.

    It is 0 for a single column, unless the dialect asks for one.
    """

    def __init__(self, lines: Sequence[str], dialect: Dialect) -> None:
        self.rows = [row for row in read_rows(lines, replace(dialect, width=0), "") if not row.is_blank]
        self.cut = [row for row in self.rows if len(row.cells) > 1]
        width = dialect.width or (usual_width(self.cut) if 2 * len(self.cut) >= len(self.rows) else 1)
        self.dialect = replace(dialect, width=width, is_valid=not any(row.note for row in self.rows))
        self.fit = sum(0.5 if row.note else 1 for row in self.rows if len(row.cells) == width)
        self.fit = self.fit / len(self.rows) if self.fit and (width > 1 or dialect.width) else 0
        # As it does after the commas of a sentence.
        self.space_follows = sum(row.cells[-1][:1] in " " for row in self.cut) >= 0.8 * len(self.cut)
        self.space_follows &= dialect.delimiter != "\t" and any(row.cells[-1] for row in self.cut)

    def has_columns(self) -> bool:
        """Whether a header or labels show that the delimiter is no punctuation."""
        short = list(map(could_be_names, self.cut))
        at_top = self.cut[0] is self.rows[0] and short[0]
        after_title = not self.space_follows and any(short[:3]) and 2 * sum(short) <= len(short)
        return at_top or after_title or has_labels(self.cut)


def find_dialect(
    lines: Sequence[str],
    name: str,
    delimiter: str | None,
    default: str,
    names: Collection[str],
    quoting: str | None = None,
) -> Dialect:
    """By the one delimiter and quoting that fit the first lines. `names` are columns that are looked for."""
    if not delimiter and (declared := _DECLARED.fullmatch(text_of("".join(lines[:1])))):
        delimiter = declared[1]
    delimiter = delimiter or _find_delimiter(lines, name, default, names, quoting)
    is_single = delimiter == NO_DELIMITER
    readings = _best_readings(lines, default if is_single else delimiter, quoting, is_single=is_single)
    if len(readings) > 1:
        flags = " or ".join(f"--quoting {each}" for each in readings)
        raise InputError(f"cannot tell how the cells of {name} are quoted; pass {flags}")
    return readings.popitem()[1].dialect


def _best_readings(
    lines: Sequence[str], delimiter: str, quoting: str | None, *, is_single: bool = False
) -> dict[str, Reading]:
    """The quotings that fit best, and give different cells. Beside RFC 4180's, each needs its signs."""
    text = "".join(lines).removeprefix(BYTE_ORDER_MARK)
    plain = Dialect(delimiter, **QUOTINGS[quoting or "double"], width=int(is_single))
    best = Reading(lines, plain)
    if best.fit < 1 and re.search(f"{re.escape(delimiter)} +{plain.quotechar}", text):
        spaced = Reading(lines, replace(plain, skipinitialspace=True))
        best = spaced if spaced.dialect.is_valid and spaced.fit > best.fit else best
    found = {quoting or "double": best}
    for other in [] if quoting else _shown_quotings(text, delimiter, is_doubted=best.fit < 1):
        reading = Reading(lines, replace(plain, **QUOTINGS[other]))
        if not reading.dialect.is_valid or reading.rows == best.rows or (is_single and reading.fit < 1):
            continue
        if reading.fit > best.fit:
            best, found = reading, {other: reading}
        elif reading.fit == best.fit and other in _shown_quotings(text, delimiter, is_doubted=False):
            found[other] = reading
    return found


def _shown_quotings(text: str, delimiter: str, *, is_doubted: bool) -> list[str]:
    """Those of which the text has signs that prose does not: quotes or escapes where they are needed."""
    sep = re.escape(delimiter)
    start, end = rf"(?<![^\r\n{sep}])", rf"(?![^\r\n{sep}])"
    if not is_doubted:  # what a well-quoted cell holds is no sign
        text = re.sub(rf'{start}"[^"]*(?:""[^"]*)*"{end}', '""', text)
    quoted = re.findall(rf"{start}'((?:[^'\\]|''|\\.|\\(?='{end}))*)'{end}", text, re.DOTALL)
    is_single = any(re.search(rf"['\r\n{sep}]", cell) for cell in quoted)
    # Or they are needless but on every line, or the usual quoting does not give a table.
    is_single |= len(quoted) >= (1 if is_doubted else len(text.splitlines()) or 1)
    escaped = set(re.findall(r"\\(\r\n|.)", text, re.DOTALL)) - {"\\"}  # a writer escapes CR and LF apart

    def is_escaped(quote: str) -> bool:
        needed = escaped & {quote, delimiter, "\r", "\n"}
        return bool(needed) and (is_doubted or escaped <= {*needed, '"'})

    shown = {
        "single": is_single,
        "backslash": is_escaped('"'),
        "single-backslash": is_single and is_escaped("'"),
    }
    return [quoting for quoting in shown if shown[quoting]]


def _find_delimiter(
    lines: Sequence[str], name: str, default: str, names: Collection[str], quoting: str | None
) -> str:
    def best(delimiter: str) -> Reading:
        return _best_readings(lines, delimiter, quoting).popitem()[1]

    readings = list(map(best, _USUAL))
    named = [each for each in readings if any(fold(c) in names for row in each.cut[:20] for c in row.cells)]
    tables = named or [
        each for each in readings if each.fit and (not each.space_follows or each.has_columns())
    ]
    ranks = {
        each: (each.fit, not each.space_follows, each.dialect.delimiter == default == "\t") for each in tables
    }
    likely = [each for each in tables if ranks[each] == max(ranks.values())]
    is_clear = len(likely) == 1 and (likely[0].fit == 1 or ranks[likely[0]][2])
    if len(likely) == 1 and (named or (is_clear and len(likely[0].rows) >= _ENOUGH_ROWS)):
        return likely[0].dialect.delimiter
    # Even a single line has spaces.
    rare = map(best, _RARE + " " * (len(lines) > 1 and not is_clear))
    rivals = [each for each in chain([] if is_clear else readings, rare) if each.fit == 1]
    if is_clear and likely[0].rows[1:] and likely[0].has_columns():
        rivals = [each for each in rivals if each.dialect.quotechar != likely[0].dialect.quotechar]
    if not likely and not rivals:
        return NO_DELIMITER
    if len(likely) == 1 and not rivals and (is_clear or likely[0].has_columns()):
        return likely[0].dialect.delimiter
    likely = list(dict.fromkeys(likely + rivals))
    flags = [f"--delimiter {each.dialect.delimiter!r}".replace(r"'\t'", "tab") for each in likely]
    raise InputError(
        f"cannot tell how the columns of {name} are parted; pass {' or '.join(flags)}, or "
        f"--delimiter {NO_DELIMITER} if it has a single column"
    )


def read_rows(lines: Iterable[str], dialect: Dialect, name: str) -> Iterator[Row]:
    """An empty string after the lines says that the file goes on, so that a last row may be unfinished."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LONGEST_LINE))
    rules = {key: value for key, value in vars(dialect).items() if key not in ("width", "is_valid")}
    source, returned, number = iter(lines), deque[str](), 1
    taken: list[str] = []

    def next_line() -> str | None:
        return returned.popleft() if returned else next(source, None)

    def row_lines() -> Iterator[str]:
        yield taken[0].removeprefix(BYTE_ORDER_MARK)
        size = len(taken[0])
        while size <= limits.LONGEST_LINE and (line := next_line()) is not None:
            taken.append(line)
            size += len(line)
            yield line

    while line := next_line():
        taken[:], text, note = [line], text_of(line), ""
        cells: list[str] | None = (
            [] if number == 1 and _DECLARED.fullmatch(text) else text.split(dialect.delimiter)
        )
        if cells and dialect.quotechar and (dialect.quotechar in text or dialect.escapechar):
            try:
                cells = next(csv.reader(row_lines(), strict=True, **rules))
            except csv.Error:
                cells = None
            if not taken[-1]:
                return
            # One stray quote may seem closed by another, some cells or rows on.
            if cells and (len(taken) > 1 or len(cells) < dialect.width) and _are_rows(taken, dialect):
                note = "a quoted cell runs over lines that look like rows; check its quotes"
                cells = cells if dialect.is_valid and len(cells) == dialect.width else None
        if dialect.width and sum(map(len, taken)) > limits.LONGEST_LINE + 2 and not _are_rows(taken, dialect):
            raise InputError(
                f"{name}, line {number}: a quote is not closed within the limit of "
                f"{limits.LONGEST_LINE:,} characters"
            )
        if cells is None:
            returned.extendleft(reversed(taken[1:]))
            taken[:], cells, note = [line], _with_stray_quotes(text, dialect), _STRAY_QUOTE
        yield Row(number, cells, "".join(taken), note)
        number += len(taken)


def _are_rows(lines: Sequence[str], dialect: Dialect) -> bool:
    """Whether each line is a row if its quotes are text."""
    delimiter = dialect.delimiter
    return dialect.width > 1 and all(
        line.count(delimiter) + 1 == dialect.width and (delimiter == "\t" or f"{delimiter} " not in line)
        for line in lines
    )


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
