"""Telling a table's header and its text column from its first rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean

import regex

from ..errors import InputError
from .rows import Nested, Row, fold

TEXT_NAMES, STYLE_NAMES = ("text",), ("style", "label")  # these settle what the content leaves open
_MOST_TITLE_ROWS = 20
_LONGEST_NAME = 4  # words; a longer one needs other signs of a header
_PLAIN_LEAD = 2  # how many times the words of any other column the text column has
_DIGIT = regex.compile(r"\d")
_NUMBER = regex.compile(r"-?\d+(?:[.,]\d+)*")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W*$")
# In scripts without spaces, two letters count as a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]{1,2}|\p{L}\S*")


def find_start(
    rows: Sequence[Row], width: int, names: Collection[str], header: bool | None, place: str
) -> tuple[int, bool]:
    """Which of these rows, none of them blank, is the first after any title, and whether it is a header.

    `names` are the folded names of columns that are looked for, and `header` is what the user said.
    """
    if header is False:
        return 0, False
    top = rows[:_MOST_TITLE_ROWS]
    named = [(len(set(map(fold, row.cells)).intersection(names)), min(row.filled, 2)) for row in top]
    if max(named)[0]:
        return named.index(max(named)), True
    full = [at for at, row in enumerate(top) if row.filled >= min(2, width)] or [0]
    if header:
        return full[0], True
    shapes = [{pair for pair in enumerate(map(_shape, row.cells)) if pair[1]} for row in rows]
    numbered = [str(column) for column in range(width)]  # pandas's names

    def is_data(at: int) -> bool:
        """A label, or a number or date of the same form, recurs below it in its column."""
        if rows[at].cells == numbered:
            return False
        return any(shapes[at] & later and shapes[at] != later for later in shapes[at + 1 :]) or (
            shapes[at] in shapes[at + 1 :] and not could_be_names(rows[at])
        )

    def likelihood(at: int) -> tuple[bool, ...]:
        row = rows[at]
        known = row.cells == numbered or any(fold(cell) in (*TEXT_NAMES, *STYLE_NAMES) for cell in row.cells)
        set_apart = at > 0 and row.number > rows[at - 1].number + 1 and could_be_names(row)
        return known, width - 1 <= row.filled <= width, row.filled == width, could_be_names(row), set_apart

    first_data = next((at for at in full if is_data(at)), None)
    above = full[:1] if first_data is None else [at for at in full if at < first_data]
    if above:
        row = rows[best := max(above, key=likelihood)]
        below, is_short = rows[best + 1 :], could_be_names(row)
        numbers = Counter(pair for each in below for pair in _kinds(each) if pair[1] == "9")
        is_numbered = not _kinds(row).isdisjoint(numbers)
        # A header may ask questions, but a statement is a text whose label is odd.
        heads_data = width > 1 and best + 1 == first_data and not _has_statement(row) and not is_numbered
        heads_numbers = not is_numbered and any(
            n == len(below) and row.cell(at) for (at, _), n in numbers.items()
        )
        # Where the texts are as short as names, that does not set a header apart.
        is_terse = max(len(_WORD.findall(cell[:200])) for cell in row.cells) <= _LONGEST_NAME
        stands_out = is_terse and 2 * sum(map(could_be_names, below)) <= len(below)
        is_shorter = is_short and not is_numbered and (first_data or stands_out)
        is_question = any(cell.rstrip().endswith(tuple("?？؟")) for cell in row.cells)
        if (
            likelihood(best)[0]
            or is_shorter
            or (heads_numbers and is_short)
            or (heads_data and (heads_numbers or is_question))
        ):
            return best, True
        if is_short or heads_data:
            raise InputError(
                f"{place} {row.number} ({', '.join(row.cells)[:60]!r}) may be a header or a row; "
                "pass --header or --no-header"
            )
    # With no header, a row that lacks its label is no title; it is counted later.
    unlabelled = (at for at in range(full[0]) if len(rows[at].cells) == width or _has_statement(rows[at]))
    return next(unlabelled, full[0]), False


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def has_labels(rows: Sequence[Row]) -> bool:
    """Whether some column has values that recur, or numbers. The parts of sentences do not."""
    counts = Counter(pair for row in rows for pair in _kinds(row))
    recurring = Counter(column for (column, kind) in counts.elements() if counts[column, kind] > 1)
    return max(recurring.values(), default=0) > 0.6 * len(rows)


def guess_text_column(rows: Sequence[Row], names: Sequence[str], among: Sequence[int]) -> int | None:
    """The one column that has far more words than the others, or None."""
    if len(named := [column for column in among if names and fold(names[column]) in TEXT_NAMES]) == 1:
        return named[0]
    words = {}
    for column in among:
        cells = [row.cell(column) for row in rows if not isinstance(row.cell(column), Nested)]
        # Each value counts once, so that a label of many words is not taken for text.
        words[column] = sum(len(_WORD.findall(cell[:2000])) for cell in set(map(fold, cells)))
    ranked = sorted(among, key=words.__getitem__, reverse=True)
    if len(ranked) == 1 or (ranked and words[ranked[0]] >= max(1, _PLAIN_LEAD * words[ranked[1]])):
        return ranked[0]
    return None


def _shape(cell: str) -> str:
    return _DIGIT.sub("9", fold(cell[:200]))


def _kinds(row: Row) -> set[tuple[int, str]]:
    """Each filled cell's column and value, with all numbers alike."""
    return {(at, _NUMBER.sub("9", fold(cell[:200]))) for at, cell in enumerate(row.cells) if cell.strip()}


def _has_statement(row: Row) -> bool:
    ends = (_SENTENCE_END.search(cell[-200:]) for cell in row.cells if len(_WORD.findall(cell[:200])) > 2)
    return any(end and end[0][0] not in "?？؟" for end in ends)


def could_be_names(row: Row) -> bool:
    cells = [cell[:200] for cell in row.cells if cell.strip()]
    short = fmean(len(_WORD.findall(cell)) for cell in cells) <= 2
    return short and not any(_SENTENCE_END.search(cell) and len(cell.strip()) > 4 for cell in cells)
