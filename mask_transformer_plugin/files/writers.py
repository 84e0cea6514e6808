"""Writing an answer for each record: in the form of the input, or as JSON."""

import gzip
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any, Protocol, cast

from ..errors import InputError
from .encoding import BYTE_ORDER_MARK
from .input_file import InputFile
from .new_column import SheetColumn, as_json, new_name, with_cell, with_field
from .records import Record
from .rows import Row
from .storage import atomic_path
from .table import Table, ending_of


class Answer(Protocol):
    """A dataclass, whose fields are the keys of the JSON."""

    @property
    def text(self) -> str: ...


Answers = Sequence[tuple[Record, Answer | None]]


@dataclass(frozen=True)
class Destination:
    out: Path | None  # None for standard output
    suffix: str  # ends the name of a table's new column
    overwrite: bool = False
    json: bool = False
    highlight: Callable[[Any], str] | None = None  # an answer's text in colour

    def check(self) -> None:
        if self.out is None or not self.out.exists():
            return
        if not self.out.is_file():
            raise InputError(f"cannot write to {self.out}: it is not a file")
        if not self.overwrite:
            raise InputError(f"{self.out} exists already; choose another, or pass --overwrite")


@contextmanager
def open_writer(destination: Destination, source: InputFile, table: Table | None) -> Iterator["Writer"]:
    """A file appears only if the block ends well."""
    out, suffix = destination.out, destination.suffix
    writes_workbook = source.is_workbook and not destination.json
    if writes_workbook != (out is not None and ending_of(out.name) == ".xlsx"):
        raise InputError(
            f"{source.name} is a workbook: pass --out FILE.xlsx, or --json"
            if writes_workbook
            else f"cannot write {out}: a workbook is written only from a workbook, and without --json"
        )
    with _open_file(out) as file:
        writer: Writer
        if destination.json:
            writer = _JsonWriter(file)
        elif table and table.sheet:
            writer = _SheetWriter(file, table, SheetColumn(table.sheet), new_name(table, suffix))
        else:
            name = new_name(table, suffix) if table else ""
            writer = _TextWriter(file, source, table, name, destination.highlight)
        yield writer
        writer.finish()


@contextmanager
def _open_file(out: Path | None) -> Iterator[IO[bytes]]:
    if out is None:
        yield sys.stdout.buffer
        return
    with atomic_path(out.resolve()) as partial, partial.open("wb") as file:
        if out.suffix.lower() == ".gz":
            with gzip.GzipFile(out.name, "wb", fileobj=file) as packed:
                yield cast(IO[bytes], packed)
        else:
            yield file


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, answers: Answers) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        self._file.flush()

    def _send(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()


class _JsonWriter(Writer):
    def write(self, answers: Answers) -> None:
        self._send(
            "".join([as_json(asdict(cast(Any, answer))) + "\n" for _, answer in answers if answer]).encode()
        )


class _SheetWriter(Writer):
    def __init__(self, file: IO[bytes], table: Table, column: SheetColumn, name: str) -> None:
        super().__init__(file)
        self._column = column
        if table.header:
            column.write(table.header.number, name)

    def write(self, answers: Answers) -> None:
        for (number, _, _), answer in answers:
            if answer and answer.text:
                self._column.write(number, answer.text)

    def finish(self) -> None:
        self._column.save(self._file)


class _TextWriter(Writer):
    """Lines, delimited text and JSON Lines, with the input's own encoding and line endings."""

    def __init__(
        self,
        file: IO[bytes],
        source: InputFile,
        table: Table | None,
        name: str,
        highlight: Callable[[Any], str] | None,
    ) -> None:
        super().__init__(file)
        self._source, self._table, self._name = source, table, name
        self._show = highlight or (lambda answer: answer.text)
        self._ending = "\n"  # for a last line that has none

    def write(self, answers: Answers) -> None:
        parts = []
        for (_, _, item), answer in answers:
            raw = item if isinstance(item, str) else item.raw
            self._ending = raw[len(raw.rstrip("\r\n")) :] or self._ending
            if not isinstance(item, str):
                body = self._row(item, answer)
            elif answer:
                body = self._show(answer)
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

    def _row(self, row: Row, answer: Answer | None) -> str:
        table = cast(Table, self._table)
        if answer and table.is_json:
            return with_field(row, self._name, answer.text)
        if answer:
            return with_cell(table, row, answer.text, self._show(answer))
        if table.header and row.cells == table.header.cells:
            return with_cell(table, row, self._name, self._name)
        return row.raw.rstrip("\r\n")
