"""Adding a column to a table, and leaving its other cells as they were."""

import json
import re
from typing import IO

from ..errors import InputError
from .encoding import BYTE_ORDER_MARK
from .rows import Row, fold
from .table import Table
from .workbook import Sheet

_FORMULA = re.compile(r"[\t\r]|[\s\ufeff]*[=+\-@＝＋－＠]")
_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_LONGEST_CELL = 32767  # the format's own limit
# Other programs may take the first three for line endings, and UTF-8 cannot hold half a character.
_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029, *range(0xD800, 0xE000))}


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).translate(_ESCAPES)


def new_name(table: Table, suffix: str) -> str:
    """Such as `review_pos`; numbered if the table has that already."""
    stem = f"{table.names[table.text_column] if table.names else ''}_{suffix}".removeprefix("_")
    taken, name, number = set(map(fold, table.names)), stem, 1
    while fold(name) in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def with_cell(table: Table, row: Row, text: str, shown: str) -> str:
    """A row of delimited text, without its ending. `shown` is `text`, perhaps in colour."""
    delimiter, body = table.delimiter, row.raw.rstrip("\r\n")
    cell = _quoted("'" + shown if looks_like_formula(text) else shown, delimiter)
    missing = table.width - len(row.cells)
    if missing < 0 and not any(row.cells[table.width :]) and body.endswith(delimiter * -missing):
        return body[:missing] + delimiter + cell + delimiter * (-missing - 1)  # the first of its spare cells
    if missing < 0 and (cells := table.cells_of(row)):  # without quotes, the new cell would be out of line
        start = BYTE_ORDER_MARK * body.startswith(BYTE_ORDER_MARK)
        body = start + delimiter.join(_quoted(each, delimiter) for each in cells[: table.width])
    return body + delimiter * (max(missing, 0) + 1) + cell


def _quoted(cell: str, delimiter: str) -> str:
    # Inner quotes are left bare in TSV, whose readers often know no quoting.
    has_quote = cell.lstrip().startswith('"') or ('"' in cell and delimiter != "\t")
    if has_quote or any(character in cell for character in (delimiter, "\r", "\n")):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def with_field(row: Row, name: str, text: str) -> str:
    """A row of JSON Lines, without its ending."""
    inside, _, after = row.raw.rstrip("\r\n").rpartition("}")
    return f"{inside}, {as_json(name)}: {as_json(text)}}}{after}"


class SheetColumn:
    """The first free column of a sheet."""

    def __init__(self, sheet: Sheet) -> None:
        self._name, self._book = sheet.file_name, sheet.load_whole()
        self._sheet = self._book[sheet.title]
        merged = (cells.max_col for cells in self._sheet.merged_cells.ranges)
        self._column = max([sheet.used_width(), *merged]) + 1

    def write(self, number: int, text: str) -> None:
        escaped = _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
        if len(escaped) > _LONGEST_CELL:
            raise InputError(
                f"{self._name}, row {number}: the new text is over a cell's limit of {_LONGEST_CELL:,} "
                "characters; save the sheet as CSV"
            )
        cell = self._sheet.cell(number, self._column, escaped)
        cell.data_type = "s"  # not a formula or an error code, whatever it starts with
        if looks_like_formula(text):
            cell.quotePrefix = True  # nor once it is edited

    def save(self, file: IO[bytes]) -> None:
        self._book.save(file)
