"""Writing a table to a file or standard output, packed or not, in the format that it came in."""

import bz2
import gzip
import lzma
import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from .input_file import ending_of
from .new_column import Columns, DelimitedWriter, JsonWriter, LineWriter, TableWriter
from .records import TextTable
from .storage import atomic_path
from .table import JSON_ENDINGS, TAB_ENDINGS

# The kinds of workbook, by a part of their content type. A spreadsheet program insists on the right ending.
_WORKBOOKS = {b"template.main": ".xltx", b"template.macroEnabled": ".xltm", b"sheet.macroEnabled": ".xlsm"}
_ENDINGS = {"CSV": (".csv",), "JSON Lines": JSON_ENDINGS, "JSON": (".json",), "Parquet": (".parquet", ".pq")}
_KNOWN_ENDINGS = {".xlsx", ".xls", ".ods", *_WORKBOOKS.values(), *TAB_ENDINGS}.union(*_ENDINGS.values())


@dataclass(frozen=True)
class Destination:
    out: Path | None  # None for standard output
    suffix: str = ""  # ends the name of a table's new column
    overwrite: bool = False
    json: bool = False  # an object for each answer, in place of the table
    highlight: Callable[[Any], str] | None = None  # an answer's text in colour
    details: tuple[tuple[str, type], ...] = ()  # an answer's other fields that get a column, and their types

    def check(self, source: IO[bytes]) -> None:
        if self.out is None or not self.out.exists():
            return
        if not self.out.is_file():
            raise InputError(f"cannot write to {self.out}: it is not a file")
        if self.overwrite:
            return
        with suppress(OSError):
            if os.path.samestat(self.out.stat(), os.fstat(source.fileno())):
                raise InputError(
                    f"{self.out} is the input; choose another --out, or pass --overwrite to replace it"
                )
        raise InputError(f"{self.out} exists already; choose another, or pass --overwrite")


@contextmanager
def open_writer(out: Path | None, table: TextTable, columns: Columns) -> Iterator[TableWriter]:
    """Write `table` with the new `columns`. A file appears only if the block ends well."""
    kind: type[TableWriter]
    endings = _ENDINGS.get(table.format, (".txt",))
    if table.format == "xlsx":
        from .workbook_copy import WorkbookWriter

        types = table.sheet.archive.read("[Content_Types].xml")
        kind, endings = (
            WorkbookWriter,
            (next((e for sign, e in _WORKBOOKS.items() if sign in types), ".xlsx"),),
        )
    elif table.format == "Parquet":
        from .parquet_copy import ParquetWriter

        kind = ParquetWriter
    elif table.format == "CSV":
        kind, endings = DelimitedWriter, (*TAB_ENDINGS * (table.delimiter == "\t"), *endings)
    else:
        kind = JsonWriter if table.format.startswith("JSON") else LineWriter
    ending, is_binary = ending_of(out.name) if out else "", table.format in ("xlsx", "Parquet")
    is_own = ending in endings or (ending == table.file.ending and not is_binary)
    if not is_own and (is_binary or ending in _KNOWN_ENDINGS):
        raise InputError(
            f"{table.name} goes out in the format that it came in ({table.format}); "
            f"pass --out FILE{endings[0]}"
        )
    with open_output(out) as file:
        yield (writer := kind(file, table, columns))
        writer.finish()


@contextmanager
def open_json_lines(out: Path | None) -> Iterator[IO[bytes]]:
    if out and ending_of(out.name) in _KNOWN_ENDINGS.difference(JSON_ENDINGS):
        raise InputError(f"--json writes JSON Lines; leave it out, or give {out} the ending .jsonl")
    with open_output(out) as file:
        yield file


@contextmanager
def open_output(out: Path | None) -> Iterator[IO[bytes]]:
    """Packed as its name says."""
    if out is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with atomic_path(out.resolve()) as partial, ExitStack() as stack:
        file: Any = stack.enter_context(partial.open("wb"))
        if (packing := out.suffix.lower()) == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
            file = stack.enter_context(archive.open(out.stem, "w", force_zip64=True))
        elif packing == ".gz":
            file = stack.enter_context(gzip.GzipFile(out.name, "wb", fileobj=file))
        elif packing in (".bz2", ".xz"):
            file = stack.enter_context((bz2.BZ2File if packing == ".bz2" else lzma.LZMAFile)(file, "wb"))
        yield file
