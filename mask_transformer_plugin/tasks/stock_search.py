"""Stand-ins that keep the meaning of fairseq's generator: a faster greedy search, and seeded samples."""

import zlib
from typing import Any

import torch
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator

from ..data.datasets import Batch, Transfers
from ..decoding.ctranslate import CTranslateGreedy
from ..decoding.greedy import Greedy
from ..text.subwords import EOS, PAD

Hypotheses = list[list[dict[str, Any]]]


def as_fairseq(tokens: list[int], score: float, by_token: list[float] | None = None) -> dict[str, Any]:
    """`tokens` have their end-of-sentence. Without `by_token`, they share the score equally."""
    return {
        "tokens": torch.tensor(tokens),
        "score": score,
        "positional_scores": torch.tensor(by_token or [score / len(tokens)] * len(tokens)),
        "attention": None,
        "alignment": None,
    }


def is_plain_greedy(search: SequenceGenerator, options: Any) -> bool:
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
    eos = EOS

    def __init__(self, stock: SequenceGenerator, greedy: Greedy | CTranslateGreedy) -> None:
        self._stock, self._greedy = stock, greedy

    def generate(self, models: Any, sample: Batch, **unused: Any) -> Hypotheses:
        stock, inputs = self._stock, sample["net_input"]["src_tokens"]
        limit = min(int(stock.max_len_a * inputs.size(1) + stock.max_len_b), stock.max_len - 1)
        rows = [[token for token in row if token != PAD] for row in inputs.tolist()]
        penalty = stock.len_penalty if stock.normalize_scores else 0
        return [
            [as_fairseq(tokens, sum(scores) / len(scores) ** penalty, scores)]
            for tokens, scores in self._greedy(rows, [max(1, limit)] * len(rows), scored=True)
        ]


class SeededBySentence:
    """Samples for one sentence at a time, from a seed that follows from it, so its batch cannot matter."""

    eos = EOS

    def __init__(self, generator: Any, seed: int) -> None:
        self._generator, self._seed = generator, seed

    def generate(self, models: Any, sample: Batch, **by_sentence: torch.Tensor | None) -> Hypotheses:
        hypotheses = []
        for index, padded in enumerate(sample["net_input"]["src_tokens"]):
            row = padded[padded.ne(PAD)]
            single: Batch = {
                "net_input": {"src_tokens": row[None], "src_lengths": row.new_tensor([len(row)])}
            }
            if "transfers" in sample:
                transfers = sample["transfers"]
                single["transfers"] = Transfers([transfers.sentences[index]], [transfers.targets[index]])
            own = {name: rows[index : index + 1] for name, rows in by_sentence.items() if rows is not None}
            torch.manual_seed(zlib.crc32(repr([self._seed, row[row.ne(EOS)].tolist()]).encode()))
            hypotheses += self._generator.generate(models, single, **own)
        return hypotheses
