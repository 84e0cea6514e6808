"""Laying out rows as plain text or Markdown."""

import re
import unicodedata
from collections.abc import Sequence

from .bootstrap import Estimate

_MARKDOWN_SYNTAX = re.compile(r"[\\|*_`<\[]")


def format_estimate(estimate: Estimate | None, digits: int = 1) -> str:
    if estimate is None:
        return "-"
    interval = estimate.interval()
    spread = f" ±{(interval[1] - interval[0]) / 2:.{digits}f}" if interval else ""
    return f"{estimate.value:.{digits}f}{spread}"


def format_signature(signature: str, *, markdown: bool) -> str:
    return f"Signature: `{signature}`" if markdown else f"Signature: {signature}"


def format_table(caption: str, rows: Sequence[Sequence[str]], *, labels: int, markdown: bool) -> str:
    """The first row is the header. The first `labels` columns are set left, and the figures right."""
    if markdown:
        rule = ["---" if column < labels else "---:" for column in range(len(rows[0]))]
        header, *body = ([_MARKDOWN_SYNTAX.sub(r"\\\g<0>", cell) for cell in row] for row in rows)
        return "\n".join([caption, "", *(f"| {' | '.join(row)} |" for row in (header, rule, *body))])
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = [caption]
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [cell + gaps[i] if i < labels else gaps[i] + cell for i, cell in enumerate(row)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _width(cell: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in cell)
    return len(cell) + wide - sum(bool(unicodedata.combining(character)) for character in cell)
