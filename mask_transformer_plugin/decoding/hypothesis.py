"""What every search takes and gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..data.sentence import Sentence
from ..ranking.ranker import Verdict


class Hypothesis(NamedTuple):
    tokens: list[int]  # in the task's dictionary, without end-of-sentence
    score: float  # the higher the better


# Sentences and their target styles -> each sentence's hypotheses, best first.
Search = Callable[[Sequence[Sentence], Sequence[int]], list[list[Hypothesis]]]


class Plan(NamedTuple):
    """Where a sentence is masked."""

    words: frozenset[int] = frozenset()
    gaps: frozenset[int] = frozenset()  # masks that hide nothing, each before the word of that index

    def apply(self, sentence: Sentence) -> Sentence:
        words, scores = list(sentence.words), list(sentence.scores)
        flags = [index in self.words for index in range(len(words))]
        for gap in sorted(self.gaps, reverse=True):
            words.insert(gap, ())
            scores.insert(gap, 0.0)
            flags.insert(gap, True)
        return Sentence(sentence.style, words, scores, flags)


class Request(NamedTuple):
    """A sentence to transfer, and the user's wishes for it."""

    sentence: Sentence
    keys: tuple[str, ...]  # its words, as the maskers know them
    target: int
    kept: frozenset[int] = frozenset()  # words that must survive
    required: frozenset[int] = frozenset()  # words that must be masked
    by_hand: bool = False  # and no others
    clitics: frozenset[int] = frozenset()  # words that end the one before: did n't
    verdict: Verdict | None = None  # the ranker's, if it has read the sentence

    @property
    def may_change(self) -> bool:
        """Marks decide. Without any, a sentence that is in the target style already is left alone."""
        return bool(self.required) if self.by_hand else self.sentence.style != self.target

    def unchanged(self) -> "Output":
        confidence = self.verdict and self.verdict.confidence(self.target)
        return Output(self.sentence.tokens()[:-1], self.keys, Plan(), 0.0, confidence)


class Output(NamedTuple):
    tokens: list[int]
    keys: tuple[str, ...]
    plan: Plan
    score: float  # the generator's
    confidence: float | None = None  # the ranker's, if it has read the output
