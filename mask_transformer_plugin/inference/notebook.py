"""Results as HTML, for a notebook. Each tag carries its own style, since viewers drop style sheets."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Result

MOST_ROWS = 50
# Translucent, so that they suit a light theme and a dark one.
_REMOVED, _WRITTEN = "background: rgba(230, 70, 70, 0.2)", "background: rgba(40, 180, 90, 0.25)"
_CELL = "text-align: start; white-space: pre-wrap; overflow-wrap: anywhere"


def results_html(results: Sequence["Result"], labels: Sequence[object] | None = None) -> str:
    """A table of the first results. `labels` are for those rows."""
    rows = [["text", "quality", "status", "source style", "confidence"], *map(_cells, results[:MOST_ROWS])]
    if labels is not None:
        rows = [[escape(str(label)), *row] for label, row in zip(["", *labels], rows, strict=False)]
    head, *body = (_row("td" if at else "th", row) for at, row in enumerate(rows))
    more = f"<p>and {len(results) - MOST_ROWS:,} more</p>" if len(results) > MOST_ROWS else ""
    # Without these classes, Jupyter sets what stands between two prices as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{head}</thead>'
        f"<tbody>{''.join(body)}</tbody></table>{more}</div>"
    )


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f'<{tag} dir="auto" style="{_CELL}">{cell}</{tag}>' for cell in cells) + "</tr>"


def _cells(result: "Result") -> list[str]:
    if not isinstance(result.source, str):
        return [f"<i>{escape(str(result.source))}</i>", "", "", "", ""]
    quality = "" if result.quality is None else f"{result.quality:.2f}"
    names = (escape(name or "") for name in (result.status, result.source_style))
    return [_edited(result), quality, *names, f"{result.confidence:.2f}"]


def _edited(result: "Result") -> str:
    parts, position = [], 0
    for edit in result.edits:
        parts.append(escape(result.source[position : edit.start]))
        if edit.old:
            parts.append(f'<del style="{_REMOVED}">{escape(edit.old)}</del>')
        if edit.new:
            parts.append(f'<ins style="{_WRITTEN}">{escape(edit.new)}</ins>')
        position = edit.end
    return "".join(parts) + escape(result.source[position:])
