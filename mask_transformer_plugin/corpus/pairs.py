"""Tables of pairs: a column for each style, named after it, and in each row one text in several styles."""

import csv
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from statistics import fmean

from ..errors import InputError
from ..files.columns import STYLE_NAMES
from ..files.input_file import open_file
from ..files.rows import Row, fold
from ..files.storage import atomic_path
from ..files.table import ReadingOptions, Table, without_options
from ..text.words import split_words
from .table_corpus import STYLE_NAME, STYLE_NAME_RULE

Pair = dict[str, str]  # by style; a row may have any number of them
ONLY_TO = "only_to"  # an optional column: the one style that is to be learnt from a row

_LEAST_DISTINCT_SHARE = 0.5  # of a column's cells; labels and ratings recur far more often
_LEAST_MEAN_WORDS = 2  # ids have fewer
_JUDGED_CELLS = 1000  # of each column
_SHORTER, _MORE_REPETITIVE = 3, 10  # times, than another column, before one is taken for ids or labels


class OneWayPair(dict[str, str]):
    """A pair of which only one text is good enough to learn to write, as in back-translation."""

    def __init__(self, texts: Pair, only_to: str) -> None:
        super().__init__(texts)
        self.only_to = only_to


def read_pairs(path: Path, options: ReadingOptions | None = None) -> list[Pair]:
    """Every row that has a text. An empty cell means that the row lacks that style."""
    advice, options = nullcontext() if options else without_options(), options or ReadingOptions()
    with advice, open_file(path.expanduser(), options.encoding) as file:
        table = Table(file, options)
        names, rows = _names_and_rows(table)
        _check_names(table, names)
        pairs = []
        for row in rows:
            if row.is_blank or [cell.strip() for cell in row.cells] == names:  # as in joined files
                continue
            _check_row(table, row, names)
            texts = (" ".join(cell.split()) for cell in row.cells)
            pair = {name: text for name, text in zip(names, texts, strict=False) if text}
            if (only_to := pair.pop(ONLY_TO, None)) and only_to not in pair:
                raise InputError(
                    f"{table.place(row)} has {ONLY_TO} {only_to!r}, and no text in such a column"
                )
            pairs.append(OneWayPair(pair, only_to) if only_to else pair)
    table.warn()
    _check_names(table, names)  # again, for the keys that JSON Lines brought late
    styles = [name for name in names if name != ONLY_TO]
    _check_columns(table, {name: [pair[name] for pair in pairs if name in pair] for name in styles})
    return pairs


def is_pairs_table(path: Path, options: ReadingOptions) -> bool:
    """Whether every column is named like a style and holds texts, so that none can hold labels."""
    if options.text_column or options.style_column or options.styles or not path.is_file():
        return False
    with open_file(path, options.encoding) as file:
        table = Table(file, options)
    if not table.names or not table.sample:
        return False
    names, _ = _names_and_rows(table)
    places = [at for at, name in enumerate(names) if name != ONLY_TO]
    columns = [[text for row in table.sample if (text := row.cell(at).strip())] for at in places]
    return (
        len(columns) > 1
        and all(STYLE_NAME.fullmatch(name) and fold(name) not in STYLE_NAMES for name in names)
        and all(
            len(set(texts)) > max(1, _LEAST_DISTINCT_SHARE * len(texts))
            and _mean_words(texts) >= _LEAST_MEAN_WORDS
            for texts in columns
        )
    )


def write_pairs(path: Path, styles: Sequence[str], pairs: Iterable[Pair]) -> None:
    rows = [pair | {ONLY_TO: pair.only_to} if isinstance(pair, OneWayPair) else pair for pair in pairs]
    names = [*styles, ONLY_TO] if any(ONLY_TO in row for row in rows) else styles
    # Excel takes a file without a byte-order mark for a legacy encoding.
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, names, quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)


def _names_and_rows(table: Table) -> tuple[list[str], Iterable[Row]]:
    if not table.sample:
        raise InputError(f"{table.name} is empty: it has no rows")
    if not table.names:
        raise InputError(f"{table.name} has no header; a table of pairs names a style above each column")
    if table.header is None:
        return table.names, table.rows  # in JSON, the names grow as rows bring new keys
    names = list(table.names)
    while names and not names[-1]:
        names.pop()
    return names, table.rows


def _mean_words(texts: Sequence[str]) -> float:
    """Without numbers and punctuation, of which a date has several."""
    return fmean(sum(any(map(str.isalpha, word.text)) for word in split_words(text)) for text in texts)


def _check_row(table: Table, row: Row, names: Sequence[str]) -> None:
    """In delimited text even an empty surplus cell may have been pushed there by an unquoted delimiter."""
    count = len(row.cells)
    if table.delimiter and count < len(names):
        advice = f"end it with a {table.delimiter!r} for each empty cell"
    elif table.delimiter and (count > table.width or any(map(str.strip, row.cells[len(names) :]))):
        advice = f"put quotes around a cell that holds {table.delimiter!r}"
    elif any(map(str.strip, row.cells[len(names) :])):
        advice = "clear the cells that are under no style"
    else:
        return
    cells = f"{count} cell{'s' * (count > 1)}"
    raise InputError(f"{table.place(row)} has {cells}, and the table has {len(names)} styles; {advice}")


def _check_columns(table: Table, columns: dict[str, list[str]]) -> None:
    """A column of ids or labels would be learnt as a style."""
    if empty := [name for name, texts in columns.items() if not texts]:
        raise InputError(f"{table.name}: the column {empty[0]!r} has no text")
    words = {name: _mean_words(texts[:_JUDGED_CELLS]) for name, texts in columns.items()}
    distinct = {name: len(set(texts)) / len(texts) for name, texts in columns.items()}
    for name, texts in columns.items():
        is_short = words[name] < _LEAST_MEAN_WORDS and _SHORTER * words[name] <= max(words.values())
        if (
            is_short
            or _MORE_REPETITIVE * distinct[name] <= max(distinct.values())
            or fold(name) in STYLE_NAMES
        ):
            raise InputError(
                f"{table.name}: the column {name!r} seems to hold labels or ids, such as {texts[0][:30]!r}; "
                "a table of pairs has only a column of texts for each style"
            )


def _check_names(table: Table, names: Sequence[str]) -> None:
    if len(names) - (ONLY_TO in names) < 2:
        raise InputError(f"{table.name} has a single column; a table of pairs has one for each style")
    for name in names:
        if not STYLE_NAME.fullmatch(name):
            raise InputError(
                f"{table.name}: each column is named after a style, and {STYLE_NAME_RULE}; got {name!r}"
            )
        if names.count(name) > 1:
            raise InputError(f"{table.name} has {names.count(name)} columns named {name!r}")
