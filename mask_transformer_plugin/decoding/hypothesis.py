"""What every search takes and gives, and fairseq's view of one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from ..data.datasets import Batch
from ..data.sentence import Sentence
from ..text.subwords import EOS


class Hypothesis(NamedTuple):
    tokens: list[int]  # in the task's dictionary, without end-of-sentence
    score: float  # the higher the better


# Sentences and their target styles -> each sentence's hypotheses, best first.
Search = Callable[[Sequence[Sentence], Sequence[int]], list[list[Hypothesis]]]


class FairseqSearch:
    """Stands in for fairseq's SequenceGenerator in fairseq-generate and fairseq-interactive."""

    eos = EOS

    def __init__(self, search: Search, read: Callable[[Batch], tuple[list[Sentence], list[int]]]) -> None:
        self._search, self._read = search, read

    def generate(self, models: Any, sample: Batch, **unused: Any) -> list[list[dict[str, Any]]]:
        return [list(map(_as_fairseq, found)) for found in self._search(*self._read(sample))]


def _as_fairseq(hypothesis: Hypothesis) -> dict[str, Any]:
    tokens = torch.tensor([*hypothesis.tokens, EOS])
    return {
        "tokens": tokens,
        "score": hypothesis.score,
        "positional_scores": torch.full(tokens.shape, hypothesis.score / len(tokens)),
        "attention": None,
        "alignment": None,
    }
