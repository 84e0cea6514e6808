"""Rows of a sheet of an xlsx workbook."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import SHARED_STRINGS, ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.functions import iterparse

from ..errors import InputError
from . import limits
from .input_file import InputFile
from .rows import Row, fold, reading

ROWS_IN_A_SHEET = 1 << 20  # the format's own limit
_KIND = "an xlsx workbook"
_NO_RESULT = re.compile(rb'<c r="[A-Z]+(\d+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl's own undoes one of the format's escapes, after which the others cannot be told."""
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            for _, node in iterparse(self.archive.open(part.PartName[1:])):
                if node.tag.endswith("}si"):
                    self.shared_strings.append(Text.from_tree(node).content)
                    node.clear()


class Sheet:
    """The sheet given by name or number; or else the only one with rows, apart from notes.

    Those are narrower than `least_width`, and much shorter than the longest sheet.
    """

    def __init__(self, file: InputFile, wanted: str | None, least_width: int) -> None:
        self.file_name, content = file.name, file.whole()
        warnings.filterwarnings("ignore", module="openpyxl")  # they tell what it would lose on saving
        with reading(file.name, _KIND):
            self.archive = zipfile.ZipFile(content)
            # zipfile unpacks no more than a member declares.
            if sum(member.file_size for member in self.archive.infolist()) > limits.LARGEST_WORKBOOK:
                raise self._over(f"{limits.LARGEST_WORKBOOK >> 20} MiB unpacked for a workbook")
            if b"purl.oclc.org/ooxml" in self.archive.read("_rels/.rels"):
                raise InputError(f"{file.name} is in Strict Open XML; save it as an ordinary xlsx workbook")
            reader = _Reader(content, read_only=True, data_only=True)
            reader.read()
        self._sheet = self._choose(reader.wb.worksheets, wanted, least_width)
        self.title, self.part, self.book_part = (
            self._sheet.title,
            self._sheet._worksheet_path,
            reader.parser.workbook_part_name,
        )

    def rows(self) -> Iterator[Row]:
        with reading(self.file_name, _KIND):
            lacking = set(map(int, _NO_RESULT.findall(self.archive.read(self.part))))
        note = "a formula has no stored result, and counts as empty; save the file from a spreadsheet program"
        return (row._replace(note=note) if row.number in lacking else row for row in self._rows(self._sheet))

    def _rows(self, sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # many programs write wrong ones
        cells = 0
        with reading(self.file_name, _KIND):
            for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                if (cells := cells + len(values)) > limits.MOST_CELLS or number > ROWS_IN_A_SHEET:
                    raise self._over(f"{limits.MOST_CELLS:,} cells or {ROWS_IN_A_SHEET:,} rows in a sheet")
                texts = ["" if value is None else _text(str(value)) for value in values]
                while texts and not texts[-1]:  # cells that have a format alone
                    texts.pop()
                yield Row(number, texts)

    def _choose(self, sheets: list[Any], wanted: str | None, least_width: int) -> Any:
        if wanted is not None:
            found = [sheet for sheet in sheets if fold(sheet.title) == fold(wanted)]
            found = found or [sheet for number, sheet in enumerate(sheets, start=1) if str(number) == wanted]
        else:
            widths = {sheet: self._widths(sheet) for sheet in sheets if sheet.sheet_state == "visible"}
            most = max(map(len, widths.values()), default=0)
            found = [
                sheet
                for sheet, own in widths.items()
                if own and (max(own) >= least_width or 2 * len(own) > most)
            ] or sheets[:1]
        if not found or (len(found) > 1 and wanted is None):
            fault = "several sheets with rows" if found else f"no sheet {wanted!r}"
            titles = ", ".join(repr(sheet.title) for sheet in sheets)
            raise InputError(f"{self.file_name} has {fault}; choose one with --sheet: {titles}")
        return found[0]

    def _widths(self, sheet: Any) -> list[int]:
        return [row.filled for row in islice(self._rows(sheet), 1000) if row.filled]

    def _over(self, limit: str) -> InputError:
        return InputError(f"{self.file_name} is over the limit of {limit}; save the sheet as CSV")


def _text(stored: str) -> str:
    """An emoji may be stored as two escapes."""
    return (
        unescape(stored).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if "_x" in stored
        else stored
    )
