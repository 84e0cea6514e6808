"""Showing in a terminal what changed."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..inference.results import Result

_NEW, _REMOVED, _PLAIN = "\x1b[1m\x1b[32m", "\x1b[4m\x1b[31m", "\x1b[0m"


def wants_colour(choice: str, *, terminal: bool) -> bool:
    if choice != "auto":
        return choice == "always"
    return terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def coloured(result: "Result") -> str:
    """`result.text` with new words in green, and a red line under a character beside removed ones."""
    spans, shift = [], 0
    for edit in result.edits:
        start = edit.start + shift
        shift += len(edit.new) - (edit.end - edit.start)
        if edit.new.strip():
            spans.append((start, start + len(edit.new), _NEW))
        else:
            start = min(start, len(result.text) - 1)
            spans.append((start, start + 1, _REMOVED))
    parts, position = [], 0
    for start, end, colour in spans:
        if (start := max(start, position)) < end:
            parts += [result.text[position:start], colour, result.text[start:end], _PLAIN]
            position = end
    return "".join([*parts, result.text[position:]])
