"""A beam search in which the Mask Transformer writes only inside its masks, and the rest is forced."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..data.datasets import pad_tokens
from ..data.sentence import Sentence
from ..models.generator import DecoderState, StyleGenerator
from ..text.batching import batches_by_length
from ..text.subwords import EOS, MASK, Subwords
from .hypothesis import Hypothesis

_TOKENS_PER_BATCH = 2048
_LONGEST_FILL = 5  # subwords
_HOPELESS = 9.0  # nats below a sentence's best


class _Path(NamedTuple):
    score: float  # of the fills, and of the token that ends each
    owner: int  # the sentence, in its batch
    written: tuple[int, ...]
    ahead: tuple[int, ...]  # the rest of the masked sentence
    in_fill: int = 0  # tokens written for the mask at the head of `ahead`


class SpanSearch:
    def __init__(self, generator: StyleGenerator, subwords: Subwords, beam: int) -> None:
        self._generator, self._subwords, self._beam = generator, subwords, beam
        self._first_text_id = subwords.first_text_id + ord(" ")  # past the control characters

    @torch.no_grad()
    def __call__(self, sentences: Sequence[Sentence], targets: Sequence[int]) -> list[list[Hypothesis]]:
        inputs = [tuple(row) for row in map(Sentence.masked_tokens, sentences, targets)]
        distinct = list(dict.fromkeys(inputs))
        found: dict[tuple[int, ...], list[Hypothesis]] = {}
        for batch in batches_by_length(list(map(len, distinct)), _TOKENS_PER_BATCH):
            rows = [distinct[index] for index in batch]
            found.update(zip(rows, self._search(rows), strict=True))
        return [found[row] for row in inputs]

    def _search(self, rows: list[tuple[int, ...]]) -> list[list[Hypothesis]]:
        encoder, decoder = self._generator.encoder, self._generator.decoder
        device = decoder.embedding.weight.device
        source, state = encoder(pad_tokens(rows).to(device)), DecoderState()
        finished: list[list[Hypothesis]] = [[] for _ in rows]
        paths = [_Path(0.0, owner, (EOS,), row[1:]) for owner, row in enumerate(rows)]
        while paths:
            previous = torch.tensor([path.written[-1:] for path in paths], device=device)
            grown = defaultdict(list)
            for parent, path in self._grow(paths, decoder.features(previous, source, state)[:, 0]):
                if MASK in path.ahead:
                    grown[path.owner].append((parent, path))
                else:
                    finished[path.owner].append(Hypothesis([*path.written, *path.ahead][1:-1], path.score))
            alive = [pair for owner, pairs in grown.items() for pair in self._prune(pairs, finished[owner])]
            paths = [path for _, path in alive]
            parents = torch.tensor([parent for parent, _ in alive], dtype=torch.long, device=device)
            decoder.reorder_incremental_state(state, parents)
            source = source._replace(visible=source.visible[parents])  # its states are in the cache now
        return [sorted(found, key=lambda each: -each.score)[: self._beam] for found in finished]

    def _grow(self, paths: list[_Path], features: Tensor) -> Iterator[tuple[int, _Path]]:
        """Each path's continuations, with its index. features [paths, dim]."""
        free = [index for index, path in enumerate(paths) if path.ahead[0] == MASK]
        for index, path in enumerate(paths):
            if path.ahead[0] != MASK:
                yield index, _Path(path.score, path.owner, path.written + path.ahead[:1], path.ahead[1:])
        if not free:
            return
        scores = self._generator.decoder.embedding.logits(features[free]).float().log_softmax(dim=-1)
        closers = torch.tensor([paths[index].ahead[1:2] for index in free], device=scores.device)
        closing = scores.gather(1, closers)[:, 0].tolist()
        scores.scatter_(1, closers, -math.inf)[:, : self._first_text_id] = -math.inf
        # A fill may not grow out of the unmasked word before it.
        joining, joinable = self._subwords.word_parts
        rows = [
            row
            for row, index in enumerate(free)
            if not paths[index].in_fill and paths[index].written[-1] in joinable
        ]
        scores[torch.tensor(rows, dtype=torch.long).unsqueeze(1), joining] = -math.inf
        best = scores.topk(min(self._beam, scores.size(1)))
        for index, cost, values, tokens in zip(
            free, closing, best.values.tolist(), best.indices.tolist(), strict=True
        ):
            score, owner, written, ahead, in_fill = paths[index]
            yield index, _Path(score + cost, owner, written + ahead[1:2], ahead[2:])
            if in_fill < _LONGEST_FILL:
                for value, token in zip(values, tokens, strict=True):
                    yield index, _Path(score + value, owner, (*written, token), ahead, in_fill + 1)

    def _prune(self, pairs: list[tuple[int, _Path]], finished: list[Hypothesis]) -> list[tuple[int, _Path]]:
        """Scores only fall, so a path below a full beam of finished ones is lost."""
        done = sorted((each.score for each in finished), reverse=True)
        floor = max(done[0] - _HOPELESS if done else -math.inf, *done[self._beam - 1 : self._beam], -math.inf)
        return sorted((pair for pair in pairs if pair[1].score > floor), key=lambda pair: -pair[1].score)[
            : self._beam
        ]
