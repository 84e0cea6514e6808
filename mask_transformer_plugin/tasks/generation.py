"""What stands in for fairseq's sequence generator in fairseq-generate and fairseq-interactive."""

import logging
import math
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..data.datasets import Batch, Transfers
from ..data.preprocessor import Preprocessor
from ..data.vocabulary import FairseqHypotheses, fairseq_hypothesis
from ..files.input_file import read_lines
from ..inference.pipeline import Pipeline
from ..search.candidates import Candidate, Request
from ..search.constraints import Constraints
from ..search.mask_filling import masked_sentence
from ..search.mask_sets import plain_mask_set
from ..search.options import DEFAULT_STRENGTH, Sampling, SearchOptions
from ..search.rewriter import Rewriter
from ..search.status import FLAGGED_BELOW
from ..text.subwords import EOS, PAD
from .config import MaskedStyleTransferConfig

logger = logging.getLogger(__name__)


class Generation:
    """Turns fairseq's options and batches into the pipeline's requests, and its candidates into fairseq's."""

    eos = EOS
    _pipeline: Pipeline

    def __init__(self, cfg: MaskedStyleTransferConfig, preprocessor: Preprocessor) -> None:
        self._cfg, self._preprocessor = cfg, preprocessor
        keep, add, ban = map(_read_list, (cfg.keep_file, cfg.add_file, cfg.ban_file))
        self._options = SearchOptions(cfg.decoding, cfg.strength, needs_scores=True)
        self._constraints = Constraints(preprocessor, keep=keep, add=add, ban=ban, marked=cfg.marked)
        self._typed: dict[tuple[int, ...], tuple[str, Request]] = {}
        self._is_stock = False

    def build(self, rewriter: Rewriter, options: Any, build_stock: Callable[[], Any]) -> Any:
        """A generator for fairseq's `options`: its own, with all its features, if the method can use it."""
        self._pipeline = Pipeline(rewriter, self._options, self._constraints)
        is_plain = (
            not (self._options.guided or self._constraints) and self._options.strength == DEFAULT_STRENGTH
        )
        generator = rewriter.fairseq_generator(options, build_stock) if is_plain else None
        self._is_stock = generator is not None
        if generator is None:
            sampling = Sampling(options.temperature, options.sampling_topk) if options.sampling else None
            search = replace(self._options, beam=options.beam, nbest=options.nbest, sampling=sampling)
            generator, self._pipeline = self, replace(self._pipeline, options=search)
            self._pipeline.rewrite([])  # the method refuses what it cannot follow, before any input is read
        is_sampled = options.sampling and not options.score_reference
        return SeededBySentence(generator, self._cfg.seed) if is_sampled else generator

    def read_typed(self, lines: Sequence[str]) -> list[list[int]]:
        """Each line's masked tokens. Only they reach `generate`, so they are its request's key."""
        preprocessor, rows = self._preprocessor, []
        source, target = map(preprocessor.style_index, (self._cfg.source_style, self._cfg.target_style))
        self._typed = {}
        # fairseq's own search cannot leave a sentence alone.
        documents = self._pipeline.requests(lines, source, target, longest=None, screened=not self._is_stock)
        for line, (_, (request,)) in zip(lines, documents, strict=True):
            masks = plain_mask_set(request, self._options.strength)
            row = masked_sentence(request, masks, preprocessor.subwords).masked_tokens(request.target)
            while not self._is_stock and self._typed.setdefault(tuple(row), (line, request))[0] != line:
                row.append(EOS)  # which is never printed
            rows.append(row)
        return rows

    def generate(self, models: Any, sample: Batch, **unused: Any) -> FairseqHypotheses:
        if "transfers" in sample:
            stored = stored_requests(sample["transfers"], self._preprocessor)
            requests = list(map(self._pipeline.constrain, stored))
        else:
            rows = sample["net_input"]["src_tokens"]
            requests = [self._typed[tuple(row[row.ne(PAD)].tolist())][1] for row in rows]
        rewritten = self._pipeline.rewrite(requests, spliced=False)
        for request, (best, *_) in rewritten if self._options.guided else ():
            if request.keys and (best.confidence or 0) < FLAGGED_BELOW:
                logger.warning("not transferred: %s", request.text)
        return [list(map(self._hypothesis, candidates)) for _, candidates in rewritten]

    def _hypothesis(self, candidate: Candidate) -> dict[str, Any]:
        tokens = self._preprocessor.subwords.encode_text(candidate.text)
        confidence = max(candidate.confidence or 0, sys.float_info.min)
        return fairseq_hypothesis(tokens, math.log(confidence) if self._options.guided else candidate.score)


def stored_requests(transfers: Transfers, preprocessor: Preprocessor) -> list[Request]:
    pairs = zip(transfers.sentences, transfers.targets, strict=True)
    return [Request.from_stored(sentence, target, preprocessor.subwords) for sentence, target in pairs]


def _read_list(path: str | None) -> list[str]:
    return [line.strip() for line in read_lines(Path(path)) if line.strip()] if path else []


class SeededBySentence:
    """Samples for one sentence at a time, from a seed that follows from it, so its batch cannot matter."""

    eos = EOS

    def __init__(self, generator: Any, seed: int) -> None:
        self._generator, self._seed = generator, seed

    def generate(self, models: Any, sample: Batch, **by_sentence: torch.Tensor | None) -> FairseqHypotheses:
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
