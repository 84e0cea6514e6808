"""Scoring with the editor's own encoder, and choosing among its candidates."""

import json
import math
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import torch

from ...nn.batching import attention_mask, map_by_length, pad_tokens
from ...scoring.protocols import Scorers, Text, log_odds
from ...search.candidates import Candidate, Request
from ...search.options import SearchOptions
from ...search.reranking import AcceptanceWeights, Features, corpus_features, log_acceptance, squashed
from ...text.form import as_prose
from .network import Editor

WEIGHTS_FILE = "acceptance.json"
_TOKENS_PER_BATCH = 1024


@cache
def fitted_weights(purpose: str) -> AcceptanceWeights:
    """For "mining" or "reranking". scripts/fit_reranker.py writes them."""
    return json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_text(encoding="utf-8"))[purpose]


class EncoderScores(NamedTuple):
    styles: list[float]  # log-probabilities
    worst_token: list[float]  # for each style, the highest logit that a token must change to reach it
    edits_left: list[float]  # for each style, the expected number of tokens that must


class EncoderScorer:
    """A `StyleScorer`. Being pretrained, it needs far less text than the ranker does."""

    def __init__(self, network: Editor) -> None:
        self._network = network

    @torch.inference_mode()
    def score(self, texts: Sequence[Text]) -> list[EncoderScores]:
        tokens = self._network.tokens
        rows = [tokens.framed(tokens.encode(as_prose(text.text))[: tokens.longest]) for text in texts]
        return map_by_length(self._score_batch, rows, _TOKENS_PER_BATCH)

    def _score_batch(self, rows: list[list[int]]) -> Iterator[EncoderScores]:
        network = self._network
        present = attention_mask(rows).to(network.device)
        _, styles, edits = network.read(pad_tokens(rows, network.tokens.padding).to(network.device), present)
        edits = edits.float().masked_fill(present.eq(0).unsqueeze(2), -math.inf)[
            :, len(network.tokens.opening) :
        ]
        parts = (styles.float().log_softmax(dim=-1), edits.amax(dim=1), edits.sigmoid().sum(dim=1))
        return map(EncoderScores, *(part.tolist() for part in parts))


class AcceptanceReranker:
    """Orders candidates by the estimated chance that a reader accepts them."""

    def __init__(self, encoder: EncoderScorer, corpus: Scorers, weights: AcceptanceWeights) -> None:
        self._encoder, self._corpus, self._weights = encoder, corpus, weights

    def candidates_wanted(self, options: SearchOptions) -> int:
        return options.width

    def features(self, cases: Sequence[tuple[Request, Candidate]]) -> list[Features]:
        found = corpus_features(cases, self._corpus)
        scores = self._encoder.score([candidate for _, candidate in cases])
        for features, (request, candidate), (styles, worst, left) in zip(found, cases, scores, strict=True):
            features |= {
                "confidence": math.exp(styles[request.target]),
                "encoder_log_odds": squashed(log_odds(styles, request.target)),
                "worst_token": squashed(worst[request.target]),
                "edits_left": squashed(left[request.target]),
                "log_probability": squashed(candidate.score),
            }
        return found

    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]], options: SearchOptions
    ) -> list[list[Candidate]]:
        cases = [(request, each) for request, own in zip(requests, candidates, strict=True) for each in own]
        style_weight = 4 ** (2 * options.strength - 1)  # a quarter at strength 0, and four at 1
        scored = (
            candidate._replace(
                score=log_acceptance(features, self._weights, style_weight), confidence=features["confidence"]
            )
            for (_, candidate), features in zip(cases, self.features(cases), strict=True)
        )
        return [sorted([next(scored) for _ in own], key=lambda each: -each.score) for own in candidates]
