"""Laying out tables as plain text, Markdown, CSV or LaTeX."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tabulate import tabulate

from ..files.new_column import inert
from .bootstrap import Estimate

Layout = Literal["text", "markdown", "csv", "latex"]

_MARKDOWN_SYNTAX = re.compile(r"[\\|*_`<\[]")
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: rf"\{character}" for character in "&%$#_{}"},
        # At the start of a row, these two would be read as arguments of the command before it.
        **{character: f"{{{character}}}" for character in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "×": r"$\times$",
    }
)
_CSV_DIGITS = 4
_SMALLEST_P = 0.001  # that is printed; a smaller one would be rounded to zero


@dataclass(frozen=True)
class Figure:
    """A number, and what is known of its spread. In CSV each part has a column of its own."""

    value: float
    digits: int = 1
    interval: tuple[float, float] | None = None
    range: tuple[float, float] | None = None  # the lowest and the highest of several runs
    p: float | None = None  # makes it a difference, shown with its sign

    @classmethod
    def of(cls, estimate: Estimate | None, digits: int = 1) -> "Figure | None":
        return None if estimate is None else cls(estimate.value, digits, estimate.interval())

    @classmethod
    def of_difference(cls, difference: Estimate | None, digits: int = 1) -> "Figure | None":
        if difference is None:
            return None
        return cls(difference.value, digits, difference.interval(), p=difference.p_value())

    def __str__(self) -> str:
        form = f".{self.digits}f"
        if self.p is not None:
            return f"{self.value:+{form}} p={max(self.p, _SMALLEST_P):.3f}"
        if self.range:
            return f"{self.value:{form}} ({self.range[0]:{form}}–{self.range[1]:{form}})"
        if self.interval:
            return f"{self.value:{form}} ±{(self.interval[1] - self.interval[0]) / 2:{form}}"
        return f"{self.value:{form}}"

    def columns(self) -> dict[str, float]:
        """The numbers, by what follows the title in their CSV column's name."""
        numbers = {"": self.value}
        if self.interval:
            numbers["_low"], numbers["_high"] = self.interval
        if self.range:
            numbers["_min"], numbers["_max"] = self.range
        numbers = {suffix: round(number, _CSV_DIGITS) for suffix, number in numbers.items()}
        return numbers if self.p is None else {**numbers, "_p": float(f"{self.p:.{_CSV_DIGITS}g}")}


Cell = str | int | Figure | None  # text, a count, a figure, or a figure that is missing


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1  # how many columns name the row; they are set left, and the figures right
    name: str = ""  # what the CSV's `table` column says, if not the caption


def format_tables(
    tables: Sequence[Table], *, layout: Layout, signature: str, notes: Sequence[str] = ()
) -> str:
    """All that a command prints. In CSV the tables become one, whose first column tells them apart."""
    if layout == "csv":
        return _csv(tables, notes, signature)
    if layout == "latex":
        comments = [f"% {_one_line(note)}" for note in (*notes, f"Signature: {signature}")]
        return "\n\n".join([r"% Needs \usepackage{booktabs}", *map(_latex, tables), "\n".join(comments)])
    if layout == "markdown":
        return "\n\n".join([*map(_markdown, tables), *notes, f"Signature: `{signature}`"])
    return "\n\n".join([*map(_text, tables), "\n".join([*notes, f"Signature: {signature}"])])


def inert_cell(text: str) -> str:
    return inert(_one_line(text))


def _text(table: Table) -> str:
    alignment = ["left" if column < table.labels else "right" for column in range(len(table.header))]
    return f"{table.caption}\n" + tabulate(
        _printed_rows(table), tablefmt="plain", colalign=alignment, disable_numparse=True
    )


def _markdown(table: Table) -> str:
    rule = ["---" if column < table.labels else "---:" for column in range(len(table.header))]
    header, *body = ([_MARKDOWN_SYNTAX.sub(r"\\\g<0>", cell) for cell in row] for row in _printed_rows(table))
    return "\n".join([table.caption, "", *(f"| {' | '.join(row)} |" for row in (header, rule, *body))])


def _latex(table: Table) -> str:
    header, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in (table.header, *table.rows))
    alignment = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [r"\begin{table}", r"\centering", r"\small", rf"\caption{{{_latex_cell(table.caption)}}}"]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}"])


def _latex_cell(cell: Cell) -> str:
    if cell is None:
        return "--"
    if isinstance(cell, str):
        return re.sub("-(?=-)", "-{}", _one_line(cell).translate(_LATEX_ESCAPES))  # or they join in a dash
    return str(cell).replace("-", "$-$").replace("–", "--").replace("±", r"$\pm$")


def _csv(tables: Sequence[Table], notes: Sequence[str], signature: str) -> str:
    labels = [title for table in tables for title in table.header[: table.labels]]
    # Labels first; then each title's columns together, whichever table they come from.
    suffixes = {
        title: {"": None} for title in ("table", *labels, *(t for each in tables for t in each.header))
    }
    shared = {"notes": inert_cell(" ".join(notes))} if notes else {}
    shared["signature"] = inert_cell(signature)
    records = []
    for table in tables:
        for row in table.rows:
            record: dict[str, object] = {"table": inert_cell(table.name or table.caption), **shared}
            for title, cell in zip(table.header, row, strict=True):
                if isinstance(cell, Figure):
                    suffixes[title] |= dict.fromkeys(numbers := cell.columns())
                    record |= {title + suffix: number for suffix, number in numbers.items()}
                else:
                    record[title] = inert_cell(cell) if isinstance(cell, str) else cell
            records.append(record)
    columns = [*(title + suffix for title, own in suffixes.items() for suffix in own), *shared]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writerows([{column: inert_cell(column) for column in columns}, *records])
    return text.getvalue().removesuffix("\n")


def _printed_rows(table: Table) -> list[list[str]]:
    rows = (table.header, *table.rows)
    return [["-" if cell is None else _one_line(str(cell)) for cell in row] for row in rows]


def _one_line(text: str) -> str:
    return " ".join(text.split())
