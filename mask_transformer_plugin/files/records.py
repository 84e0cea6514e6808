"""The texts that a command works on: a file or standard input, as lines or as a table's column."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

from ..errors import InputError
from .columns import guess_text_column
from .input_file import InputFile, is_pipe, open_binary, text_of
from .rows import Nested, Row, fold
from .table import ReadingOptions, Table

STANDARD_INPUT = "-"
JOINED = "a text with unquoted delimiters was read as one cell"
SPILLED = "there are cells beyond the named columns, so a text may have been cut at a delimiter"


class TextTable(Table):
    """A table of which one column holds the texts."""

    def __init__(self, file: InputFile, options: ReadingOptions, *, needs_columns: bool = False) -> None:
        super().__init__(file, options, needs_columns=needs_columns)
        self._is_corpus = needs_columns
        self.text_column = 0 if self.format == "lines" else self._text_column(options)
        self._labels = {fold(row.cell(1 - self.text_column)) for row in self.sample if len(row.cells) == 2}
        # Up to the last column that has a name, or a value in most rows.
        self._used = len(self.names) if self.header else sys.maxsize
        while 1 < self._used <= len(self.names) and self._is_spare(self._used - 1):
            self._used -= 1

    def layout(self) -> str:
        header = f"header on {self.unit} {self.header.number}" if self.header else "no header"
        sheet = f"sheet {self.sheet.title!r}, " if self.format == "xlsx" else ""
        kind = sheet + header if self.format in ("CSV", "xlsx") else self.format
        return f"{self.name}: {kind}; text from column {self.describe(self.text_column)}"

    def has_surplus(self, row: Row) -> bool:
        """Whether the row has too many cells, so that its columns cannot be told."""
        return bool(self.delimiter) and any(map(str.strip, row.cells[self.width :]))

    def text_in(self, row: Row) -> str:
        if self.has_surplus(row):
            raise InputError(
                f"{self.place(row)} has {len(row.cells)} cells, and the table has {self.width} columns; "
                f"put quotes around a cell that holds {self.delimiter!r}, or pass another --delimiter "
                "or --quoting"
            )
        if isinstance(text := row.cell(self.text_column), Nested):
            raise InputError(
                f"{self.place(row)}: column {self.describe(self.text_column)} holds a list or the like; "
                "give each text a row of its own, or choose another with --text-column"
            )
        return text

    def _mended(self, row: Row) -> Row:
        cells, at, surplus = row.cells, self.text_column, len(row.cells) - self.width
        if self.delimiter and surplus > 0 and (self.width == 1 or self.has_surplus(row)):
            # A text alone, or beside a known label, is whole even if its delimiters were not quoted.
            joined = [
                *cells[:at],
                self.delimiter.join(cells[at : at + surplus + 1]),
                *cells[at + surplus + 1 :],
            ]
            if self.width == 1 and (self.has_surplus(row) or not row.raw.startswith('"')):
                return row._replace(cells=[text_of(row.raw)], note=JOINED)
            is_whole = self.width == 2 and fold(joined[1 - at]) in self._labels
            return row._replace(cells=joined, note=JOINED) if is_whole else row
        goes_on = self.delimiter and surplus > 0 and row.cell(at + 1).startswith(" ")
        return row._replace(note=SPILLED) if goes_on or any(map(str.strip, cells[self._used :])) else row

    def _is_spare(self, column: int) -> bool:
        filled = sum(1 for row in self.sample if row.cell(column).strip())
        return not self.names[column] and column != self.text_column and 2 * filled <= len(self.sample)

    def _text_column(self, options: ReadingOptions) -> int:
        if not (self.sample or self.header):
            raise InputError(f"{self.name} is empty: it has no rows")
        if options.text_column is not None:
            return self.column(options.text_column, "--text-column")
        if not self.sample:
            raise InputError(f"{self.name} is empty: it has a header and no rows; or pass --no-header")
        style = self.column(options.style_column, "--style-column") if options.style_column else None
        among = [column for column in range(self.width) if column != style]
        whole = [row for row in self.sample if len(row.cells) <= self.width] or self.sample
        if (guess := guess_text_column(whole, self.names, among)) is None:
            raise InputError(
                f"cannot tell which column of {self.name} has the text; pass --text-column; "
                + self.list_columns()
                + ". If it holds pairs, keep only a column for each style" * self._is_corpus
            )
        return guess


class Record(NamedTuple):
    row: Row
    text: str | None  # None for a row that has none to work on, such as the header


@dataclass(frozen=True)
class Input:
    path: str
    options: ReadingOptions
    check: Callable[[str], object] | None = None  # raises an InputError for a text that cannot be used

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else self.path

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        if self.path == STANDARD_INPUT:
            yield cast(io.BufferedReader, sys.stdin.buffer)
        else:
            with open_binary(Path(self.path).expanduser()) as stream:
                yield stream

    def table(
        self, stream: io.BufferedReader, encoding: str | None = None, *, streamed: bool = True
    ) -> TextTable:
        """Unless it is `streamed`, the caller keeps all of it in memory, so its size is limited."""
        file = InputFile(stream, self.name, encoding or self.options.encoding, streamed=streamed)
        return TextTable(file, self.options)

    def records(self, table: TextTable) -> Iterator[Record]:
        """One for every row, from the first."""
        yield from (Record(row, None) for row in table.above)
        for row in table.rows:
            text = table.text_in(row) if table.is_data(row) else None
            try:
                if self.check and text:
                    self.check(text)
            except InputError as error:
                raise InputError(f"{table.place(row)}: {error}") from error
            yield Record(row, text)

    def texts(self) -> Iterator[str]:
        """Every line, or the text of every row that has one."""
        with self.open() as stream:
            table = self.table(stream)
            yield from (text for _, text in self.records(table) if text is not None)
        table.warn()

    def survey(self, stream: io.BufferedReader) -> tuple[int | None, list[str], str | None]:
        """The number of texts, all columns' names and the encoding, but not of a pipe, which is read once.

        That gives the time left, and names bad input before there is any output.
        """
        if is_pipe(stream):
            return None, [], None
        position, table = stream.tell(), self.table(stream)
        total = sum(text is not None for _, text in self.records(table))
        stream.seek(position)
        table.warn()
        return total, table.names, table.file.encoding
