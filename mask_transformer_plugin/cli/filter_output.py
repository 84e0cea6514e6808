"""How `transfer` and `mask` write: in the form of their input, or as JSON."""

import argparse
import gzip
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import IO, TYPE_CHECKING, cast

from ..errors import InputError
from ..storage import atomic_path
from ..text.decoder import BYTE_ORDER_MARK
from ..text.new_column import SheetColumn, as_json, new_name, with_cell, with_field
from ..text.rows import Row
from ..text.source import Source
from ..text.table import Table, ending_of
from .colour import coloured, wants_colour

if TYPE_CHECKING:
    from ..api import Result

# A row's or line's number, its text if it has one to work on, and the row, or the line with its ending.
Record = tuple[int, str | None, Row | str]
Answers = Sequence[tuple[Record, "Result | None"]]


def check_destination(args: argparse.Namespace) -> None:
    if args.out is None or not args.out.exists():
        return
    if not args.out.is_file():
        raise InputError(f"cannot write to {args.out}: it is not a file")
    if not args.overwrite:
        raise InputError(f"{args.out} exists already; choose another, or pass --overwrite")


@contextmanager
def open_output(
    args: argparse.Namespace, source: Source, table: Table | None, suffix: str
) -> Iterator["Output"]:
    """A file appears only if the block ends well. `suffix` ends the name of a table's new column."""
    writes_workbook = source.is_workbook and not args.json
    if writes_workbook != (args.out is not None and ending_of(args.out.name) == ".xlsx"):
        raise InputError(
            f"{source.name} is a workbook: pass --out FILE.xlsx, or --json"
            if writes_workbook
            else f"cannot write {args.out}: a workbook is written only from a workbook, and without --json"
        )
    with _open_file(args) as file:
        output: Output
        if args.json:
            output = _JsonOutput(file)
        elif table and table.sheet:
            output = _SheetOutput(file, table, SheetColumn(table.sheet), new_name(table, suffix))
        else:
            colour = wants_colour(args.color, terminal=file.isatty())
            output = _TextOutput(file, source, table, new_name(table, suffix) if table else "", colour=colour)
        yield output
        output.finish()


@contextmanager
def _open_file(args: argparse.Namespace) -> Iterator[IO[bytes]]:
    if args.out is None:
        yield sys.stdout.buffer
        return
    with atomic_path(args.out.resolve()) as partial, partial.open("wb") as file:
        if args.out.suffix.lower() == ".gz":
            with gzip.GzipFile(args.out.name, "wb", fileobj=file) as packed:
                yield cast(IO[bytes], packed)
        else:
            yield file


class Output:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, answers: Answers) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        self._file.flush()

    def _send(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()


class _JsonOutput(Output):
    def write(self, answers: Answers) -> None:
        self._send("".join([as_json(asdict(result)) + "\n" for _, result in answers if result]).encode())


class _SheetOutput(Output):
    def __init__(self, file: IO[bytes], table: Table, column: SheetColumn, name: str) -> None:
        super().__init__(file)
        self._column = column
        if table.header:
            column.write(table.header.number, name)

    def write(self, answers: Answers) -> None:
        for (number, _, _), result in answers:
            if result and result.text:
                self._column.write(number, result.text)

    def finish(self) -> None:
        self._column.save(self._file)


class _TextOutput(Output):
    """Lines, delimited text and JSON Lines, with the input's own encoding and line endings."""

    def __init__(
        self, file: IO[bytes], source: Source, table: Table | None, name: str, *, colour: bool
    ) -> None:
        super().__init__(file)
        self._source, self._table, self._name, self._colour = source, table, name, colour
        self._ending = "\n"  # for a last line that has none

    def write(self, answers: Answers) -> None:
        parts = []
        for (_, _, item), result in answers:
            raw = item if isinstance(item, str) else item.raw
            self._ending = raw[len(raw.rstrip("\r\n")) :] or self._ending
            if not isinstance(item, str):
                body = self._row(item, result)
            elif result:
                body = coloured(result) if self._colour else result.text
                if raw[0] == BYTE_ORDER_MARK:
                    body = BYTE_ORDER_MARK + body
            parts.append(body + self._ending)
        encoding = "utf-8" if self._file.isatty() else self._source.encoding
        try:
            self._send("".join(parts).encode(encoding))
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            number = next(each[0][0] for each, part in zip(answers, parts, strict=True) if character in part)
            raise InputError(
                f"{self._source.name}, line {number}: the new text has {character!r}, which the input's "
                f"encoding ({encoding}) lacks; save the input as UTF-8"
            ) from error

    def _row(self, row: Row, result: "Result | None") -> str:
        table = cast(Table, self._table)
        if result and table.is_json:
            return with_field(row, self._name, result.text)
        if result:
            return with_cell(table, row, result.text, coloured(result) if self._colour else result.text)
        if table.header and row.cells == table.header.cells:
            return with_cell(table, row, self._name, self._name)
        return row.raw.rstrip("\r\n")
