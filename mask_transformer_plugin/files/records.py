"""The texts that a command works on: a file or standard input, as lines or as a table's column."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from ..errors import InputError
from .input_file import InputFile, open_binary, text_of
from .rows import Row
from .table import ReadingOptions, Table, is_table

STANDARD_INPUT = "-"


class Record(NamedTuple):
    number: int  # of the line or the row
    text: str | None  # None for a row that has none to work on, such as the header
    original: Row | str  # the row, or the line with its ending


class Records(NamedTuple):
    file: InputFile
    table: Table | None
    records: Iterator[Record]

    @property
    def place(self) -> str:
        """For a message, before a record's number."""
        return f"{self.file.name}, {self.table.unit if self.table else 'line'}"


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

    def read(self, stream: io.BufferedReader) -> Records:
        file = InputFile(stream, self.name, self.options.encoding, streamed=True)
        table = Table(file, self.options) if is_table(file, self.options) else None
        records: Iterator[Record]
        if table:
            rows = (
                Record(row.number, table.text_in(row) if table.is_text(row) else None, row)
                for row in table.rows
            )
            records = chain((Record(row.number, None, row) for row in table.above), rows)
        else:
            lines = enumerate(chain.from_iterable(file.blocks()), start=1)
            records = (Record(number, text_of(line), line) for number, line in lines)
        found = Records(file, table, records)
        return found._replace(records=_checked(found, self.check)) if self.check else found

    def texts(self) -> Iterator[str]:
        """Every line, or the text of every row that has one."""
        with self.open() as stream:
            yield from (record.text for record in self.read(stream).records if record.text is not None)

    def surveyed(self, stream: io.BufferedReader) -> tuple["Input", int | None]:
        """This input with its encoding, and its number of records, where a first pass can find them.

        That gives the time left, and finds bad input before there is any output.
        """
        if not stream.seekable() or stream.isatty():
            return self, None
        position = stream.tell()
        file = InputFile(stream, self.name, self.options.encoding, streamed=True)
        stream.seek(position)
        if file.gzipped or file.is_workbook:  # unpacking those twice would be slow
            return self, None
        file, _, records = self.read(stream)
        total = sum(1 for _ in records)
        stream.seek(position)
        return replace(self, options=replace(self.options, encoding=file.encoding)), total


def _checked(found: Records, check: Callable[[str], object]) -> Iterator[Record]:
    for record in found.records:
        try:
            check(record.text or "")
        except InputError as error:
            raise InputError(f"{found.place} {record.number}: {error}") from error
        yield record
