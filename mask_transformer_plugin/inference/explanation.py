"""Why each word was masked, and what a model has learnt: what `report` shows."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from tqdm import tqdm

from ..masking.masker import follows_dictionary
from ..search.constraints import UnmatchedEntries
from .api import StyleTransfer
from .explained import Explained, Overview, WordReason
from .pipeline import Rewritten
from .results import result_of

_TEXTS_AT_ONCE = 256


class Explainer:
    def __init__(self, model: str | os.PathLike[str], device: str | None = None) -> None:
        self._transfer = StyleTransfer.load(model, device=device)
        self._model = self._transfer._model
        self._analyser = self._model.rewriter.analyser

    @property
    def overview(self) -> Overview:
        styles = self._transfer.styles
        markers = {style: self._analyser.masker.dictionary.ranked(style) for style in styles}
        return Overview(styles, self._model.method, markers, self._model.history)

    def explain(self, texts: Sequence[str], to: str, **options: Any) -> list[Explained]:
        """The options are those of `StyleTransfer.transfer`."""
        explained = []
        with tqdm(total=len(texts), unit=" texts", delay=5, mininterval=2) as progress:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                explained += self._explain(texts[start : start + _TEXTS_AT_ONCE], to, options)
                progress.update(len(explained) - progress.n)
        unmatched = UnmatchedEntries(self._analyser, options)
        for text in texts:
            unmatched.see(text)
        unmatched.warn()
        return explained

    def _explain(self, texts: Sequence[str], to: str, options: dict[str, Any]) -> list[Explained]:
        documents = self._transfer._rewrite(texts, to, **options)
        requests = [each.request for _, sentences in documents for each in sentences]
        scores = iter(self._analyser.scorers.attribution.score(requests))
        return [
            Explained(
                result_of(document, own, self._transfer.styles, options.get("min_quality", 0.0)),
                [word for each in own for word in self._reasons(each, next(scores).attention)],
            )
            for document, own in documents
        ]

    def _reasons(self, rewritten: Rewritten, attention: Sequence[float]) -> Iterator[WordReason]:
        request, (best, *_) = rewritten
        masker = self._analyser.masker
        ratios = masker.dictionary.word_scores(request.keys, masker.styles[request.source])
        by_dictionary = follows_dictionary(ratios, masker.settings.masker)
        for index, word in enumerate(request.words):
            if index not in best.masks.words:
                cause = None
            elif index in request.required:
                cause = "user"
            elif ratios[index] and by_dictionary:
                cause = "dictionary"
            else:
                cause = "attention" if request.masks.flags[index] else "search"
            yield WordReason(word.start, word.end, attention[index], ratios[index], cause)
