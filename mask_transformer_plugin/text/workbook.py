"""Reading a sheet of an xlsx workbook."""

import io
import logging
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from ..errors import InputError
from . import limits
from .rows import Row, fold
from .source import Source

logger = logging.getLogger(__name__)

_ROWS_IN_A_SHEET = 1 << 20  # the format's own limit


class Sheet:
    """The sheet given by name or number; or else the only one that holds a table."""

    def __init__(self, source: Source, wanted: str | None) -> None:
        self.file_name, self.content = source.name, io.BytesIO()
        for chunk in source.chunks:
            self.content.write(chunk)
            self._check_size(self.content.tell())
        with self.reading(), zipfile.ZipFile(self.content) as archive:
            # zipfile unpacks no more than a member declares.
            self._check_size(sum(member.file_size for member in archive.infolist()))
        self._sheet = self._choose(self.load(read_only=True, data_only=True).worksheets, wanted)
        self.title: str = self._sheet.title

    def load(self, **options: bool) -> Any:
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
        used = [sheet for sheet in sheets if sheet.sheet_state == "visible" and self._holds_rows(sheet)]
        if len(used) > 1:
            raise InputError(f"{self.file_name} has several sheets ({titles}); choose one with --sheet")
        if not sheets:
            raise InputError(f"{self.file_name} is empty: it has no sheet")
        chosen = (used or sheets)[0]
        if len(sheets) > 1:
            logger.info("%s: reading the sheet %r, of %s", self.file_name, chosen.title, titles)
        return chosen

    def _holds_rows(self, sheet: Any) -> bool:
        return len(list(islice((row for row in self._rows(sheet) if not row.is_blank), 2))) == 2

    def _check_size(self, size: int) -> None:
        if size > limits.LARGEST_WORKBOOK:
            raise InputError(
                f"{self.file_name} is over the limit of {limits.LARGEST_WORKBOOK >> 20} MiB unpacked for a "
                "workbook; save the sheet as CSV"
            )
