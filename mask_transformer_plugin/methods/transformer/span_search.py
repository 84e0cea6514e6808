"""A beam search in which the Mask Transformer writes only inside its masks, and the rest is forced.

A sentence's paths share one row of the decoder's cache, in which each sees its own steps alone. So the
source and the words before the first mask are read once, and no cache is copied when paths branch.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...data.sentence import Sentence
from ...nn.batching import map_by_length, pad_tokens
from ...nn.top_tokens import top_tokens
from ...search.mask_filling import Hypothesis
from ...text.subwords import EOS, MASK, Subwords
from .generator import DecoderState, StyleGenerator

_TOKENS_PER_BATCH = 4096
_LONGEST_FILL = 5  # subwords
_NEVER = -1e9  # added, which is much faster than masking
_HOPELESS = 6.0  # nats below a sentence's best


class _Paths(NamedTuple):
    scores: Tensor  # [sentences, paths], of the fills and of the token that ends each; -inf for no path
    ahead: Tensor  # [sentences, paths], the place in the masked sentence that comes next
    in_fill: Tensor  # [sentences, paths], tokens written for the mask at that place
    written: Tensor  # [sentences, paths, steps], from the token before the first mask
    visible: Tensor  # [sentences, paths, cached steps]


class SpanSearch:
    def __init__(self, generator: StyleGenerator, subwords: Subwords, beam: int) -> None:
        self._generator, self._subwords, self._beam = generator, subwords, beam

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[Sentence], targets: Sequence[int]) -> list[list[Hypothesis]]:
        inputs = [tuple(row) for row in map(Sentence.masked_tokens, sentences, targets)]
        found = {row: [Hypothesis(list(row[1:-1]), 0.0)] for row in inputs}
        masked = [row for row in found if MASK in row]
        found.update(zip(masked, map_by_length(self._search, masked, _TOKENS_PER_BATCH), strict=True))
        return [found[row] for row in inputs]

    def _search(self, rows: list[tuple[int, ...]]) -> list[list[Hypothesis]]:
        decoder, device, state = self._generator.decoder, self._generator.device, DecoderState()
        inputs = pad_tokens(rows).to(device)
        source = self._generator.encoder(inputs)
        firsts = [row.index(MASK) for row in rows]
        # [sentences, 1]: each one's index, and the places of its first and its last mask
        owners = torch.arange(len(rows), device=device).unsqueeze(1)
        first = torch.tensor(firsts, device=device).unsqueeze(1)
        last = torch.tensor([len(row) - 1 - row[::-1].index(MASK) for row in rows], device=device).unsqueeze(
            1
        )

        start = inputs[:, : max(firsts)].clone()
        start[:, 0] = EOS  # in the style's place
        features = decoder.features(start, source, state)[owners, first - 1]
        paths = _Paths(
            torch.zeros(len(rows), 1, device=device),
            first,
            torch.zeros_like(first),
            start[owners, first - 1].unsqueeze(2),
            (torch.arange(max(firsts), device=device) < first).unsqueeze(1),
        )
        finished: list[list[Hypothesis]] = [[] for _ in rows]
        best = torch.full((len(rows), self._beam), -math.inf, device=device)  # the scores of those
        while True:
            scores, tokens = self._continuations(paths, features, inputs)
            # Closing the last mask ends a path. Scores only fall, so one below a full beam of those is lost.
            closing = scores[:, :, 0].masked_fill(paths.ahead != last, -math.inf)
            scores[:, :, 0].masked_fill_(paths.ahead == last, -math.inf)
            ended = (closing > best[:, -1:]).nonzero(as_tuple=True)
            for owner, written, score in zip(
                owners[ended[0], 0].tolist(),
                paths.written[ended][:, 1:].tolist(),
                closing[ended].tolist(),
                strict=True,
            ):
                row = rows[owner]
                rest = row[len(row) - row[::-1].index(MASK) : -1]
                finished[owner].append(Hypothesis([*row[1 : firsts[owner]], *written, *rest], score))
            best = torch.cat([best, closing], dim=1).topk(self._beam).values
            floor = torch.maximum(best[:, :1] - _HOPELESS, best[:, -1:]).unsqueeze(2)
            paths = self._best_paths(paths, scores.masked_fill(scores <= floor, -math.inf), tokens, inputs)

            alive = paths.scores[:, 0].isfinite().nonzero()[:, 0]
            if not len(alive):
                return [sorted(found, key=lambda each: -each.score)[: self._beam] for found in finished]
            if len(alive) < len(owners):
                paths = _Paths(*(part[alive] for part in paths))
                inputs, owners, first, last, best = (
                    each[alive] for each in (inputs, owners, first, last, best)
                )
                source = decoder.keep_rows(source, state, alive)
            positions = first + paths.written.size(2) - 2
            features = decoder.branches(paths.written[:, :, -1], positions, paths.visible, source, state)

    def _continuations(self, paths: _Paths, features: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Scores and tokens [sentences, paths, 1 + beam]. The first follows the input, and the rest fill."""
        coming = inputs.gather(1, paths.ahead)
        following = inputs.gather(1, paths.ahead + coming.eq(MASK))
        tokens = following.unsqueeze(2).repeat(1, 1, 1 + self._beam)
        costs = torch.full(tokens.shape, -math.inf, device=tokens.device)
        costs[:, :, 0] = 0
        free = (coming.eq(MASK) & paths.scores.isfinite()).nonzero(as_tuple=True)
        if len(free[0]):
            scores = self._generator.decoder.embedding.logits(features[free]).float().log_softmax(dim=-1)
            closers, in_fill = following[free].unsqueeze(1), paths.in_fill[free]
            closing = scores.gather(1, closers)
            scores.scatter_(1, closers, -math.inf)[:, : self._subwords.first_printable_id] = -math.inf
            # A fill may not grow out of the unmasked word before it.
            joining, joinable = (
                torch.from_numpy(part).to(scores.device) for part in self._subwords.word_parts
            )
            opening = in_fill.eq(0) & joinable[paths.written[:, :, -1][free]]
            if opening.any():
                scores.addcmul_(opening.unsqueeze(1).float(), joining.float(), value=_NEVER)
            values, chosen = top_tokens(scores, self._beam)
            values.masked_fill_(in_fill.ge(_LONGEST_FILL).unsqueeze(1), -math.inf)
            costs[free], tokens[free] = torch.cat([closing, values], 1), torch.cat([closers, chosen], 1)
        return paths.scores.unsqueeze(2) + costs, tokens

    def _best_paths(self, paths: _Paths, scores: Tensor, tokens: Tensor, inputs: Tensor) -> _Paths:
        best, places = scores.flatten(1).topk(self._beam)
        width = max(1, int(best.isfinite().sum(dim=1).max()))
        best, places = best[:, :width], places[:, :width]
        sentences = torch.arange(len(best), device=best.device).unsqueeze(1)
        parents = _Paths(*(part[sentences, places // scores.size(2)] for part in paths))
        follows = places.remainder(scores.size(2)).eq(0) & best.isfinite()
        own_step = torch.eye(width, dtype=torch.bool, device=best.device).expand(len(best), -1, -1)
        return _Paths(
            best,
            parents.ahead + follows * (1 + inputs.gather(1, parents.ahead).eq(MASK)),
            (parents.in_fill + 1) * ~follows,
            torch.cat([parents.written, tokens.flatten(1).gather(1, places).unsqueeze(2)], dim=2),
            torch.cat([parents.visible, own_step], dim=2),
        )
