"""Reading a sheet of an xlsx workbook."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from ..errors import InputError
from . import limits
from .input_file import InputFile
from .rows import Row, fold

logger = logging.getLogger(__name__)

_ROWS_IN_A_SHEET = 1 << 20  # the format's own limit
_LONGEST_NOTE = 10  # rows
_RANGE = re.compile(rb"<(?:\w+:)?(?:mergeCell|hyperlink)\s[^>]*?ref=.([A-Z]+\d+:[A-Z]+\d+)")


class Sheet:
    """The sheet given by name or number; or else the only one that holds a table."""

    def __init__(self, file: InputFile, wanted: str | None) -> None:
        self.file_name, self.content = file.name, io.BytesIO()
        for chunk in file.chunks:
            self.content.write(chunk)
            self._check_size(self.content.tell())
        with self.reading(), zipfile.ZipFile(self.content) as archive:
            # zipfile unpacks no more than a member declares.
            self._check_size(sum(member.file_size for member in archive.infolist()))
        self._sheet = self._choose(self._load(read_only=True, data_only=True).worksheets, wanted)
        self.title: str = self._sheet.title

    def load_whole(self) -> Any:
        """The workbook, to be changed and saved."""
        from openpyxl.utils import range_boundaries

        cells = 0  # openpyxl makes an object for each cell of a merged or linked range
        with self.reading(), zipfile.ZipFile(self.content) as archive:
            for member in archive.infolist():
                for found in _RANGE.findall(archive.read(member)):
                    left, top, right, bottom = range_boundaries(found.decode())
                    cells += abs(right - left + 1) * abs(bottom - top + 1)
            if any(name.startswith("xl/drawings/drawing") for name in archive.namelist()):
                logger.warning(
                    "%s: its charts and pictures may be changed or lost in the copy", self.file_name
                )
        if cells > limits.MOST_MERGED_CELLS:
            raise InputError(
                f"{self.file_name} is over the limit of {limits.MOST_MERGED_CELLS:,} merged cells; "
                "save the sheet as CSV"
            )
        return self._load(rich_text=True)

    def used_width(self) -> int:
        """Up to the last column with a value or a formula."""
        return max((len(row.cells) for row in self._rows(self._load(read_only=True)[self.title])), default=0)

    def _load(self, **options: bool) -> Any:
        from openpyxl import load_workbook

        with self.reading(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions
            return load_workbook(self.content, **options)

    def rows(self) -> Iterator[Row]:
        return self._rows(self._sheet)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # openpyxl has no error of its own for a damaged file
            raise InputError(f"{self.file_name} is damaged, or is not an xlsx workbook: {error}") from error

    def _rows(self, sheet: Any) -> Iterator[Row]:
        from openpyxl.utils.escape import unescape

        sheet.reset_dimensions()  # many programs write wrong ones
        cells = 0
        with self.reading():
            for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                if (cells := cells + len(values)) > limits.MOST_CELLS or number > _ROWS_IN_A_SHEET:
                    raise InputError(
                        f"{self.file_name} is over the limit of {limits.MOST_CELLS:,} cells or "
                        f"{_ROWS_IN_A_SHEET:,} rows in a sheet"
                    )
                texts = ["" if value is None else unescape(str(value)) for value in values]
                if sum(map(len, texts)) > limits.LONGEST_LINE:
                    raise InputError(
                        f"{self.file_name}, row {number} is over the limit of "
                        f"{limits.LONGEST_LINE:,} characters"
                    )
                while texts and not texts[-1]:  # cells that have a format alone
                    texts.pop()
                yield Row(number, texts)

    def _choose(self, sheets: list[Any], wanted: str | None) -> Any:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        if wanted is not None:
            named = [sheet for sheet in sheets if fold(sheet.title) == fold(wanted)]
            numbered = [sheet for number, sheet in enumerate(sheets, start=1) if str(number) == wanted]
            if not named and not numbered:
                raise InputError(f"{self.file_name} has no sheet {wanted!r}; its sheets are {titles}")
            return (named or numbered)[0]
        firsts = {sheet: self._first_rows(sheet) for sheet in sheets if sheet.sheet_state == "visible"}
        used = [sheet for sheet, rows in firsts.items() if rows]
        used = [sheet for sheet in used if not _is_note(firsts[sheet])] or used
        if len(used) > 1:
            raise InputError(f"{self.file_name} has several sheets ({titles}); choose one with --sheet")
        if not sheets:
            raise InputError(f"{self.file_name} is empty: it has no sheet")
        chosen = (used or sheets)[0]
        if len(sheets) > 1:
            logger.info("%s: reading the sheet %r, of %s", self.file_name, chosen.title, titles)
        return chosen

    def _first_rows(self, sheet: Any) -> list[Row]:
        return list(islice((row for row in self._rows(sheet) if not row.is_blank), _LONGEST_NOTE + 1))

    def _check_size(self, size: int) -> None:
        if size > limits.LARGEST_WORKBOOK:
            raise InputError(
                f"{self.file_name} is over the limit of {limits.LARGEST_WORKBOOK >> 20} MiB unpacked for a "
                "workbook; save the sheet as CSV"
            )


def _is_note(rows: list[Row]) -> bool:
    return len(rows) <= _LONGEST_NOTE and all(row.filled == 1 for row in rows)
