"""The Python interface."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from .decoding.controls import DEFAULT_STRENGTH, GUIDED, Controls
from .decoding.ctranslate import TORCH, engine_for
from .decoding.decoder import FLAGGED_BELOW
from .decoding.edits import Edit, apply_edits, mask_edits
from .devices import default_device, usable_device
from .errors import InputError
from .model_folder import MODEL_FORMAT, Model, load_model
from .rewriting import Rewritten, read_pieces, rewrite
from .text.corpus import style_index
from .text.marks import take_marks

__all__ = ["Edit", "Result", "StyleTransfer"]

_SHIPPED, _SHIPPED_NAMES = Path(__file__).with_name("shipped"), ("yelp",)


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

    def __init__(self, model: Model, engine: str = TORCH) -> None:
        self._model = model
        self._engine = engine_for(engine, model.generator, model.preprocessor.subwords)

    @classmethod
    def load(
        cls, model: str | os.PathLike[str], *, device: str | torch.device | None = None, engine: str = TORCH
    ) -> "StyleTransfer":
        """Open a model folder, or the shipped "yelp", on `device`: by default a CUDA GPU if there is one.

        The `engine` "ctranslate2" does greedy plain decoding alone, faster and in int8.
        """
        loaded = load_model(_folder_of(model))
        device = default_device() if device is None else usable_device(device)
        loaded.generator.to(device)
        loaded.preprocessor.ranker.to(device)
        return cls(loaded, engine)

    @property
    def styles(self) -> list[str]:
        return list(self._model.preprocessor.styles)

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

        Without `source_style` each sentence's is guessed, and one already in `to` is left alone.
        A higher `strength`, from 0 to 1, changes the style more surely and keeps less.
        Words, phrases and /patterns/ in `keep` survive, and those in `add` are always masked. Those in
        `ban` are no markers, and are never written. With `marked`, a text that has [[double brackets]] is
        masked there alone. `beam` is the search's width: by default 1 for plain decoding and 5 for guided.
        """
        transferred = self._transfer(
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
        return [result for result, _ in transferred]

    def mask(self, texts: Iterable[str], *, source_style: str | None = None) -> list[Result]:
        """Only mask. `text` is then the masked text, and `confidence` is for the text's own style."""
        sources, results = _as_list(texts), []
        style = self._model.preprocessor.style_index(source_style)
        for source, own in zip(sources, read_pieces(self._model, sources, style, judge=True), strict=True):
            edits = [edit for words, sentence, _ in own for edit in mask_edits(source, words, sentence.flags)]
            confidences = [verdict.confidence(sentence.style) for _, sentence, verdict in own if verdict]
            masked = apply_edits(source, edits)
            results.append(Result(source, masked, masked, edits, round(min(confidences, default=0.0), 4)))
        return results

    def _transfer(
        self,
        texts: Iterable[str],
        to: str,
        *,
        source_style: str | None = None,
        marked: bool = False,
        nbest: int = 1,
        decoding: str = GUIDED,
        **wishes: Any,
    ) -> list[tuple[Result, list[Rewritten]]]:
        preprocessor = self._model.preprocessor
        source, target = preprocessor.style_index(source_style), style_index(preprocessor.styles, to)
        controls = Controls(preprocessor, decoding, **wishes)
        if nbest < 1:
            raise InputError(f"nbest must be at least 1; got {nbest}")
        found = [
            controls.find(*take_marks(text)) if marked else controls.find(text) for text in _as_list(texts)
        ]
        rewritten = rewrite(self._model, found, controls, source, target, nbest, self._engine)
        return [(_result(each.text, own), own) for each, own in zip(found, rewritten, strict=True)]


def _folder_of(model: str | os.PathLike[str]) -> Path:
    """The user's own model wins over a shipped one of its name. A corpus of that name does not."""
    path = Path(model).expanduser()
    return _SHIPPED / path if model in _SHIPPED_NAMES and not MODEL_FORMAT.holds(path) else path


def _result(source: str, sentences: list[Rewritten]) -> Result:
    """The k-th best text takes each sentence's k-th best version, or its best where it has no more."""
    ranked: dict[str, Result] = {}
    for rank in range(max((len(each.versions) for each in sentences), default=1)):
        chosen = [versions[rank if rank < len(versions) else 0] for _, _, versions in sentences]
        masked = apply_edits(source, [mask for each in chosen for mask in each.masks])
        edits = [edit for each in chosen for edit in each.edits]
        confidence = min((each.confidence for each in chosen), default=0.0)
        text, flagged = apply_edits(source, edits), bool(chosen) and confidence < FLAGGED_BELOW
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
