"""What goes on a page: the input's texts or saved results, with their ids, and no more than it can show."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..errors import InputError
from ..files.records import Input, TextTable
from ..files.rows import Row, fold
from ..inference.results import Result
from .saved import holds_results, saved_result

# What a browser still opens and filters with ease.
MAX_TEXTS = 5_000
MAX_CHARACTERS = 1_000_000
_ID_NAME = re.compile(r"(?i:(?:.*[\W_])?(?:uu)?id)|.*[a-z]I[Dd]")  # id, review_id, reviewId


class Ids(NamedTuple):
    name: str  # of their column
    values: list[str]


class PageInput(NamedTuple):
    texts: list[str]
    ids: Ids | None
    saved: list[Result] | None  # if the input is the output of `transfer --json`


def read_page_input(input: Input, id_column: str | None) -> PageInput:
    texts, rows, saved, characters = list[str](), list[Row](), list[Result](), 0
    with input.open() as stream:
        table = input.table(stream)
        is_saved = input.options.text_column is None and holds_results(table)
        for row, text in replace(input, check=None).records(table):  # checked below, numbered as on the page
            if text is None:
                continue
            texts.append(text)
            rows.append(row)
            characters += len(text)
            if len(texts) > MAX_TEXTS or characters > MAX_CHARACTERS:
                raise InputError(
                    f"{input.name}, text {len(texts):,}: a report holds at most {MAX_TEXTS:,} texts and "
                    f"{MAX_CHARACTERS:,} characters; pass a part of the input"
                )
            if is_saved:
                saved.append(saved_result(table, row))
            elif input.check:
                try:
                    input.check(text)
                except InputError as error:
                    raise InputError(f"{input.name}, text {len(texts):,}: {error}") from error
    table.warn()
    if not any(text.strip() for text in texts):
        raise InputError(f"{input.name} has no text to report on")
    return PageInput(texts, _ids(table, rows, id_column), saved if is_saved else None)


def _ids(table: TextTable, rows: Sequence[Row], wanted: str | None) -> Ids | None:
    def ids_in(column: int) -> Ids:
        name = table.names[column] if table.names else ""
        return Ids(name or "Id", [row.cell(column).strip() for row in rows])

    if wanted is not None:
        return ids_in(table.column(wanted, "--id-column"))
    named = [ids_in(at) for at, name in enumerate(table.names) if _ID_NAME.fullmatch(name)]
    # The id of a product or an author recurs, and so does not tell the rows apart.
    unique = [each for each in named if len({*each.values} - {""}) == len(rows)]
    return next((each for each in named if fold(each.name) == "id"), unique[0] if unique else None)
