"""Why each word was masked, and what a model has learnt: the facts that `report` shows."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .api import Result, StyleTransfer
from .masking.masker import follows_dictionary
from .models.config import INFILL, TRANSFORMER
from .models.infiller import Infiller
from .rewriting import Rewritten


class WordReason(NamedTuple):
    start: int
    end: int
    attention: float  # the classifier's, which sums to 1 over a sentence
    dictionary_score: float  # the frequency ratio; 0 for no marker
    masked_by: str | None  # dictionary, attention, search (guided decoding's own choice) or user


class Explained(NamedTuple):
    result: Result
    words: list[WordReason]


class Overview(NamedTuple):
    styles: list[str]
    method: str
    markers: dict[str, list[tuple[str, float]]]  # best first
    history: list[dict[str, float]]


class Explainer:
    def __init__(self, model: str | os.PathLike[str], device: str | None = None) -> None:
        self._transfer = StyleTransfer.load(model, device=device)
        self._model = self._transfer._model

    @property
    def overview(self) -> Overview:
        model, styles = self._model, self._transfer.styles
        markers = {style: model.preprocessor.masker.dictionary.ranked(style) for style in styles}
        method = INFILL if isinstance(model.generator, Infiller) else TRANSFORMER
        return Overview(styles, method, markers, model.history)

    def explain(self, texts: Iterable[str], to: str, **options: Any) -> list[Explained]:
        """The options are those of `StyleTransfer.transfer`."""
        transferred = self._transfer._transfer(texts, to, **options)
        rows = [each.request.keys for _, sentences in transferred for each in sentences]
        readings = iter(self._model.preprocessor.masker.classifier.read(rows))
        return [
            Explained(
                result, [word for each in own for word in self._reasons(each, next(readings).attention)]
            )
            for result, own in transferred
        ]

    def _reasons(self, rewritten: Rewritten, attention: list[float]) -> Iterator[WordReason]:
        (words, sentence, _), request, (best, *_) = rewritten
        masker = self._model.preprocessor.masker
        ratios = masker.dictionary.word_scores(request.keys, masker.styles[sentence.style])
        by_dictionary = follows_dictionary(ratios, masker.settings.masker)
        for index, word in enumerate(words):
            if index not in best.plan.words:
                cause = None
            elif index in request.required:
                cause = "user"
            elif ratios[index] and by_dictionary:
                cause = "dictionary"
            else:
                cause = "attention" if sentence.flags[index] else "search"
            yield WordReason(word.start, word.end, attention[index], ratios[index], cause)
