"""Plain decoding: one search for each sentence, by fairseq's own sequence generator."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from fairseq import utils
from fairseq.sequence_generator import SequenceGenerator

from ..data.datasets import encoder_input
from ..data.sentence import Sentence
from ..data.vocabulary import fairseq_dictionary
from ..models.generator import StyleGenerator
from ..models.infiller import Infiller
from ..text.batching import batches_by_length
from ..text.subwords import BOS, MASK, Subwords
from .hypothesis import Hypothesis, Search
from .infill_search import InfillSearch

# An output is cut off at this multiple of its input's length, plus this many tokens.
MAX_LENGTH_RATIO, MAX_LENGTH_EXTRA = 2, 10
_TOKENS_PER_BATCH = 4096


def keep_to_text(search: SequenceGenerator, subwords: Subwords) -> SequenceGenerator:
    """Forbid control tokens, control characters and the unknown word, which sampling could draw."""
    search.token_indices_to_suppress = torch.tensor([BOS, *range(MASK, subwords.first_text_id + ord(" "))])
    search.unk_penalty = math.inf
    return search


def plain_search(model: StyleGenerator | Infiller, subwords: Subwords, beam: int = 1) -> Search:
    return (
        InfillSearch(model, beam) if isinstance(model, Infiller) else GeneratorSearch(model, subwords, beam)
    )


class GeneratorSearch:
    def __init__(self, generator: StyleGenerator, subwords: Subwords, beam: int = 1) -> None:
        self._generator = generator
        search = SequenceGenerator(
            [generator],
            fairseq_dictionary(subwords),
            beam_size=beam,
            max_len_a=MAX_LENGTH_RATIO,
            max_len_b=MAX_LENGTH_EXTRA,
        )
        self._search = keep_to_text(search, subwords)

    def __call__(self, sentences: Sequence[Sentence], targets: Sequence[int]) -> list[list[Hypothesis]]:
        inputs = list(map(Sentence.masked_tokens, sentences, targets))
        device = next(self._generator.parameters()).device
        outputs: list[list[Hypothesis]] = [[] for _ in inputs]
        for batch in batches_by_length(
            [len(row) for row in inputs], _TOKENS_PER_BATCH // self._search.beam_size
        ):
            sample: dict[str, Any] = {"net_input": encoder_input([inputs[index] for index in batch])}
            sample = utils.apply_to_sample(lambda tensor: tensor.to(device), sample)
            for index, hypotheses in zip(batch, self._search(sample), strict=True):
                # fairseq's limit follows the batch's longest input; this one does not depend on the batch.
                limit = MAX_LENGTH_RATIO * len(inputs[index]) + MAX_LENGTH_EXTRA
                outputs[index] = [
                    Hypothesis(each["tokens"][:-1].tolist()[:limit], float(each["score"]))
                    for each in hypotheses
                ]
        return outputs
