"""Sheets of both kinds of study: writing them as CSV, and reading them back as spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...files.input_file import open_file
from ...files.rows import fold
from ...files.storage import atomic_path
from ...files.table import ReadingOptions, Table, without_options
from ..tables import inert_cell

_DIGIT = re.compile(r"'?\+?(\d)(?:[.,]0*)?")


class SheetRow(NamedTuple):
    line: int
    item: str
    cells: list[str]  # one for each question
    fault: str | None  # why the cells cannot be trusted


def write_sheet(path: Path, rows: Iterable[Sequence[str]], questions: Sequence[str]) -> None:
    """Each row has an item's name, its target style, its source and its output."""
    # Excel takes a file without a byte order mark for a legacy encoding.
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(["item", "target", "source", "output", *questions])
        writer.writerows([*map(inert_cell, row), *[""] * len(questions)] for row in rows)


def read_rows(path: Path, questions: Sequence[str]) -> Iterator[SheetRow]:
    columns = ["item", *questions]
    with open_file(path, "utf-8") as file, without_options():
        file.errors = "replace"  # the texts are not used, so a spreadsheet may save them in any code page
        table = Table(file, ReadingOptions(), names=columns)
        names = list(map(fold, table.names))
        if not set(columns) <= set(names):
            raise InputError(f"{path} is not a rating sheet: no line names the columns {', '.join(columns)}")
        if unclear := [column for column in columns if names.count(column) > 1]:
            raise InputError(f"{path}: there must be exactly one column {unclear[0]}")
        for row in table.rows:
            cells = [clean(row.cell(names.index(column))) for column in columns]
            fault = None
            if any(map(str.strip, row.cells[len(table.header.cells if table.header else table.names) :])):
                fault = (
                    "more cells than the header has, so the ratings may have shifted; "
                    "quote the text, or give the extra column a name"
                )
            if any(cells) and cells != columns:
                yield SheetRow(row.number, cells[0], cells[1:], fault)
    table.warn()


def read_digit(cell: str) -> int | None:
    """A number from 0 to 9, also in a spreadsheet's formats such as 3.0 and 3,00."""
    match = _DIGIT.fullmatch(cell)
    return int(match[1]) if match else None


def clean(text: str) -> str:
    """Without the differences that cannot be seen, or that only a keyboard's mode makes."""
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFKC", visible).strip().lower()
