"""One sentence of D_mask, and the generator's input made from it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..text.subwords import EOS, FIRST_STYLE, MASK


class Sentence(NamedTuple):
    """Kept unmasked, so that masks can vary in width and decoding can see the source."""

    style: int
    words: Sequence[Sequence[int]]  # each word's subword ids
    scores: Sequence[float]
    flags: Sequence[bool]

    def tokens(self) -> list[int]:
        return [*(token for word in self.words for token in word), EOS]

    def masked_tokens(self, style: int) -> list[int]:
        return generator_input(self.words, self.flags, style)


def generator_input(words: Sequence[Sequence[int]], flags: Sequence[bool], style: int) -> list[int]:
    """The style's token, then the sentence with one mask for each run of flagged words."""
    tokens = [FIRST_STYLE + style]
    for word, masked in zip(words, flags, strict=True):
        if not masked:
            tokens.extend(word)
        elif tokens[-1] != MASK:
            tokens.append(MASK)
    return [*tokens, EOS]
