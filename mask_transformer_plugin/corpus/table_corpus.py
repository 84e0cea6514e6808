"""A table's texts by style, with a count and a reason for every row that is left out."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from ..errors import InputError
from ..files.columns import STYLE_NAMES
from ..files.records import SPILLED, TextTable
from ..files.rows import Row, fold
from ..files.table import ReadingOptions

logger = logging.getLogger(__name__)

STYLE_NAME = regex.compile(r"\w([\w +-]*[\w+-])?|-\d+")  # names become parts of file names
STYLE_NAME_RULE = "a style name has letters, digits, spaces, _, + and -"
_NUMBER = r"-?\d+(?:\.\d+)?"
_RANGE = re.compile(rf"({_NUMBER}) ?[-–] ?({_NUMBER})")
_RATING = re.compile(rf"({_NUMBER})(?: ?/ ?\d+| [^\W\d].*| ?[★*])?")  # 4, 4/5, 4 stars
_STARS = re.compile("([★⭐]+)☆*")
# Days recur, as labels do. A year alone may well be a style.
_DATE = re.compile(r"\d+([-/.])\w+\1\d+|\d:\d\d|\b(19|20)\d\d[-/年]|[-/ ](19|20)\d\d\b")
_MOST_STYLES = 50
_MISSING = ("nan", "null", "n/a", "#n/a")  # what programs write in an empty cell
_MAPPING = "map labels to styles, as in --style neg=1,2 --style pos=4-5"


class StyleMap:
    """From rules such as `neg=1,2`, `pos=4-5` or `rude`. With none, each label is a style."""

    def __init__(self, rules: Sequence[str]) -> None:
        self.styles: list[str] = []
        self.first_labels: dict[str, str] = {}  # as they were typed
        self._labels: list[tuple[str, str]] = []
        self._ranges: list[tuple[float, float, str]] = []
        for rule in rules:
            style, equals, labels = (part.strip() for part in rule.partition("="))
            if not STYLE_NAME.fullmatch(style):
                raise InputError(f"--style {rule}: {STYLE_NAME_RULE}; got {style!r}")
            self.styles.append(style)
            first = (labels if equals else style).split(",")[0].strip()
            self.first_labels.setdefault(style, match[1] if (match := _RANGE.fullmatch(first)) else first)
            for label in map(fold, (labels if equals else style).split(",")):
                if not label:
                    raise InputError(f"--style {rule}: give STYLE=LABELS, such as neg=1,2 or pos=4-5")
                self._labels.append((label, style))
                if match := _RANGE.fullmatch(label):
                    low, high = sorted(map(float, match.groups()))
                    self._ranges.append((low, high, style))
                elif re.fullmatch(_NUMBER, label):
                    self._ranges.append((float(label), float(label), style))

    def style_of(self, label: str) -> str | None:
        """For a folded label; None if no rule names it."""
        if not self.styles:
            return label
        found = {style for named, style in self._labels if named == label}
        if not found and (rating := _rating(label)) is not None:
            found = {style for low, high, style in self._ranges if low <= rating <= high}
        if len(found) > 1:
            raise InputError(f"--style gives the label {label!r} to {' and '.join(sorted(found))}")
        return found.pop() if found else None


class _Skipped(defaultdict[str, list[int]]):
    """The numbers of the rows left out for each reason."""

    def warn(self, table: TextTable) -> None:
        for reason, numbers in self.items():
            count, plural = len(numbers), "s" * (len(numbers) > 1)
            where = f"{table.unit}{plural} {', '.join(map(str, numbers[:3]))}{', ...' * (count > 3)}"
            logger.warning("%s: skipped %s row%s: %s (%s)", table.name, f"{count:,}", plural, reason, where)


def texts_in(table: TextTable) -> list[str]:
    """The text column of a table that is all in one style, or all of a plain file's lines."""
    if table.format == "lines":
        lines = [row.cells[0] for row in table.rows]
        table.warn()
        return lines
    skipped = _Skipped(list)
    texts = _read(table, [], skipped)[1]
    skipped.warn(table)
    return texts


def texts_by_style(table: TextTable, options: ReadingOptions) -> dict[str, list[str]]:
    mapping, skipped = StyleMap(options.styles), _Skipped(list)
    numbers, texts, candidates = _read(table, _style_candidates(table, options), skipped)
    if not texts:
        skipped.warn(table)
        raise InputError(f"{table.name} is empty: it has no rows with text")
    column = _style_column(table, candidates, mapping, options.style_column is not None)
    missing = {"", *(label for label in _MISSING if not (mapping.styles and mapping.style_of(label)))}
    labels = Counter(label for label in candidates[column] if label not in missing)
    styles = {label: mapping.style_of(label) for label in labels}
    # A line of totals, or a slip of the keys, is not a style.
    lone = {label for label, count in labels.items() if count == 1 and not mapping.styles}
    if len(labels) - len(lone) < 2 or len(lone) > max(2, len(texts) // 20):
        lone = set()
    groups: dict[str, list[str]] = {style: [] for style in mapping.styles}
    for number, text, label in zip(numbers, texts, candidates[column], strict=True):
        if label in missing:
            skipped["no label"].append(number)
        elif label in lone:
            skipped["a label that no other row has"].append(number)
        elif (style := styles[label]) is None:
            which = f"the label {label!r}" if len(labels) <= _MOST_STYLES else "the label"
            skipped[f"no --style has {which}"].append(number)
        else:
            groups.setdefault(style, []).append(text)
    _check_styles(table, column, groups, labels)
    sizes = ", ".join(f"{style} {len(group):,}" for style, group in sorted(groups.items()))
    logger.info("%s: style from column %s: %s", table.name, table.describe(column), sizes)
    skipped.warn(table)
    if not mapping.styles and len(groups) > 3 and all(style.isdecimal() for style in groups):
        logger.warning("each rating is taken for a style of its own; you may want to %s", _MAPPING)
    return groups


def label_column(table: TextTable, rows: Sequence[Row], options: ReadingOptions) -> int:
    """The column that `texts_by_style` would take the styles from."""
    candidates = {at: [fold(row.cell(at)) for row in rows] for at in _style_candidates(table, options)}
    return _style_column(table, candidates, StyleMap(options.styles), options.style_column is not None)


def _read(
    table: TextTable, columns: Sequence[int], skipped: _Skipped
) -> tuple[list[int], list[str], dict[int, list[str]]]:
    """The number and text of each row that has one, and its folded label in each of `columns`."""
    logger.info("%s", table.layout())
    for row in table.above:
        if row is not table.header:
            skipped["blank" if row.is_blank else "above the table"].append(row.number)
    numbers, texts = [], []
    labels: dict[int, list[str]] = {column: [] for column in columns}
    folded = lru_cache(maxsize=4096)(fold)  # rows then share their labels' strings, too
    for row in table.rows:
        if table.format == "JSON" and not row.cells:  # what stands between the objects
            continue
        if not table.is_data(row):
            skipped["blank" if row.is_blank else "the header again"].append(row.number)
        elif table.has_surplus(row) or (row.note == SPILLED and row.cell(table.text_column + 1)[:1] == " "):
            skipped[f"too many cells, as from an unquoted {table.delimiter or ','!r}"].append(row.number)
        elif not (text := table.text_in(row).strip()):
            skipped["no text"].append(row.number)
        else:
            numbers.append(row.number)
            texts.append(text.replace("\r\n", "\n").replace("\r", "\n"))
            for column, own in labels.items():
                own.append(folded(row.cell(column)))
    table.warn()
    return numbers, texts, labels


def _style_candidates(table: TextTable, options: ReadingOptions) -> list[int]:
    """Columns that may hold the labels. In a sorted table, the first rows have a single one."""
    if options.style_column is not None:
        if (column := table.column(options.style_column, "--style-column")) == table.text_column:
            raise InputError(f"{table.name}: column {table.describe(column)} cannot be both text and style")
        return [column]
    if table.width == 1:
        raise InputError(
            f"{table.name} has a single column; give a table with a text and a style column, "
            "a folder of train.<style>.txt files, or style=FILE pairs"
        )
    others = [column for column in range(table.width) if column != table.text_column]
    return [
        column
        for column in others
        if len(others) == 1 or len({fold(row.cell(column)) for row in table.sample}) <= 2 * _MOST_STYLES
    ]


def _style_column(
    table: TextTable, candidates: dict[int, list[str]], mapping: StyleMap, is_given: bool
) -> int:
    is_only = len(candidates) == 1
    if not (is_given or mapping.styles):
        candidates = {at: own for at, own in candidates.items() if not _DATE.search(max(own[:100]))}
    if len(candidates) == 1 and is_only:
        return next(iter(candidates))
    found = []
    for column, labels in candidates.items():
        counts = Counter(filter(None, labels))
        recurs = 1 < len(counts) <= counts.total() / 2
        if recurs and set(mapping.styles) <= set(map(mapping.style_of, counts)):
            found.append(column)
    named = [column for column in candidates if table.names and fold(table.names[column]) in STYLE_NAMES]
    if len(chosen := named or found) != 1:
        raise InputError(
            f"cannot tell which column of {table.name} has the style; pass --style-column; "
            + table.list_columns()
        )
    return chosen[0]


def _check_styles(table: TextTable, column: int, groups: dict[str, list[str]], labels: Counter[str]) -> None:
    where = f"{table.name}, column {table.describe(column)}"
    listed = some(label for label, _ in labels.most_common())
    if empty := [style for style, texts in groups.items() if not texts]:
        raise InputError(f"{where}: no row has a label of --style {empty[0]}; the labels are {listed}")
    if not groups:
        raise InputError(f"{where} has no labels; choose another with --style-column")
    if len(groups) < 2:
        raise InputError(f"{where} gives a single style ({min(groups)}); style transfer needs at least two")
    if len(groups) > _MOST_STYLES:
        raise InputError(
            f"{where} has {len(groups):,} labels ({listed}), and the limit is {_MOST_STYLES} styles; "
            f"choose another with --style-column, or {_MAPPING}"
        )
    if bad := [style for style in groups if not STYLE_NAME.fullmatch(style)]:
        raise InputError(f"{where}: {STYLE_NAME_RULE}; got {some(bad)}; {_MAPPING}")


def some(labels: Iterable[str]) -> str:
    quoted = [repr(label[:30]) for label in labels]
    return ", ".join(quoted[:10]) + ", ..." * (len(quoted) > 10)


def _rating(label: str) -> float | None:
    if match := _STARS.fullmatch(label.replace("\ufe0f", "")):
        return len(match[1])
    return float(match[1]) if (match := _RATING.fullmatch(label.replace(",", "."))) else None
