"""Reading a filled rating sheet, as spreadsheets save it."""

import csv
import logging
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..files.input_file import read_lines
from .benchmark import list_numbers
from .rating_study import ASPECTS, SCALE, Study

logger = logging.getLogger(__name__)

Sheet = dict[tuple[str, str], int]  # (item, aspect) -> rating

_COLUMNS = ("item", *ASPECTS)
_DELIMITERS = ",;\t|"
_WHOLE_NUMBER = re.compile(r"'?\+?(\d)(?:[.,]0*)?")


def read_sheet(path: Path, study: Study) -> Sheet:
    ratings: Sheet = {}
    seen: dict[str, int] = {}
    unfinished = []
    for number, (item, *cells) in _rows(path):
        where = f"{path}, line {number}"
        if item not in study.items:
            raise InputError(f"{where}: the key has no item {item!r}; is the sheet from another study?")
        if seen.setdefault(item, number) != number:
            raise InputError(f"{where}: the item {item} is also on line {seen[item]}; give each rater a file")
        for aspect, cell in zip(ASPECTS, cells, strict=True):
            match = _WHOLE_NUMBER.fullmatch(cell)
            if match and int(match[1]) in SCALE:
                ratings[item, aspect] = int(match[1])
            elif cell:
                raise InputError(
                    f"{where}: {aspect} must be a whole number from 1 to 5, or blank; got {cell!r}"
                )
        if not all(cells):
            unfinished.append(number)
    if not ratings:
        raise InputError(f"{path} has no ratings: it is not filled in")
    if unfinished:
        logger.warning("%s, line %s: ratings are missing, and are left out", path, list_numbers(unfinished))
    if absent := len(study.items) - len(seen):
        logger.warning("%s lacks %d of the study's %d rows", path, absent, len(study.items))
    return ratings


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number, and its cells in the order of `_COLUMNS`."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook; save the sheet as CSV UTF-8")
    lines = read_lines(path)
    first, delimiter, header = _find_header(lines, path)
    places = [header.index(column) for column in _COLUMNS]
    reader = csv.reader((line + "\n" for line in lines[first:]), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            number = first + reader.line_num
            if any(cell.strip() for cell in row[len(header) :]) and any(row[p].strip() for p in places):
                raise InputError(
                    f"{path}, line {number}: more cells than the header has, so the ratings may have "
                    "shifted; quote the text, or give the extra column a name"
                )
            cells = [_clean(row[place]) if place < len(row) else "" for place in places]
            if any(cells) and tuple(cells) != _COLUMNS:
                yield number, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {first + reader.line_num}: {error}") from error


def _find_header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            header = [_clean(_clean(cell).strip('"')) for cell in line.split(delimiter)]
            if set(_COLUMNS) <= set(header):
                # Splitting finds the header, but only a CSV reader counts quoted names right.
                header = [
                    _clean(c) for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                ]
                if unclear := [column for column in _COLUMNS if header.count(column) != 1]:
                    raise InputError(f"{path}, line {number}: there must be exactly one column {unclear[0]}")
                return number, delimiter, header
    raise InputError(f"{path} is not a rating sheet: no line names the columns {', '.join(_COLUMNS)}")


def _clean(cell: str) -> str:
    visible = "".join(character for character in cell if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFKC", visible).strip().lower()
