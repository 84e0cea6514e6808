"""Tables of pairs: a column for each style, named after it, and in each row one text in several styles."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files.input_file import open_file
from ..files.rows import Row
from ..files.storage import atomic_path
from ..files.table import ReadingOptions, Table
from ..text.words import split_words
from .table_corpus import STYLE_NAME, STYLE_NAME_RULE

Pair = dict[str, str]  # by style; a row may have any number of them

_LEAST_DISTINCT_SHARE = 0.5  # of a column's cells; labels and ratings recur far more often
_LEAST_MEAN_WORDS = 2  # ids have fewer


def read_pairs(path: Path, options: ReadingOptions | None = None) -> list[Pair]:
    """Every row that has a text. An empty cell means that the row lacks that style."""
    options = options or ReadingOptions()
    with open_file(path.expanduser(), options.encoding) as file:
        table = Table(file, replace(options, text_column="1"))
        names, rows = _names_and_rows(table)
        _check_names(table, names)
        pairs = []
        for row in rows:
            if row.is_blank or [cell.strip() for cell in row.cells] == names:  # as in joined files
                continue
            if any(map(str.strip, row.cells[len(names) :])) or (table.delimiter and len(row.cells) < 2):
                raise InputError(
                    f"{table.place(row)} has {len(row.cells)} cells, and the table has {len(names)} styles; "
                    "put quotes around a cell that holds the delimiter"
                )
            texts = (" ".join(cell.split()) for cell in row.cells)
            pairs.append({name: text for name, text in zip(names, texts, strict=False) if text})
    if empty := [name for name in names if not any(name in pair for pair in pairs)]:
        raise InputError(f"{table.name}: the column {empty[0]!r} has no text")
    return pairs


def is_pairs_table(path: Path, options: ReadingOptions) -> bool:
    """Whether every column is named like a style and holds texts, so that none can hold labels."""
    if options.text_column or options.style_column or options.styles or not path.is_file():
        return False
    with open_file(path, options.encoding) as file:
        table = Table(file, replace(options, text_column="1"))
    if not table.is_json and table.header is None:
        return False
    names, _ = _names_and_rows(table)
    columns = [[text for row in table.sample if (text := row.cell(at).strip())] for at in range(len(names))]
    return (
        len(names) > 1
        and all(map(STYLE_NAME.fullmatch, names))
        and all(
            len(set(texts)) > max(1, _LEAST_DISTINCT_SHARE * len(texts))
            and sum(len(split_words(text)) for text in texts) >= _LEAST_MEAN_WORDS * len(texts)
            for texts in columns
        )
    )


def write_pairs(path: Path, styles: Sequence[str], pairs: Iterable[Pair]) -> None:
    # Excel takes a file without a byte-order mark for a legacy encoding.
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, styles, quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(pairs)


def _names_and_rows(table: Table) -> tuple[list[str], Iterable[Row]]:
    if table.is_json:
        return table.names, table.rows  # the names grow as rows bring new keys
    if table.header is None:
        raise InputError(f"{table.name} has no header; a table of pairs names a style above each column")
    names = list(table.names)
    while names and not names[-1]:
        names.pop()
    return names, table.rows


def _check_names(table: Table, names: Sequence[str]) -> None:
    if len(names) < 2:
        raise InputError(f"{table.name} has a single column; a table of pairs has one for each style")
    for name in names:
        if not STYLE_NAME.fullmatch(name):
            raise InputError(
                f"{table.name}: each column is named after a style, and {STYLE_NAME_RULE}; got {name!r}"
            )
        if names.count(name) > 1:
            raise InputError(f"{table.name} has {names.count(name)} columns named {name!r}")
