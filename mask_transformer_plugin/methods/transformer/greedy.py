"""Greedy decoding with the outputs of fairseq's search at beam 1, for less work."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ...nn.batching import pad_tokens
from ...nn.top_tokens import top_tokens
from ...search.mask_filling import Hypothesis
from ...text.subwords import EOS, MASK, Subwords
from .generator import DecoderState, Encoded, StyleGenerator

_IDLE_SHARE = 0.2  # of a batch's rows may have ended before they leave it, since that copies every cache


class Greedy:
    def __init__(self, generator: StyleGenerator, subwords: Subwords) -> None:
        self._generator, self._first_printable = generator, subwords.first_printable_id

    @torch.inference_mode()
    def __call__(
        self, inputs: Sequence[Sequence[int]], limits: Sequence[int], *, scored: bool = False
    ) -> list[Hypothesis]:
        """Each output has at least one token before its end-of-sentence, and at most its limit.

        Unless `scored`, every score is 0.
        """
        source = self._generator.encoder(pad_tokens(inputs).to(self._generator.device))
        if len(inputs) == 1:
            return [self._with_drafts(source, inputs[0][1:], limits[0], scored)]
        return self._in_step(source, limits, scored)

    def _in_step(self, source: Encoded, limits: Sequence[int], scored: bool) -> list[Hypothesis]:
        decoder, state = self._generator.decoder, DecoderState()
        written: list[list[int]] = [[] for _ in limits]
        written_scores: list[list[float]] = [[] for _ in limits]
        owners = list(range(len(limits)))
        tokens = torch.full((len(limits), 1), EOS, device=source.states.device)
        for step in range(max(limits) + 1):
            places = [0 if step == 0 else -1 if step == limits[owner] else step for owner in owners]
            tokens, scores = self._choose(decoder.extend(tokens, source, state)[:, 0], places, scored)
            running = []
            for row, (owner, (token,), score) in enumerate(zip(owners, tokens.tolist(), scores, strict=True)):
                if not step or written[owner][-1] != EOS:
                    written[owner].append(token)
                    written_scores[owner].append(score)
                    if token != EOS:
                        running.append(row)
            if not running:
                break
            if len(running) <= (1 - _IDLE_SHARE) * len(owners):
                rows = torch.tensor(running, device=tokens.device)
                owners, tokens = [owners[row] for row in running], tokens[rows]
                source = decoder.keep_rows(source, state, rows)
        return list(map(_hypothesis, written, written_scores))

    def _with_drafts(self, source: Encoded, masked: Sequence[int], limit: int, scored: bool) -> Hypothesis:
        """An output is mostly its input, so one pass checks the input up to its next mask as a draft."""
        decoder, state = self._generator.decoder, DecoderState()
        written, written_scores, last, at = list[int](), list[float](), EOS, 0
        while True:
            draft = masked[at : next(i for i in range(at, len(masked)) if masked[i] in (MASK, EOS))]
            step = len(written)
            draft = draft[: limit - step]
            logits = decoder.extend(
                torch.tensor([[last, *draft]], device=source.states.device), source, state
            )
            places = [-1 if place == limit else place for place in range(step, step + len(draft) + 1)]
            chosen, scores = self._choose(logits[0], places, scored)
            tokens = chosen[:, 0].tolist()
            right = next((i for i, drafted in enumerate(draft) if drafted != tokens[i]), len(draft))
            written.extend(tokens[: right + 1])
            written_scores.extend(scores[: right + 1])
            last, at = tokens[right], at + right
            if last == EOS:
                return _hypothesis(written, written_scores)
            decoder.forget_after(state, len(written))
            if last in masked[at:]:  # the output has joined the input again
                at = masked.index(last, at) + 1
            elif masked[at] == MASK:  # a fill has begun, and most are one word
                at += 1

    def _choose(self, logits: Tensor, places: list[int], scored: bool) -> tuple[Tensor, list[float]]:
        """logits [rows, vocabulary] -> tokens [rows, 1]. A row may not end at place 0, and must at -1."""
        if scored:
            logits = logits.float().log_softmax(dim=-1)
        logits[:, :EOS] = logits[:, EOS + 1 : self._first_printable] = -math.inf
        if 0 in places:
            logits[[row for row, place in enumerate(places) if place == 0], EOS] = -math.inf
        if -1 in places:
            logits[[row for row, place in enumerate(places) if place == -1], EOS + 1 :] = -math.inf
        values, tokens = top_tokens(logits, 1)
        return tokens, values[:, 0].tolist() if scored else [0.0] * len(places)


def _hypothesis(tokens: list[int], scores: list[float]) -> Hypothesis:
    return Hypothesis(tokens[:-1], sum(scores) / len(scores), scores)
