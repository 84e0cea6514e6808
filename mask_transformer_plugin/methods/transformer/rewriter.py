"""Mask Transformer's searches: greedy, fairseq's own beam search, and one within the masks."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from fairseq import utils
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator

from ...data.datasets import Batch, encoder_input
from ...data.preprocessor import Preprocessor
from ...data.sentence import Sentence
from ...data.vocabulary import FairseqHypotheses, fairseq_dictionary, fairseq_hypothesis
from ...errors import InputError
from ...nn.batching import map_by_length
from ...search.candidates import Candidate, Request
from ...search.mask_filling import Hypothesis, MaskFillingRewriter, TokenSearch
from ...search.options import CTRANSLATE, INT8, TORCH, SearchOptions
from ...text.subwords import BOS, EOS, MASK, PAD, Subwords
from .ctranslate import CTranslateGreedy
from .generator import StyleGenerator
from .greedy import Greedy
from .span_search import SpanSearch

# An output is cut off at this multiple of its input's length, plus this many tokens.
MAX_LENGTH_RATIO, MAX_LENGTH_EXTRA = 2, 10
_TOKENS_PER_BATCH = 4096
_ENGINE_LIMIT = "the ctranslate2 engine is for greedy decoding alone: plain, with a beam and nbest of 1"


class TransformerRewriter(MaskFillingRewriter):
    def __init__(self, network: StyleGenerator, preprocessor: Preprocessor, engine: str = TORCH) -> None:
        if engine == INT8:
            raise InputError(f"the {engine} engine runs only the editor")
        super().__init__(preprocessor)
        self.network, self._subwords, self._greedy_only = network, preprocessor.subwords, engine == CTRANSLATE
        self._greedy = (CTranslateGreedy if self._greedy_only else Greedy)(network, self._subwords)

    def __call__(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        if options.sampling:
            raise InputError(
                "--sampling needs the Mask Transformer's plain decoding, "
                "without --strength, --marked or a word file"
            )
        if self._greedy_only and (options.guided or max(options.width, options.nbest) > 1):
            raise InputError(_ENGINE_LIMIT)
        return super().__call__(requests, options)

    def plain_search(self, options: SearchOptions) -> TokenSearch:
        beam = max(options.width, options.nbest)
        if beam == 1:
            return partial(_in_batches, partial(self._search_greedily, options.needs_scores), beam)
        stock = SequenceGenerator(
            [self.network],
            fairseq_dictionary(self._subwords),
            beam_size=beam,
            max_len_a=MAX_LENGTH_RATIO,
            max_len_b=MAX_LENGTH_EXTRA,
        )
        return partial(_in_batches, partial(self._search_beam, keep_to_text(stock, self._subwords)), beam)

    def fill_search(self, fills: int) -> TokenSearch:
        return SpanSearch(self.network, self._subwords, fills)

    def fairseq_generator(self, options: Any, build_stock: Callable[[], Any]) -> Any:
        if isinstance(stock := build_stock(), SequenceGenerator):
            keep_to_text(stock, self._subwords)
            if _is_plain_greedy(stock, options):
                return GreedyGenerator(stock, self._greedy)
        if self._greedy_only:
            raise InputError(_ENGINE_LIMIT)
        return stock

    def _search_greedily(self, scored: bool, inputs: list[list[int]]) -> list[list[Hypothesis]]:
        return [[best] for best in self._greedy(inputs, list(map(_limit, inputs)), scored=scored)]

    def _search_beam(self, stock: SequenceGenerator, inputs: list[list[int]]) -> list[list[Hypothesis]]:
        sample = {"net_input": encoder_input(inputs)}
        found = stock(utils.apply_to_sample(lambda tensor: tensor.to(self.network.device), sample))
        return [
            [Hypothesis(each["tokens"][:-1].tolist()[: _limit(row)], float(each["score"])) for each in own]
            for row, own in zip(inputs, found, strict=True)
        ]


def _in_batches(
    search: Callable[[list[list[int]]], list[list[Hypothesis]]],
    beam: int,
    sentences: Sequence[Sentence],
    targets: Sequence[int],
) -> list[list[Hypothesis]]:
    inputs = list(map(Sentence.masked_tokens, sentences, targets))
    return map_by_length(search, inputs, _TOKENS_PER_BATCH // beam)


def _limit(generator_input: Sequence[int]) -> int:
    """fairseq's follows the batch's longest input; this one does not depend on the batch."""
    return MAX_LENGTH_RATIO * len(generator_input) + MAX_LENGTH_EXTRA


def keep_to_text(search: SequenceGenerator, subwords: Subwords) -> SequenceGenerator:
    """Forbid control tokens, control characters and the unknown word, which sampling could draw."""
    search.token_indices_to_suppress = torch.tensor([BOS, *range(MASK, subwords.first_printable_id)])
    search.unk_penalty = math.inf
    return search


def _is_plain_greedy(search: SequenceGenerator, options: Any) -> bool:
    """Whether no option asks for more than `GreedyGenerator` does."""
    return (
        type(search) is SequenceGenerator
        and type(search.search) is BeamSearch
        and search.beam_size == search.model.models_size == search.min_len == search.temperature == 1
        and search.repeat_ngram_blocker is search.lm_model is None
        and not options.prefix_size
        and not options.retain_dropout
    )


class GreedyGenerator:
    """Stands in for fairseq's generator, which does beam search's bookkeeping even with a beam of 1."""

    eos = EOS

    def __init__(self, stock: SequenceGenerator, greedy: Greedy | CTranslateGreedy) -> None:
        self._stock, self._greedy = stock, greedy

    def generate(self, models: Any, sample: Batch, **unused: Any) -> FairseqHypotheses:
        stock, inputs = self._stock, sample["net_input"]["src_tokens"]
        limit = min(int(stock.max_len_a * inputs.size(1) + stock.max_len_b), stock.max_len - 1)
        rows = [[token for token in row if token != PAD] for row in inputs.tolist()]
        penalty = stock.len_penalty if stock.normalize_scores else 0
        return [
            [fairseq_hypothesis(tokens, sum(scores) / len(scores) ** penalty, scores)]
            for tokens, _, scores in self._greedy(rows, [max(1, limit)] * len(rows), scored=True)
        ]
