"""Writing a table of text again with new columns and rows, and leaving its own cells as they were."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import IO, Any

from ..errors import InputError
from .input_file import BYTE_ORDER_MARK, text_of
from .records import JOINED, TextTable
from .rows import Row, fold
from .table import fasttext_parts

Value = str | int | float | None
Columns = Mapping[str, type]  # the new ones: each name, and str, int or float
_FORMULA_START = r"[=+\-@＝＋－＠]"
_FORMULA = re.compile(rf"[\t\r]|(?:[\s\ufeff]|\x1b\[\d+m)*{_FORMULA_START}")  # in colour too
_FORMULA_INSIDE = re.compile(rf';(?="*{_FORMULA_START}(?!\)))')  # but not the smiley
NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?", re.ASCII)
# Other programs may take the first three for line endings, and UTF-8 cannot hold half a character.
_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029, *range(0xD800, 0xE000))}


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula, even one that splits the row at semicolons."""
    return "'" * looks_like_formula(text) + _FORMULA_INSIDE.sub("; ", text)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).translate(_ESCAPES)


def free_name(stem: str, taken: Collection[str], endings: Sequence[str] = ("",)) -> str:
    """`stem`, numbered if one of the table's columns is named so already, with any of the endings."""
    folded = {fold(each) for name in taken for each in (name, name.partition(".")[0])}
    name, number = stem, 1
    while any(fold(name + ending) in folded for ending in endings):
        number += 1
        name = f"{stem}_{number}"
    return name


class TableWriter:
    """Give `write` every row of the table, from the first. Then give `append` any further ones."""

    def __init__(self, file: IO[bytes], table: TextTable, columns: Columns) -> None:
        self.file, self.table, self.columns = file, table, columns

    def write(self, row: Row, values: Sequence[Value] | None = None) -> None:
        """`values` are for the new columns. A row without data has none, and a header gets the names."""
        raise NotImplementedError

    def append(self, row: Row, changes: Mapping[int, str], values: Sequence[Value]) -> None:
        """A copy of `row`, with other cells in the columns that `changes` has. A number stays a number."""
        raise NotImplementedError

    def finish(self) -> None:
        """Called once, after the last row."""


class _TextWriter(TableWriter):
    """With the input's own encoding and line endings."""

    _ending = "\n"  # for a last line that has none
    _encoding = ""  # of what was written beyond ASCII

    def _body(self, row: Row) -> str:
        return row.raw.rstrip("\r\n")

    def _send(self, row: Row, body: str, *, end_line: bool = True) -> None:
        if end_line:
            self._ending = row.raw[len(self._body(row)) :] or self._ending
        encoding = "utf-8" if self.file.isatty() else self.table.file.encoding
        if not body.isascii():
            if self._encoding not in ("", encoding):  # a pipe's may show late
                raise InputError(f"{self.table.name} turns out not to be UTF-8; pass --encoding {encoding}")
            self._encoding = encoding
        try:
            self.file.write((body + self._ending * end_line).encode(encoding))
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.table.place(row)}: the new text has {error.object[error.start]!r}, which the input's "
                f"encoding ({encoding}) lacks; save the input as UTF-8"
            ) from error


class LineWriter(_TextWriter):
    """Plain lines and fastText's have no columns: a first value that is text takes the place of theirs."""

    def write(self, row: Row, values: Sequence[Value] | None = None) -> None:
        body = self._body(row)
        if values and isinstance(values[0], str):
            before, after = body[: len(body) - len(row.cells[-1])], ""
            if self.table.format == "fastText":
                before, _, after = fasttext_parts(body)
            body = before + values[0] + after
        self._send(row, body)

    def append(self, row: Row, changes: Mapping[int, str], values: Sequence[Value]) -> None:
        *label, text = (changes.get(column, cell) for column, cell in enumerate(row.cells))
        labels = [f"__label__{each} " for cell in label for each in cell.split(",")]
        self._send(row, "".join(labels) + re.sub(r"[\r\n]+", " ", text))


class DelimitedWriter(_TextWriter):
    def write(self, row: Row, values: Sequence[Value] | None = None) -> None:
        table, body = self.table, self._body(row)
        if values is None and table.header and row.cells == table.header.cells:
            values = list(self.columns)
        if values is not None:
            missing = table.width - len(row.cells)
            if missing < 0 and body.endswith(table.delimiter * -missing):
                body = body[:missing]  # spare cells
            elif missing < 0 or row.note == JOINED:  # without quotes, the new cells would be out of line
                start = BYTE_ORDER_MARK * body.startswith(BYTE_ORDER_MARK)
                body = start + table.delimiter.join(map(self._quoted, row.cells[: table.width]))
            text = row.cell(table.text_column)
            is_bare = '"' in text and not row.note and text in body.split(table.delimiter)
            new = [self._new(value, bare_quotes=is_bare) for value in values]
            body = table.delimiter.join([body, *[""] * missing, *new, *[""] * (-missing - len(values))])
        self._send(row, body)

    def append(self, row: Row, changes: Mapping[int, str], values: Sequence[Value]) -> None:
        cells = [self._quoted(row.cell(column)) for column in range(self.table.width)]
        for column, cell in changes.items():
            # A label such as `+` or `-1` stays as the table spells it.
            cells[column] = self._new(cell) if column == self.table.text_column else self._quoted(cell)
        self._send(row, self.table.delimiter.join([*cells, *map(self._new, values)]))

    def _body(self, row: Row) -> str:
        if self.table.dialect.escapechar:  # the last cell may end in an escaped line break
            return re.sub(r"(?<!\\)((?:\\\\)*)(?:\r\n?|\n)\Z", r"\1", row.raw)
        return super()._body(row)

    def _new(self, value: Value, *, bare_quotes: bool = False) -> str:
        cell = inert(value) if isinstance(value, str) else "" if value is None else str(value)
        return self._quoted(cell, bare_quotes=bare_quotes)

    def _quoted(self, cell: str, *, bare_quotes: bool = False) -> str:
        dialect = self.table.dialect
        quote, escape = dialect.quotechar or '"', dialect.escapechar
        if escape:  # this is read rightly whether or not the file has quotes too
            return re.sub(f"[{re.escape(escape + quote + dialect.delimiter)}\r\n]", r"\\\g<0>", cell)
        # Inner quotes are left bare where the text's were, and in TSV, whose readers often know no quoting.
        bare_quotes = quote == '"' and (bare_quotes or dialect.delimiter == "\t")
        has_quote = cell.lstrip().startswith(quote) or (quote in cell and not bare_quotes)
        if has_quote or any(character in cell for character in (dialect.delimiter, "\r", "\n")):
            return quote + cell.replace(quote, 2 * quote) + quote
        return cell


class JsonWriter(_TextWriter):
    """JSON Lines and arrays. Each object keeps its own text, and gains keys before its last brace."""

    _held: Row | None = None  # what follows an array's latest object, which may be the closing bracket

    def write(self, row: Row, values: Sequence[Value] | None = None) -> None:
        is_array = self.table.format == "JSON"
        self.finish()
        if is_array and not row.raw.endswith("}"):
            self._held = row
        elif values is None:
            self._send(row, self._body(row), end_line=not is_array)
        else:
            self._send(row, self._with_values(row, self._body(row), values), end_line=not is_array)

    def append(self, row: Row, changes: Mapping[int, str], values: Sequence[Value]) -> None:
        record = _parsed(row)
        for column, cell in changes.items():
            *outer, key = self.table.json.keys[self.table.names[column]]
            inner = record
            for each in outer:
                inner = inner.setdefault(each, {})
            is_literal = isinstance(inner.get(key), int | float) and (
                NUMBER.fullmatch(cell) or cell in ("true", "false")
            )
            inner[key] = json.loads(cell) if is_literal else cell
        body, is_array = self._with_values(row, as_json(record), values), self.table.format == "JSON"
        self._send(row, ",\n" * is_array + body, end_line=not is_array)

    def finish(self) -> None:
        if held := self._held:
            self._held = None
            self._send(held, held.raw, end_line=False)

    def _with_values(self, row: Row, body: str, values: Sequence[Value]) -> str:
        if clashing := sorted(_parsed(row).keys() & self.columns):
            raise InputError(f"{self.table.place(row)} has the key {clashing[0]!r} already; rename it")
        inside, _, after = body.rpartition("}")
        kept = inside.rstrip()
        indent = re.search(r"\r?\n[ \t]*", kept) if self.table.format == "JSON" else None
        pairs = zip(self.columns, values, strict=True)
        new = "".join(
            f",{indent[0] if indent else ' '}{as_json(name)}: {as_json(value)}" for name, value in pairs
        )
        return f"{kept}{new}{inside[len(kept) :]}}}{after}"


def _parsed(row: Row) -> dict[str, Any]:
    return json.loads(text_of(row.raw), strict=False)
