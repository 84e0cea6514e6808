"""The one reader of tables, in any format: their title, header, columns and rows."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Literal

from ..errors import InputError
from . import limits
from .columns import find_start, usual_width
from .delimited import NO_DELIMITER, Dialect, Reading, find_dialect, read_rows
from .input_file import InputFile, text_of
from .json_rows import JSON_START, JsonRows
from .parquet import ParquetRows
from .rows import Row, fold

if TYPE_CHECKING:
    from .workbook import Sheet

logger = logging.getLogger(__name__)

Format = Literal["lines", "fastText", "CSV", "JSON Lines", "JSON", "xlsx", "Parquet"]
TAB_ENDINGS, JSON_ENDINGS = (".tsv", ".tab"), (".jsonl", ".ndjson", ".json")
_LABEL = r"__label__[^\s,;]+"
_LABELS_BEFORE = re.compile(rf"\ufeff?(?:{_LABEL}(?: , |[ \t]+|$))*")  # fastText's own data has that comma
_LABELS_AFTER = re.compile(rf"(?:[ \t]{_LABEL})+[ \t]*$")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 1000, 1 << 21
_PIPE_PATIENCE = 0.5  # seconds to wait for more rows to judge by


@dataclass(frozen=True)
class ReadingOptions:
    """What the user said about a file. Columns and the sheet are names, or numbers from 1."""

    text_column: str | None = None
    style_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    styles: tuple[str, ...] = ()  # each is STYLE=LABELS
    delimiter: str | None = None
    header: bool | None = None
    quoting: str | None = None


@contextmanager
def without_options() -> Iterator[None]:
    """Around the reading of a file to which the command's options do not apply."""
    try:
        yield
    except InputError as error:
        if not re.search(r" --(delimiter|quoting|header|sheet|encoding)\b", str(error)):
            raise
        raise InputError(
            f"{error}. That option does not apply to this file: save it as CSV in UTF-8, header first"
        ) from error


class Table:
    """`above` has the rows down to the header, and `rows` gives the rest once, blank ones too.

    Unless the caller `needs_columns`, text that shows no sign of being a table is one column of lines.
    `names` are columns that it looks for. With `bare_tabs`, quotes are text in a tab-separated file.
    """

    sheet: "Sheet"  # each of these is there for its own format
    parquet: ParquetRows
    json: JsonRows
    dialect: Dialect

    def __init__(
        self,
        file: InputFile,
        options: ReadingOptions,
        *,
        needs_columns: bool = True,
        names: Collection[str] = (),
        bare_tabs: bool = False,
    ) -> None:
        self.file, self.name, self.unit, self._options = file, file.name, "line", options
        self.format: Format = "lines"
        self.names: list[str] = []  # none without a header
        self.header: Row | None = None
        self.notes: dict[str, list[int]] = {}  # the numbers of the rows so far that have each
        given = (options.text_column, options.style_column, *names)
        self._wanted = {fold(name) for name in given if name and not name.isdecimal()}
        is_delimited = options.delimiter not in (None, NO_DELIMITER)
        self._csv_flag = "--delimiter" if is_delimited else "--quoting" if options.quoting else ""
        head, rest = self._open(needs_columns, bare_tabs)
        if options.sheet is not None and self.format != "xlsx":
            raise InputError(f"{self.name} is not a workbook, so --sheet has no effect")
        if self._csv_flag and self.format != "CSV":
            raise InputError(f"{self.name} is {self.format}, so {self._csv_flag} has no effect")
        self.sample, start = [row for row in head if not row.is_blank], 0
        is_single = self.format == "lines" or (self.format == "CSV" and self.dialect.width == 1)
        self.width = 1 if is_single else len(self.names) or usual_width(self.sample)
        if self.sample and self.format in ("CSV", "xlsx"):
            place = f"{self.name}, {self.unit}"
            at, has_header = find_start(self.sample, self.width, self._wanted, options.header, place)
            self.header = self.sample[at] if has_header else None
            start, self.sample = head.index(self.sample[at]) + has_header, self.sample[at + has_header :]
            self.width = 1 if is_single else self._width()
            if self.header:
                self.names = [self.header.cell(column).strip() for column in range(self.width)]
        self.above, self.rows = head[:start], self._noted(chain(head[start:], rest))

    @property
    def delimiter(self) -> str:
        return self.dialect.delimiter if self.format == "CSV" else ""

    def is_data(self, row: Row) -> bool:
        """Not a blank row, nor the header again, as in joined files. Every plain line is."""
        return self.format == "lines" or not (
            row.is_blank or (self.header and row.cells == self.header.cells)
        )

    def place(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.number}"

    def column(self, wanted: str, option: str) -> int:
        named = [column for column, name in enumerate(self.names) if fold(name) == fold(wanted)]
        named = [column for column in named if self.names[column] == wanted] or named
        if len(named) > 1:
            raise InputError(f"{self.name} has {len(named)} columns named {wanted!r}; give {option} a number")
        if named:
            return named[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        advice = "; if those are wrong, pass --delimiter or --quoting" * bool(self.delimiter)
        raise InputError(f"{self.name} has no column {wanted!r} for {option}; {self.list_columns()}{advice}")

    def describe(self, column: int) -> str:
        if self.names and self.names[column]:
            return f"{column + 1} ({self.names[column][:40]!r})"
        example = next((cell for row in self.sample if (cell := row.cell(column).strip())), "")
        return f"{column + 1} (as in {example[:30]!r})"

    def list_columns(self) -> str:
        return "its columns are " + ", ".join(map(self.describe, range(min(self.width, 30))))

    def warn(self) -> None:
        """Name each row that was repaired or is in doubt, and an encoding that was not given."""
        self.file.warn()
        for note, numbers in self.notes.items():
            units = self.unit + "s" * (len(numbers) > 1)
            logger.warning("%s, %s %s: %s", self.name, units, ", ".join(map(str, numbers)), note)

    def _noted(self, rows: Iterator[Row]) -> Iterator[Row]:
        for row in map(self._mended, rows):
            if row.note:
                self.notes.setdefault(row.note, []).append(row.number)
            if self.unit != "line" and sum(map(len, row.cells)) > limits.LONGEST_LINE:
                raise InputError(f"{self.place(row)} is over the limit of {limits.LONGEST_LINE:,} characters")
            yield row

    def _mended(self, row: Row) -> Row:
        return row

    def _open(self, needs_columns: bool, bare_tabs: bool) -> tuple[list[Row], Iterator[Row]]:
        """Settle the format. Return the first rows, by which the table is judged, and the rest."""
        file, options = self.file, self._options
        is_json = not options.delimiter and (file.ending in JSON_ENDINGS or JSON_START.match(file.start))
        if file.is_workbook:
            from .workbook import Sheet  # openpyxl is slow to import

            self.format, self.unit, self.sheet = "xlsx", "row", Sheet(file, options.sheet, 1 + needs_columns)
            rows = self.sheet.rows()
        elif file.is_parquet:
            self.format, self.unit, self.parquet = "Parquet", "row", ParquetRows(file)
            self.names, rows = self.parquet.names, self.parquet.rows()
        elif is_json and file.start.lstrip().startswith("["):
            self.format, self.unit, self.json, file.streamed = "JSON", "object", JsonRows(self.name), False
            text = "".join(chain.from_iterable(file.blocks(cut_lines=True)))
            self.names, rows = self.json.names, self.json.of_array(text)
        else:
            return self._open_lines(bool(is_json), needs_columns, bare_tabs)
        return list(islice(rows, _SAMPLE_LINES)), rows

    def _open_lines(
        self, is_json: bool, needs_columns: bool, bare_tabs: bool
    ) -> tuple[list[Row], Iterator[Row]]:
        file, options = self.file, self._options
        is_csv = file.ending in (".csv", *TAB_ENDINGS) or bool(self._csv_flag)
        opening = re.split("[\r\n]", file.start.lstrip(), maxsplit=1)[0]
        is_fasttext = not (is_csv or options.delimiter) and fasttext_parts(opening)[1] != opening
        is_csv |= needs_columns or options.text_column is not None or options.header is not None
        blocks = file.blocks()
        first = next(blocks, [])
        # A plain line from a pipe is answered at once, and a table once it has a row to judge by.
        while (is_csv or is_json or "\t" in file.start) and len(first) < _SAMPLE_LINES:
            has_data = not is_csv or is_json or sum(1 for line in first if line.strip()) > 1
            is_enough = sum(map(len, first)) >= _SAMPLE_CHARACTERS
            if (
                is_enough
                or (has_data and file.streamed and file.is_idle(_PIPE_PATIENCE))
                or not (block := next(blocks, []))
            ):
                break
            first += block
        lines, first = chain(first, chain.from_iterable(blocks)), first[:_SAMPLE_LINES]
        size = sum(map(len, first))
        sample = first + [""] * (len(first) == _SAMPLE_LINES or size >= _SAMPLE_CHARACTERS)
        if is_json:
            self.format, self.json = "JSON Lines", JsonRows(self.name)
            self.names, rows = self.json.names, self.json.of_lines(lines)
        elif is_fasttext:
            self.format, self.names = "fastText", ["label", "text"]
            rows = (_fasttext_row(number, line) for number, line in enumerate(lines, start=1))
        elif is_csv or (is_csv := not options.delimiter and self._has_tabbed_columns(sample)):
            default = "\t" if file.ending in TAB_ENDINGS else ","
            self.format = "CSV"
            quoting = "double" if bare_tabs else options.quoting
            self.dialect = find_dialect(sample, self.name, options.delimiter, default, self._wanted, quoting)
            if bare_tabs and self.delimiter == "\t":
                self.dialect = replace(self.dialect, quotechar=None)
            rows = read_rows(lines, self.dialect, self.name)
        else:
            rows = (Row(number, [text_of(line)], line) for number, line in enumerate(lines, start=1))
        head = []
        while size > 0 and (row := next(rows, None)):
            head.append(row)
            size -= len(row.raw)
        return head, rows

    def _has_tabbed_columns(self, lines: list[str]) -> bool:
        """Prose has the other delimiters too, so a table of those only gets a warning."""
        for delimiter in "\t;,|":
            reading = Reading(lines, Dialect(delimiter))
            full = sum(row.filled > 1 for row in reading.rows)
            if reading.fit >= 0.7 and 2 * full > len(reading.rows) > 1 and not reading.space_follows:
                if delimiter == "\t":
                    return True
                if reading.has_columns():
                    self.notes[f"this looks like a table; if it is, pass --delimiter {delimiter!r}"] = [1]
        return False

    def _width(self) -> int:
        rows = [*([self.header] if self.header else []), *self.sample]
        if self.format == "xlsx":
            return max(len(row.cells) for row in rows)
        if not self.header:
            return self.width
        named = len(self.header.cells)
        if self.width > named and all(len(row.cells) == self.width for row in self.sample):
            if not any(row.cells[-1].strip() for row in self.sample):  # a delimiter ends each row
                return self.width
            if len(self.sample) > 2:
                raise InputError(
                    f"{self.place(self.header)}: the header has {named} names, and the rows have "
                    f"{self.width} cells; give every column a name"
                )
        return named


def _fasttext_row(number: int, line: str) -> Row:
    before, text, after = fasttext_parts(line.rstrip("\r\n"))
    return Row(number, [",".join(re.findall(r"__label__(\S+)", before + after)), text], line)


def fasttext_parts(line: str) -> tuple[str, str, str]:
    """The labels before the text, the text, and the labels after it."""
    rest = _LABELS_BEFORE.sub("", line, count=1)
    text = _LABELS_AFTER.sub("", rest)
    return line[: len(line) - len(rest)], text, rest[len(text) :]
