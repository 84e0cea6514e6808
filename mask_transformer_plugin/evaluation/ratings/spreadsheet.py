"""CSV sheets of both kinds of study: writing them, and reading them back as spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...files.input_file import read_lines
from ...files.storage import atomic_path
from ..tables import inert_cell

_DELIMITERS = ",;\t|"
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
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook; save the sheet as CSV UTF-8")
    lines = read_lines(path)
    columns = ["item", *questions]
    first, delimiter, header = _find_header(lines, columns, path)
    places = [header.index(column) for column in columns]
    reader = csv.reader((line + "\n" for line in lines[first:]), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [clean(row[place]) if place < len(row) else "" for place in places]
            fault = None
            if any(cell.strip() for cell in row[len(header) :]):
                fault = (
                    "more cells than the header has, so the ratings may have shifted; "
                    "quote the text, or give the extra column a name"
                )
            if any(cells) and cells != columns:
                yield SheetRow(first + reader.line_num, cells[0], cells[1:], fault)
    except csv.Error as error:
        raise InputError(f"{path}, line {first + reader.line_num}: {error}") from error


def read_digit(cell: str) -> int | None:
    """A number from 0 to 9, also in a spreadsheet's formats such as 3.0 and 3,00."""
    match = _DIGIT.fullmatch(cell)
    return int(match[1]) if match else None


def clean(text: str) -> str:
    """Without the differences that cannot be seen, or that only a keyboard's mode makes."""
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFKC", visible).strip().lower()


def _find_header(lines: list[str], columns: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            header = [clean(clean(cell).strip('"')) for cell in line.split(delimiter)]
            if set(columns) <= set(header):
                # Splitting finds the header, but only a CSV reader counts quoted names right.
                header = [
                    clean(c) for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                ]
                if unclear := [column for column in columns if header.count(column) != 1]:
                    raise InputError(f"{path}, line {number}: there must be exactly one column {unclear[0]}")
                return number, delimiter, header
    raise InputError(f"{path} is not a rating sheet: no line names the columns {', '.join(columns)}")
