"""Plain decoding: one search for each sentence, greedy or by fairseq's own beam search."""

import math
from collections.abc import Sequence
from functools import partial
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
from .ctranslate import CTranslateGreedy
from .greedy import Greedy
from .hypothesis import Hypothesis, Search
from .infill_search import InfillSearch

# An output is cut off at this multiple of its input's length, plus this many tokens.
MAX_LENGTH_RATIO, MAX_LENGTH_EXTRA = 2, 10
_TOKENS_PER_BATCH = 4096


def keep_to_text(search: SequenceGenerator, subwords: Subwords) -> SequenceGenerator:
    """Forbid control tokens, control characters and the unknown word, which sampling could draw."""
    search.token_indices_to_suppress = torch.tensor([BOS, *range(MASK, subwords.first_printable_id)])
    search.unk_penalty = math.inf
    return search


def plain_search(
    model: StyleGenerator | Infiller,
    subwords: Subwords,
    beam: int = 1,
    *,
    engine: CTranslateGreedy | None = None,
    scored: bool = False,
    temperature: float | None = None,
    top_k: int = 0,
) -> Search:
    """Unless `scored`, a greedy search scores every output 0. The last two options are infill's alone."""
    if isinstance(model, Infiller):
        return InfillSearch(model, beam, temperature=temperature, top_k=top_k)
    return (
        _GreedySearch(engine or Greedy(model, subwords), scored)
        if beam == 1
        else _BeamSearch(model, subwords, beam)
    )


def _limit(generator_input: Sequence[int]) -> int:
    """fairseq's follows the batch's longest input; this one does not depend on the batch."""
    return MAX_LENGTH_RATIO * len(generator_input) + MAX_LENGTH_EXTRA


class _GreedySearch:
    def __init__(self, greedy: Greedy | CTranslateGreedy, scored: bool) -> None:
        self._greedy = partial(greedy, scored=scored)

    def __call__(self, sentences: Sequence[Sentence], targets: Sequence[int]) -> list[list[Hypothesis]]:
        inputs = list(map(Sentence.masked_tokens, sentences, targets))
        outputs: list[list[Hypothesis]] = [[] for _ in inputs]
        for batch in batches_by_length(list(map(len, inputs)), _TOKENS_PER_BATCH):
            rows = [inputs[index] for index in batch]
            for index, (tokens, scores) in zip(
                batch, self._greedy(rows, list(map(_limit, rows))), strict=True
            ):
                outputs[index].append(Hypothesis(tokens[:-1], sum(scores) / len(scores)))
        return outputs


class _BeamSearch:
    def __init__(self, generator: StyleGenerator, subwords: Subwords, beam: int) -> None:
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
        device = self._generator.device
        outputs: list[list[Hypothesis]] = [[] for _ in inputs]
        for batch in batches_by_length(
            [len(row) for row in inputs], _TOKENS_PER_BATCH // self._search.beam_size
        ):
            sample: dict[str, Any] = {"net_input": encoder_input([inputs[index] for index in batch])}
            sample = utils.apply_to_sample(lambda tensor: tensor.to(device), sample)
            for index, hypotheses in zip(batch, self._search(sample), strict=True):
                limit = _limit(inputs[index])
                outputs[index] = [
                    Hypothesis(each["tokens"][:-1].tolist()[:limit], float(each["score"]))
                    for each in hypotheses
                ]
        return outputs
