"""The Python interface."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch

from ..corpus.corpus import style_index
from ..editing.edits import Edit, apply_edits, mask_edits
from ..nn.devices import default_device, usable_device
from ..search.constraints import Constraints
from ..search.options import DEFAULT_STRENGTH, GUIDED, TORCH, SearchOptions
from .model_folder import Model, find_model, load_model
from .pipeline import FLAGGED_BELOW, Pipeline, Rewritten, read_sentences


@dataclass(frozen=True)
class Result:
    """What became of one text. The fields are those of `--json`."""

    source: str
    masked: str  # the source with `<mask>` where it was written again
    text: str  # the source with `edits` applied
    edits: list[Edit]  # in order, and not overlapping
    confidence: float  # the chance of being in the style, for its least sure sentence; 0 without words
    flagged: bool = False  # it has a sentence that could not be transferred
    alternatives: list["Result"] = field(default_factory=list)  # the next best, with `nbest`


class StyleTransfer:
    """A trained model. Get one from `StyleTransfer.load`."""

    def __init__(self, model: Model) -> None:
        self._model, self._analyser = model, model.rewriter.analyser

    @classmethod
    def load(
        cls, model: str | os.PathLike[str], *, device: str | torch.device | None = None, engine: str = TORCH
    ) -> "StyleTransfer":
        """Open a model folder, or the shipped "yelp", on `device`: by default a CUDA GPU if there is one.

        The `engine` "ctranslate2" does greedy plain decoding alone, faster and in int8.
        """
        device = default_device() if device is None else usable_device(device)
        return cls(load_model(find_model(model), device, engine))

    @property
    def styles(self) -> list[str]:
        return list(self._analyser.styles)

    def transfer(
        self,
        texts: Iterable[str],
        to: str,
        *,
        source_style: str | None = None,
        decoding: str = GUIDED,
        strength: float = DEFAULT_STRENGTH,
        keep: Iterable[str] = (),
        add: Iterable[str] = (),
        ban: Iterable[str] = (),
        marked: bool = False,
        nbest: int = 1,
        beam: int | None = None,
    ) -> list[Result]:
        """Rewrite each text in the style `to`.

        Without `source_style` each sentence's is predicted, and one already in `to` is left alone.
        A higher `strength`, from 0 to 1, changes the style more surely and keeps less.
        Words, phrases and /patterns/ in `keep` survive, and those in `add` are always masked. Those in
        `ban` are no markers, and are never written. With `marked`, a text that has [[double brackets]] is
        masked there alone. `beam` is the search's width: by default 1 for plain decoding and 5 for guided.
        """
        documents = self._rewrite(
            texts,
            to,
            source_style=source_style,
            marked=marked,
            nbest=nbest,
            decoding=decoding,
            strength=strength,
            beam=beam,
            keep=keep,
            add=add,
            ban=ban,
        )
        return [result_of(*document) for document in documents]

    def mask(self, texts: Iterable[str], *, source_style: str | None = None) -> list[Result]:
        """Only mask. `text` is then the masked text, and `confidence` is for the text's own style."""
        sources, results = _as_list(texts), []
        style, longest = self._analyser.style_index(source_style), self._model.longest_sentence
        sentences = read_sentences(self._analyser, sources, style, longest=longest, scored=True)
        for source, own in zip(sources, sentences, strict=True):
            edits = [edit for each in own for edit in mask_edits(source, each.words, each.masks.flags)]
            confidences = [each.scores.confidence(each.source) for each in own if each.scores]
            masked = apply_edits(source, edits)
            results.append(Result(source, masked, masked, edits, round(min(confidences, default=0.0), 4)))
        return results

    def _rewrite(
        self,
        texts: Iterable[str],
        to: str,
        *,
        source_style: str | None = None,
        keep: Iterable[str] = (),
        add: Iterable[str] = (),
        ban: Iterable[str] = (),
        marked: bool = False,
        **options: Any,
    ) -> list[tuple[str, list[Rewritten]]]:
        """The pipeline's own results, which explain more than a `Result` does."""
        source, target = self._analyser.style_index(source_style), style_index(self.styles, to)
        constraints = Constraints(self._analyser, keep=keep, add=add, ban=ban, marked=marked)
        pipeline = Pipeline(self._model.rewriter, SearchOptions(**options), constraints)
        return pipeline.transfer(_as_list(texts), source, target, self._model.longest_sentence)


def result_of(source: str, sentences: list[Rewritten]) -> Result:
    """The k-th best text takes each sentence's k-th best candidate, or its best where it has no more."""
    ranked: dict[str, Result] = {}
    for rank in range(max((len(each.candidates) for each in sentences), default=1)):
        masks, edits, confidences = [], list[Edit](), []
        for request, candidates in sentences:
            chosen = candidates[rank if rank < len(candidates) else 0]
            flags = [index in chosen.masks.words for index in range(len(request.words))]
            masks += mask_edits(source, request.words, flags, chosen.masks.gaps)
            edits += chosen.edits
            confidences.append(chosen.confidence or 0.0)
        masked, text = apply_edits(source, masks), apply_edits(source, edits)
        confidence = min(confidences, default=0.0)
        flagged = bool(sentences) and confidence < FLAGGED_BELOW
        ranked.setdefault(text, Result(source, masked, text, edits, round(confidence, 4), flagged))
    best, *others = ranked.values()
    best.alternatives.extend(others)
    return best


def _as_list(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("texts must be a list of strings, not one string; pass [text]")
    sources = list(texts)
    for index, source in enumerate(sources):
        if not isinstance(source, str):
            raise TypeError(f"texts[{index}] must be a string; got {type(source).__name__}")
    return sources
