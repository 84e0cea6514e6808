"""Noise on the generator's input while it learns to reconstruct."""

import random
from dataclasses import dataclass

from .sentence import Sentence


@dataclass(frozen=True)
class Noise:
    word_dropout: float = 0.0  # chance for each unmasked word to vanish without a mask
    mask_widening: float = 0.0  # chance of masking one more word, drawn again after each
    empty_masks: float = 0.0  # chance of a mask that stands for nothing, which teaches deletion

    def apply(self, sentence: Sentence, rng: random.Random) -> list[int]:
        """The generator's input for rebuilding `sentence` in its own style."""
        return self.disturb(sentence, rng).masked_tokens(sentence.style)

    def disturb(self, sentence: Sentence, rng: random.Random) -> Sentence:
        """A mask that stands for nothing falls on a word without subwords."""
        flags = list(sentence.flags)
        while not all(flags) and rng.random() < self.mask_widening:
            flags[_next_to_mask(sentence, flags, rng)] = True
        kept = [
            (word, score, masked)
            for word, score, masked in zip(sentence.words, sentence.scores, flags, strict=True)
            if masked or rng.random() >= self.word_dropout
        ]
        if rng.random() < self.empty_masks:
            kept.insert(rng.randint(0, len(kept)), ((), 0.0, True))
        return Sentence(
            sentence.style, [row[0] for row in kept], [row[1] for row in kept], [row[2] for row in kept]
        )


def _next_to_mask(sentence: Sentence, flags: list[bool], rng: random.Random) -> int:
    """Either a mask's neighbour, so that one mask can stand for "not good", or the next by score."""
    unmasked = [index for index, masked in enumerate(flags) if not masked]
    neighbours = [index for index in unmasked if any(flags[max(0, index - 1) : index + 2])]
    if neighbours and rng.random() < 0.5:
        return rng.choice(neighbours)
    return max(unmasked, key=sentence.scores.__getitem__)
