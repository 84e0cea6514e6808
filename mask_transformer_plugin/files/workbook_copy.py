"""Writing a workbook again with new columns and rows.

A library that loads and saves a workbook drops what it does not know, so this edits the sheet's XML, and
copies the other parts byte for byte.
"""

import io
import logging
import re
import zipfile
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import IO, Any

from lxml import etree
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils import absolute_coordinate, coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.xml.constants import ARC_STYLE, SHEET_MAIN_NS

from ..errors import InputError
from .new_column import NUMBER, Columns, TableWriter, Value, looks_like_formula
from .records import TextTable
from .rows import Row, reading
from .workbook import ROWS_IN_A_SHEET

logger = logging.getLogger(__name__)

_X = f"{{{SHEET_MAIN_NS}}}"
_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_LONGEST_CELL, _COLUMNS_IN_A_SHEET = 32767, 16384  # the format's own limits


class WorkbookWriter(TableWriter):
    """The new columns are the first that are free."""

    def __init__(self, file: IO[bytes], table: TextTable, columns: Columns) -> None:
        super().__init__(file, table, columns)
        self._archive = table.sheet.archive
        self._parts: dict[str, Any] = {}  # those that are changed
        self._rows: dict[int, Any] = {}
        with reading(table.name, "an xlsx workbook"):
            self._sheet = self._part(table.sheet.part)
            merged = (range_boundaries(each.get("ref"))[2] for each in self._sheet.iter(f"{_X}mergeCell"))
            self._used = max([self._number_cells(), *merged])
        if self._used + len(columns) > _COLUMNS_IN_A_SHEET:
            raise InputError(f"{table.name} has no free columns; save the sheet as CSV")
        self._last_data = self._last = 0  # rows: of the table, and with the appended ones
        # Formulas that were filled down past the data show nothing, and must not be written over.
        self._last_formula = max(
            (number for number, row in self._rows.items() if row.find(f"{_X}c/{_X}f") is not None), default=0
        )

    def write(self, row: Row, values: Sequence[Value] | None = None) -> None:
        if values is None and self.table.header and row.cells == self.table.header.cells:
            values = list(self.columns)
        if values is not None:
            self._last_data = self._last = row.number
            self._fill(row.number, dict(enumerate(values, start=self._used + 1)), row)

    def append(self, row: Row, changes: Mapping[int, str], values: Sequence[Value]) -> None:
        self._last = number = max(self._last, self._last_formula) + 1
        if number > ROWS_IN_A_SHEET:
            raise InputError(
                f"{self.table.name}: a sheet holds only {ROWS_IN_A_SHEET:,} rows; save it as CSV"
            )
        copy, new = deepcopy(self._rows[row.number]), dict(enumerate(values, start=self._used + 1))
        copy.set("r", str(number))
        copy.attrib.pop("hidden", None)
        for cell in copy.findall(f"{_X}c"):
            column = _column_of(cell)
            cell.set("r", f"{get_column_letter(column)}{number}")
            etree.strip_elements(cell, f"{_X}f")  # its references would be out of place; its result stays
            cell.attrib.pop("cm", None)
            changed = changes.get(column - 1, "")
            if cell.get("t", "n") == "n" and NUMBER.fullmatch(changed):
                new[column] = float(changed) if "." in changed else int(changed)
            elif cell.get("t") == "b" and changed in ("True", "False"):
                new[column] = changed == "True"
            elif column > self._used:
                copy.remove(cell)
        self._rows[number - 1].addnext(copy)
        if number in self._rows:  # it has formats alone
            copy.getparent().remove(self._rows[number])
        self._rows[number] = copy
        self._fill(number, {column + 1: cell for column, cell in changes.items()} | new, row)

    def finish(self) -> None:
        with reading(self.table.name, "an xlsx workbook"):
            self._extend_ranges()
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in dict.fromkeys(self._archive.namelist()):
                if name in self._parts:
                    copy.writestr(name, etree.tostring(self._parts[name], encoding="UTF-8", standalone=True))
                else:
                    copy.writestr(name, self._archive.read(name))
        self.file.write(content.getvalue())

    def _part(self, name: str) -> Any:
        if name not in self._parts:
            parser = etree.XMLParser(resolve_entities=False)
            self._parts[name] = etree.fromstring(self._archive.read(name), parser)
        return self._parts[name]

    def _number_cells(self) -> int:
        """Give each row and cell its address, which is optional. Return the last column with content."""
        number = used = 0
        for row in self._sheet.iterfind(f"{_X}sheetData/{_X}row"):
            number, column = int(row.get("r", number + 1)), 0
            self._rows[number] = row
            row.set("r", str(number))
            for cell in row.iterfind(f"{_X}c"):
                column = _column_of(cell) if cell.get("r") else column + 1
                cell.set("r", f"{get_column_letter(column)}{number}")
                used = max(used, column if len(cell) else 0)
        return used

    def _fill(self, number: int, values: Mapping[int, Value], source: Row) -> None:
        row = self._rows[number]
        row.attrib.pop("spans", None)  # an optional note of its first and last column
        cells = {_column_of(cell): cell for cell in row.iterfind(f"{_X}c")}
        for column, value in values.items():
            if value is None or (value == "" and column not in cells):
                continue
            cell = etree.SubElement(row, f"{_X}c", r=f"{get_column_letter(column)}{number}")
            if (old := cells.get(column)) is not None:
                row.remove(old)
                if column <= self._used and old.get("s"):
                    cell.set("s", old.get("s"))
            cells[column] = cell
            if isinstance(value, str):
                self._set_text(cell, value, source)
            else:
                cell.set("t", "b" if isinstance(value, bool) else "n")
                etree.SubElement(cell, f"{_X}v").text = str(value + 0)
        row[:] = [*(cells[column] for column in sorted(cells)), *row.findall(f"{_X}extLst")]

    def _set_text(self, cell: Any, text: str, source: Row) -> None:
        if len(text) > _LONGEST_CELL:
            raise InputError(
                f"{self.table.place(source)}: the new text is over a cell's limit of {_LONGEST_CELL:,} "
                "characters; save the sheet as CSV"
            )
        cell.set("t", "inlineStr")  # not a formula or an error code, whatever it starts with
        if looks_like_formula(text) and ARC_STYLE in self._archive.namelist():
            cell.set("s", self._quoted_style)  # nor once it is edited
        node = etree.SubElement(etree.SubElement(cell, f"{_X}is"), f"{_X}t")
        node.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        node.text = _escaped(text)

    @cached_property
    def _quoted_style(self) -> str:
        styles = self._part(ARC_STYLE).find(f"{_X}cellXfs")
        etree.SubElement(styles, f"{_X}xf", dict(styles[0].attrib), quotePrefix="1")
        styles.set("count", str(len(styles)))
        return str(len(styles) - 1)

    def _extend_ranges(self) -> None:
        """Take the new cells into the sheet's table or filter, or sorting would part them from their rows."""
        if (dimension := self._sheet.find(f"{_X}dimension")) is not None:
            _, _, right, _ = range_boundaries(dimension.get("ref"))
            last = get_column_letter(max(right or 0, self._used + len(self.columns)))
            dimension.set("ref", f"A1:{last}{max(self._rows)}")
        if (filter := self._sheet.find(f"{_X}autoFilter")) is not None:
            old, sheet = absolute_coordinate(filter.get("ref")), self.table.sheet
            if self._extend(filter):
                addresses = (f"{sheet.title}!{old}", "'{}'!{}".format(sheet.title.replace("'", "''"), old))
                for name in self._part(sheet.book_part).iter(f"{_X}definedName"):
                    if name.get("name") == "_xlnm._FilterDatabase" and name.text in addresses:
                        name.text = name.text.removesuffix(old) + absolute_coordinate(filter.get("ref"))
        if (links := get_rels_path(self.table.sheet.part)) in self._archive.namelist():
            for link in get_dependents(self._archive, links):
                if link.Type.endswith("/table") and self._extend(table := self._part(link.target)):
                    for filter in table.iterfind(f"{_X}autoFilter"):
                        self._extend(filter)
                    columns = table.find(f"{_X}tableColumns")
                    for number, title in enumerate(
                        self.columns, max(int(each.get("id")) for each in columns) + 1
                    ):
                        etree.SubElement(columns, f"{_X}tableColumn", id=str(number), name=_escaped(title))
                    columns.set("count", str(len(columns)))

    def _extend(self, node: Any) -> bool:
        left, top, right, bottom = range_boundaries(node.get("ref"))
        if not left <= self.table.text_column + 1 <= right:
            return False
        is_plain = node.get("tableType", "worksheet") == "worksheet" and node.get("headerRowCount") != "0"
        if right != self._used or not is_plain or not self.table.header or top != self.table.header.number:
            message = "%s: the new columns lie outside the table or filter %s; extend it before you sort"
            logger.warning(message, self.table.name, node.get("ref"))
            return False
        if bottom >= self._last_data and node.get("totalsRowCount", "0") == "0":
            bottom = max(bottom, self._last)
        node.set(
            "ref", f"{get_column_letter(left)}{top}:{get_column_letter(right + len(self.columns))}{bottom}"
        )
        return True


def _column_of(cell: Any) -> int:
    return coordinate_to_tuple(cell.get("r"))[1]


def _escaped(text: str) -> str:
    return _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
