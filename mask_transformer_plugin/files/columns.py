"""Telling a table's header and its text column from its first rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean

import regex

from .rows import Row, fold

TEXT_NAMES, STYLE_NAMES = ("text",), ("style", "label")  # these settle what the content leaves open
_MOST_TITLE_ROWS = 20
_PLAIN_LEAD = 2  # how many times the words of any other column the text column has
_DIGIT = regex.compile(r"\d")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W*$")
# In scripts without spaces, two letters count as a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]{1,2}|\p{L}\S*")


def find_start(rows: Sequence[Row], width: int, names: Collection[str]) -> tuple[int, bool]:
    """Which of these rows, none of them blank, is the first after any title, and whether it is a header.

    `names` are folded names that the user gave to columns.
    """
    top = rows[:_MOST_TITLE_ROWS]
    named = [at for at, row in enumerate(top) if any(fold(cell) in names for cell in row.cells)]
    if named:
        return max(named, key=lambda at: min(top[at].filled, 2)), True
    full = [at for at, row in enumerate(top) if row.filled >= min(2, width)] or [0]
    shapes = [{pair for pair in enumerate(map(_shape, row.cells)) if pair[1]} for row in rows]

    def is_data(at: int) -> bool:
        """A label, or a number or date of the same form, recurs below it in its column."""
        if rows[at].cells == [str(column) for column in range(width)]:  # pandas's names
            return False
        return any(shapes[at] & later and shapes[at] != later for later in shapes[at + 1 :]) or (
            shapes[at] in shapes[at + 1 :] and not _could_be_names(rows[at])
        )

    def likelihood(at: int) -> tuple[bool, ...]:
        row = rows[at]
        known = any(fold(cell) in (*TEXT_NAMES, *STYLE_NAMES) for cell in row.cells)
        set_apart = at > 0 and row.number > rows[at - 1].number + 1 and _could_be_names(row)
        return known, width - 1 <= row.filled <= width, row.filled == width, _could_be_names(row), set_apart

    first_data = next((at for at in full if is_data(at)), None)
    above = full[:1] if first_data is None else [at for at in full if at < first_data]
    if above:
        best = max(above, key=likelihood)
        # A header may ask questions, but a statement is a text whose label is odd.
        heads_data = width > 1 and best + 1 == first_data and not _has_statement(rows[best])
        if heads_data or _could_be_names(rows[best]):
            return best, True
    # With no header, a row that lacks its label is no title; it is counted later.
    unlabelled = (at for at in range(full[0]) if len(rows[at].cells) == width or _has_statement(rows[at]))
    return next(unlabelled, full[0]), False


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def guess_text_column(rows: Sequence[Row], names: Sequence[str], among: Sequence[int]) -> int | None:
    """The one column that has far more words than the others, or None."""
    if len(named := [column for column in among if names and fold(names[column]) in TEXT_NAMES]) == 1:
        return named[0]
    words = {}
    for column in among:
        cells = [row.cell(column) for row in rows]
        # Each value counts once, so that a label of many words is not taken for text.
        words[column] = sum(len(_WORD.findall(cell[:2000])) for cell in set(map(fold, cells)))
    ranked = sorted(among, key=words.__getitem__, reverse=True)
    if len(ranked) == 1 or (ranked and words[ranked[0]] >= max(1, _PLAIN_LEAD * words[ranked[1]])):
        return ranked[0]
    return None


def _shape(cell: str) -> str:
    return _DIGIT.sub("9", fold(cell[:200]))


def _has_statement(row: Row) -> bool:
    ends = (_SENTENCE_END.search(cell[-200:]) for cell in row.cells if len(_WORD.findall(cell[:200])) > 2)
    return any(end and end[0][0] not in "?？؟" for end in ends)


def _could_be_names(row: Row) -> bool:
    cells = [cell[:200] for cell in row.cells if cell.strip()]
    short = fmean(len(_WORD.findall(cell)) for cell in cells) <= 2
    return short and not any(_SENTENCE_END.search(cell) and len(cell.strip()) > 4 for cell in cells)
