"""One table, in any format: its title, header, columns and rows."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import PurePath

from ..errors import InputError
from .columns import find_start, guess_text_column, usual_width
from .delimited import find_dialect, read_rows
from .input_file import InputFile
from .json_lines import looks_like_json, read_objects
from .rows import Row, fold
from .workbook import Sheet

logger = logging.getLogger(__name__)

_JSON_ENDINGS, _TAB_ENDINGS = (".jsonl", ".ndjson"), (".tsv", ".tab")
_TABLE_ENDINGS = (".csv", ".xlsx", *_TAB_ENDINGS, *_JSON_ENDINGS)
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 1000, 1 << 21
_PIPE_PATIENCE = 0.5  # seconds to wait for more rows to judge by


@dataclass(frozen=True)
class ReadingOptions:
    """What the user said about a file. Columns and the sheet are names, or numbers from 1."""

    text_column: str | None = None
    style_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    styles: tuple[str, ...] = ()  # each is STYLE=LABELS


def ending_of(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def is_table(file: InputFile, options: ReadingOptions) -> bool:
    """For input that may as well be one text a line."""
    asked = options.text_column is not None or options.sheet is not None
    return asked or file.is_workbook or ending_of(file.name) in _TABLE_ENDINGS


class Table:
    """`above` has the rows down to the header, and `rows` gives the rest once, blank ones too."""

    def __init__(self, file: InputFile, options: ReadingOptions) -> None:
        self.name, self.unit = file.name, "row" if file.is_workbook else "line"
        self.sheet: Sheet | None = None
        self.delimiter = ""  # of delimited text alone
        self.names: list[str] = []  # none without a header
        self.width = 0
        head, rest = self._open(file, options)
        filled = [row for row in head if not row.is_blank]
        self.header: Row | None = None
        start, self.width = 0, self.width or usual_width(filled)
        if filled and not self.is_json:
            given = (options.text_column, options.style_column)
            names = {fold(name) for name in given if name and not name.isdecimal()}
            at, has_header = find_start(filled, self.width, names)
            self.header = filled[at] if has_header else None
            start, filled = head.index(filled[at]) + has_header, filled[at + has_header :]
        self.above, self.sample = head[:start], filled
        self.rows: Iterator[Row] = chain(head[start:], rest)
        self.width = len(self.names) if self.is_json else self._width()
        if self.header:
            self.names = [self.header.cell(column).strip() for column in range(self.width)]
        self.text_column = self._text_column(options)
        self._labels = {fold(row.cell(1 - self.text_column)) for row in self.sample if len(row.cells) == 2}

    @property
    def is_json(self) -> bool:
        return not (self.sheet or self.delimiter)

    def cells_of(self, row: Row) -> list[str] | None:
        """The row's cells by column; None if it has too many, so that they cannot be told."""
        cells, surplus = row.cells, len(row.cells) - self.width
        if surplus <= 0:
            return cells + [""] * -surplus if surplus else cells
        if not self.delimiter or not any(map(str.strip, cells[self.width :])):
            return cells
        # A text alone, or beside a known label, is whole even if its delimiters were not quoted.
        at = self.text_column
        joined = [*cells[:at], self.delimiter.join(cells[at : at + surplus + 1]), *cells[at + surplus + 1 :]]
        return (
            joined if self.width == 1 or (self.width == 2 and fold(joined[1 - at]) in self._labels) else None
        )

    def text_in(self, row: Row) -> str:
        if (cells := self.cells_of(row)) is None:
            raise InputError(
                f"{self.place(row)} has {len(row.cells)} cells, and the table has {self.width} columns; "
                f"put quotes around a cell that holds {self.delimiter!r}"
            )
        return cells[self.text_column]

    def is_text(self, row: Row) -> bool:
        """Not a blank row, nor the header again, as in joined files."""
        return not row.is_blank and not (self.header and row.cells == self.header.cells)

    def place(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.number}"

    def column(self, wanted: str, option: str) -> int:
        named = [column for column, name in enumerate(self.names) if fold(name) == fold(wanted)]
        named = [column for column in named if self.names[column] == wanted] or named
        if len(named) > 1:
            raise InputError(f"{self.name} has {len(named)} columns named {wanted!r}; give {option} a number")
        if named:
            return named[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        raise InputError(f"{self.name} has no column {wanted!r} for {option}; {self.list_columns()}")

    def describe(self, column: int) -> str:
        if self.names and self.names[column]:
            return f"{column + 1} ({self.names[column][:40]!r})"
        example = next((cell for row in self.sample if (cell := row.cell(column).strip())), "")
        return f"{column + 1} (as in {example[:30]!r})"

    def layout(self) -> str:
        header = f"header on {self.unit} {self.header.number}" if self.header else "no header"
        kind = "JSON Lines" if self.is_json else header
        return f"{self.name}: {kind}; text from column {self.describe(self.text_column)}"

    def list_columns(self) -> str:
        return "its columns are " + ", ".join(map(self.describe, range(min(self.width, 30))))

    def _open(self, file: InputFile, options: ReadingOptions) -> tuple[list[Row], Iterator[Row]]:
        """The first rows, by which the table is judged, and the rest."""
        if file.is_workbook:
            self.sheet = Sheet(file, options.sheet)
            rows = self.sheet.rows()
            return list(islice(rows, _SAMPLE_LINES)), rows
        if options.sheet is not None:
            raise InputError(f"{self.name} is not a workbook, so --sheet has no effect")
        blocks, ending = file.blocks(), ending_of(self.name)
        first = _first_lines(file, blocks)
        lines, first = chain(first, chain.from_iterable(blocks)), first[:_SAMPLE_LINES]
        if ending in _JSON_ENDINGS or looks_like_json(first):
            rows = read_objects(lines, self.names, self.name)
        else:
            dialect = find_dialect(first, self.name, "\t" if ending in _TAB_ENDINGS else ",")
            self.delimiter, rows = dialect.delimiter, read_rows(lines, dialect, self.name)
            self.width = 1 if dialect.width == 1 else 0  # a lone column's commas make it no wider
        head, left = [], sum(map(len, first))
        while left > 0 and (row := next(rows, None)):
            head.append(row)
            left -= len(row.raw)
        return head, rows

    def _width(self) -> int:
        rows = [*([self.header] if self.header else []), *self.sample]
        if self.sheet:
            return max((len(row.cells) for row in rows), default=1)
        if not self.header:
            return self.width
        named = len(self.header.cells)
        if self.width > named and all(len(row.cells) == self.width for row in self.sample):
            if not any(row.cells[-1].strip() for row in self.sample):  # a delimiter ends each row
                return self.width
            if len(self.sample) > 2:
                raise InputError(
                    f"{self.place(self.header)}: the header has {named} names, and the rows have "
                    f"{self.width} cells; give every column a name"
                )
        return named

    def _text_column(self, options: ReadingOptions) -> int:
        if not self.width or not (self.sample or self.header):
            raise InputError(f"{self.name} is empty: it has no rows")
        if options.text_column is not None:
            return self.column(options.text_column, "--text-column")
        if not self.sample:
            raise InputError(f"{self.name} is empty: it has a header and no rows")
        style = self.column(options.style_column, "--style-column") if options.style_column else None
        among = [column for column in range(self.width) if column != style]
        whole = [row for row in self.sample if len(row.cells) <= self.width] or self.sample
        if (guess := guess_text_column(whole, self.names, among)) is None:
            raise InputError(
                f"cannot tell which column of {self.name} has the text; pass --text-column; "
                + self.list_columns()
            )
        return guess


def _first_lines(file: InputFile, blocks: Iterator[list[str]]) -> list[str]:
    """Enough lines to judge by; from a slow pipe, those that have come, once they hold a row of data."""
    lines: list[str] = []
    for block in blocks:
        lines += block
        if len(lines) >= _SAMPLE_LINES or sum(map(len, lines)) >= _SAMPLE_CHARACTERS:
            break
        has_data = looks_like_json(lines) or sum(1 for line in lines if line.strip()) > 1
        if has_data and file.streamed and file.is_idle(_PIPE_PATIENCE):
            break
    return lines
