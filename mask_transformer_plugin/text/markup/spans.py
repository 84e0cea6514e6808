"""The kinds of markup, and where a text has them."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

# What the models' own tokens look like. Typed by a user, they are neither tokens nor tags, but words.
CONTROL_TOKEN = r"<(?:/?s|mask|unk|pad|style:\d+)>"
NUMBER_PLACEHOLDER = r"(?i:_*num(?:ber)?(?:_\w*)?)"


class Kind(Enum):
    INLINE = auto()  # it may stand inside a word: <b>, **
    BLOCK = auto()  # it ends a sentence: <br />, a code block
    LETTER = auto()  # it spells a part of a word: didn&#39;t, caf&eacute;
    # The "-", "1.", ">" or "#" of a line. It is in no sentence, but is split into words, as corpora have it.
    MARK = auto()
    OTHER = auto()


class Markup(NamedTuple):
    start: int
    end: int
    kind: Kind


def blank(text: str, markup: Iterable[Markup], filler: str, block_filler: str | None = None) -> str:
    """`text` with its markup written over, so that offsets stay."""
    parts, position = [], 0
    for start, end, kind in markup:
        is_block = kind is Kind.BLOCK or kind is Kind.MARK
        parts += [text[position:start], (is_block and block_filler or filler) * (end - start)]
        position = end
    return "".join([*parts, text[position:]])


def outermost(markup: Iterable[Markup]) -> list[Markup]:
    """In order, and with those that overlap made one."""
    kept: list[Markup] = []
    for each in sorted(markup, key=lambda each: (each.start, -each.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
        elif each.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=each.end)
    return kept
