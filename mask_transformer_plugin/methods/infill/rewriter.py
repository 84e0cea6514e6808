"""The infill method's search: a beam search over the words for a sentence's masks."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...data.preprocessor import Preprocessor
from ...data.sentence import Sentence
from ...errors import InputError
from ...nn.batching import map_by_length
from ...search.mask_filling import Hypothesis, MaskFillingRewriter
from ...search.options import AUTO, TORCH, SearchOptions
from .infiller import Infiller
from .lexicon import NO_ID, NOTHING

_PIECES_PER_BATCH = 1024
_SENTENCES_AT_ONCE = 256  # bounds the memory for their masks' scores


class _Partial(NamedTuple):
    sentence: Sentence  # in the target style; its flags are the masks that are still open
    score: float
    ahead: Tensor | None = None  # [open masks, words], if they are known from an earlier pass
    used: frozenset[int] = frozenset()


class InfillSearch:
    """Masks are filled from left to right. `one-by-one` shows the encoder each word before the next."""

    def __init__(
        self,
        model: Infiller,
        beam: int = 1,
        *,
        temperature: float | None = None,
        top_k: int = 0,
        together: bool = False,
    ) -> None:
        """With `temperature`, it draws `beam` samples, each word from the best `top_k` if that is given."""
        self._model, self._lexicon = model, model.lexicon
        self._beam, self._temperature, self._top_k = beam, temperature, top_k
        self._together = together or model.config.fill_order == "together"

    @torch.no_grad()
    def __call__(self, sentences: Sequence[Sentence], targets: Sequence[int]) -> list[list[Hypothesis]]:
        starts = [each._replace(style=target) for each, target in zip(sentences, targets, strict=True)]
        return [
            [Hypothesis(partial.sentence.tokens()[:-1], partial.score) for partial in beam]
            for first in range(0, len(starts), _SENTENCES_AT_ONCE)
            for beam in self._search(starts[first : first + _SENTENCES_AT_ONCE])
        ]

    def _search(self, sentences: Sequence[Sentence]) -> list[list[_Partial]]:
        beams = [[_Partial(sentence, 0.0)] for sentence in sentences]
        while unfinished := [index for index, beam in enumerate(beams) if any(beam[0].sentence.flags)]:
            scored = iter(self._with_scores([partial for index in unfinished for partial in beams[index]]))
            for index in unfinished:
                width = self._beam if self._temperature is None or len(beams[index]) == 1 else 1
                grown = [each for _ in beams[index] for each in self._grow(next(scored), width)]
                beams[index] = sorted(grown, key=lambda partial: -partial.score)[: self._beam]
        return beams

    def _with_scores(self, partials: list[_Partial]) -> list[_Partial]:
        waiting = [partial.sentence for partial in partials if partial.ahead is None]
        lengths = [len(self._lexicon.masked_pieces(sentence)) for sentence in waiting]
        found = iter(map_by_length(self._word_scores, waiting, _PIECES_PER_BATCH, lengths=lengths))
        return [each._replace(ahead=next(found)) if each.ahead is None else each for each in partials]

    def _word_scores(self, sentences: list[Sentence]) -> Iterator[Tensor]:
        """Each sentence's log-probabilities, [open masks, words]."""
        model, inputs = self._model, self._lexicon.encoder_input(sentences)
        logits, _ = model(**{name: tensor.to(model.word_bias.device) for name, tensor in inputs.items()})
        by_sentence = logits.split([sum(each.flags) for each in sentences])
        for sentence, rows in zip(sentences, by_sentence, strict=True):
            rows = rows.float() - model.config.variety * model.commonness[sentence.style]
            rows[:, NO_ID] = -math.inf
            yield rows.log_softmax(dim=-1).cpu()

    def _grow(self, partial: _Partial, width: int) -> Iterator[_Partial]:
        """Ways to fill the first open mask. No word fills two masks, or repeats its neighbour."""
        sentence, ahead = partial.sentence, partial.ahead
        assert ahead is not None
        at = list(sentence.flags).index(True)
        before = [word for word in sentence.words[:at] if word][-1:]
        after = [] if any(sentence.flags[at + 1 : at + 2]) else sentence.words[at + 1 : at + 2]
        banned = {*partial.used, *map(self._lexicon.word_id, [*before, *after])} - {NOTHING}
        if not before and not any(sentence.words[at + 1 :]):  # the sentence would vanish
            banned.add(NOTHING)
        scores = ahead[0].index_fill(0, torch.tensor(sorted(banned), dtype=torch.long), -math.inf)
        for word_id in self._choose(scores if scores.isfinite().any() else ahead[0], width):
            filled = sentence._replace(
                words=self._lexicon.fill(sentence.words, at, word_id),
                flags=[*sentence.flags[:at], False, *sentence.flags[at + 1 :]],
            )
            score = partial.score + float(ahead[0, word_id])
            yield _Partial(filled, score, ahead[1:] if self._together else None, partial.used | {word_id})

    def _choose(self, scores: Tensor, count: int) -> list[int]:
        possible = int(scores.isfinite().sum())
        if self._temperature is None:
            return scores.topk(min(count, possible)).indices.tolist()
        best = scores.topk(min(self._top_k, possible) if self._top_k > 0 else possible)
        drawn = torch.multinomial((best.values / self._temperature).softmax(dim=0), count, replacement=True)
        return best.indices[drawn].tolist()


class InfillRewriter(MaskFillingRewriter):
    def __init__(self, network: Infiller, preprocessor: Preprocessor, engine: str = TORCH) -> None:
        if engine not in (AUTO, TORCH):
            raise InputError(f"the {engine} engine does not run the infill method")
        super().__init__(preprocessor)
        self.network = network

    def plain_search(self, options: SearchOptions) -> InfillSearch:
        temperature, top_k = options.sampling or (None, 0)
        return InfillSearch(
            self.network, max(options.width, options.nbest), temperature=temperature, top_k=top_k
        )

    def fill_search(self, fills: int) -> InfillSearch:
        return InfillSearch(self.network, 2 * fills, together=True)  # one pass, however many fills
