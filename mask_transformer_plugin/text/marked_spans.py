"""Marked spans, with which the user chooses the masks: `The soup was [[cold]].`"""

import re

from ..errors import InputError

Span = tuple[int, int]  # offsets in characters

_MARKED = re.compile(r"\[\[(?!\[)(.*?)\]\]", re.DOTALL)


def take_marked_spans(text: str) -> tuple[str, list[Span]]:
    """The text without its double brackets, and where they were in that."""
    spans = []
    end = text.rfind("]]") + 2  # past it, each unclosed span would be followed to the text's end
    for number, match in enumerate(_MARKED.finditer(text, 0, end)):
        if not match[1].strip():
            raise InputError(f"the marked span {match[0]} holds no word, in {text[:80]!r}")
        spans.append((match.start() - 4 * number, match.end() - 4 * number - 4))
    plain = _MARKED.sub(r"\1", text[:end]) + text[end:]
    if "[[" in plain:
        raise InputError(f"a marked span is opened with [[ and not closed, in {text[:80]!r}")
    return plain, spans
