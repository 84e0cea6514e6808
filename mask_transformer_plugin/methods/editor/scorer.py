"""Scoring with the editor's own encoder, and the features by which its candidates are judged."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...nn.batching import attention_mask, map_by_length, pad_tokens
from ...scoring.memo import Memo
from ...scoring.protocols import MeaningScorer, Text, log_odds
from ...search.candidates import Candidate, Request
from ...search.reranking import Cases, Features, squashed, wording_features
from ...text.form import as_prose
from .dataset import changed, differences
from .network import EditorNetwork

_TOKENS_PER_BATCH = 512


class Encoded(NamedTuple):
    """What the encoder makes of one text."""

    tokens: list[int]
    states: Tensor  # [framed tokens, dim]
    styles: list[float]  # log-probabilities
    edits: np.ndarray  # [tokens + 1, styles], the logit that a token must change; the last is for the end

    def must_change(self, style: int) -> np.ndarray:
        return (1 + np.tanh(self.edits[:, style] / 2)) / 2  # the logistic function, without overflow


class EncoderScorer:
    """A `StyleScorer`. Being pretrained, it needs far less text than the ranker does."""

    def __init__(self, network: EditorNetwork) -> None:
        self._network = network
        self.memo = Memo[tuple[int, ...], Encoded]()

    def score(self, texts: Sequence[Text]) -> list[Encoded]:
        tokens = self._network.tokens
        return self.read([tokens.encode(as_prose(text.text))[: tokens.longest] for text in texts])

    @torch.inference_mode()
    def read(self, rows: Sequence[Sequence[int]]) -> list[Encoded]:
        read = partial(map_by_length, self._read_batch, max_tokens=_TOKENS_PER_BATCH)
        return self.memo.answers(list(map(tuple, rows)), read)

    def _read_batch(self, rows: list[tuple[int, ...]]) -> Iterator[Encoded]:
        network, first = self._network, len(self._network.tokens.opening)
        framed = list(map(network.tokens.framed, rows))
        padded, present = pad_tokens(framed, network.tokens.padding), attention_mask(framed)
        states, styles, edits = network.read(padded.to(network.device), present.to(network.device))
        chances, logits = styles.float().log_softmax(dim=-1).tolist(), edits.float().cpu().numpy()
        for at, row in enumerate(rows):
            own = logits[at, first : first + len(row) + 1]
            yield Encoded(list(row), states[at, : len(framed[at])], chances[at], own)


def editor_features(cases: Cases, encoder: EncoderScorer, meaning: MeaningScorer) -> list[Features]:
    found = wording_features(cases, meaning)
    sources, outputs = encoder.score([old for old, _ in cases]), encoder.score([new for _, new in cases])
    return [
        features | _network_features(*case, source, output)
        for features, case, source, output in zip(found, cases, sources, outputs, strict=True)
    ]


def _network_features(request: Request, candidate: Candidate, source: Encoded, output: Encoded) -> Features:
    target, edits = request.target, differences(source.tokens, output.tokens)
    wanted = source.must_change(target)
    done = np.array(changed(len(source.tokens), [edit[:2] for edit in edits]))
    before, after = (each.states.float().mean(dim=0) for each in (source, output))
    raw = {
        "encoder_log_odds": log_odds(output.styles, target),
        "worst_token": output.edits[:, target].max(),
        "edits_left": output.must_change(target).sum(),
        "log_probability": candidate.score,
        "source_log_odds": log_odds(source.styles, target),
        "source_worst_token": source.edits[:, target].max(),
        "edits_wanted": wanted.sum(),
        "edits_skipped": wanted @ (1 - done),
        "edits_needless": (1 - wanted) @ done,
        "shrinkage": max(0, len(source.tokens) - len(output.tokens)),
        "state_distance": 20 * (1 - functional.cosine_similarity(before, after, dim=0)),
    }
    return {name: squashed(float(value)) for name, value in raw.items()}
