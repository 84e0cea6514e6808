"""Which of a model's styles each row of a table has, and what the table calls each style."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..files.records import TextTable
from ..files.rows import Row, fold
from ..files.table import ReadingOptions
from .table_corpus import StyleMap, label_column, some


class RowStyles(NamedTuple):
    column: int  # of the labels
    styles: list[str | None]  # of each row; None if its label is no style's
    labels: dict[str, str]  # for a new row of each style, as the table spells them


def row_styles(
    table: TextTable, rows: Sequence[Row], styles: Sequence[str], options: ReadingOptions
) -> RowStyles:
    mapping = StyleMap(options.styles)
    if unknown := [style for style in mapping.styles if style not in styles]:
        raise InputError(f"--style {unknown[0]}: the model's styles are {', '.join(styles)}")
    column = label_column(table, rows, options)
    counts = Counter(row.cell(column) for row in rows if row.cell(column).strip())
    known = {
        label: mapping.style_of(fold(label)) if mapping.styles else _style_named(fold(label), styles)
        for label, _ in counts.most_common()
    }
    # For a style that no row has, the first label of its rule.
    labels = mapping.first_labels | {style: label for label, style in reversed(known.items()) if style}
    if not any(known.values()) or len(labels) < 2:
        rules = " ".join(f"--style {style}=LABEL" for style in styles)
        raise InputError(
            f"{table.name}, column {table.describe(column)} has the labels {some(counts) or 'none'}, and the "
            f"model the styles {', '.join(styles)}; say which is which with {rules}"
        )
    return RowStyles(column, [known.get(row.cell(column)) for row in rows], labels)


def _style_named(label: str, styles: Sequence[str]) -> str | None:
    """The style of that name, or the only one that abbreviates it, as `neg` does Negative."""
    found = [style for style in styles if fold(style) == label]
    found = found or [style for style in styles if label.isalpha() and label.startswith(fold(style))]
    return found[0] if len(found) == 1 else None
