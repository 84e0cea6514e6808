"""The Python interface."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import torch
from tqdm import tqdm

from .._version import __version__
from ..corpus.corpus import style_index
from ..editing.edits import apply_edits, mask_edits
from ..nn.devices import default_device, usable_device
from ..search.constraints import Constraints
from ..search.options import AUTO, DEFAULT_STRENGTH, GUIDED, SearchOptions
from .model_folder import Model, find_model, load_model
from .pipeline import Pipeline, Rewritten, read_sentences
from .result_list import Results, results_for
from .results import Result, result_of, style_of

_TEXTS_PER_STEP = 128  # of a progress bar


class StyleTransfer:
    """A trained model. Get one from `StyleTransfer.load`."""

    def __init__(self, model: Model) -> None:
        self._model, self._analyser = model, model.rewriter.analyser

    @classmethod
    def load(
        cls, model: str | os.PathLike[str], *, device: str | torch.device | None = None, engine: str = AUTO
    ) -> "StyleTransfer":
        """Open a model folder, or a ready model, on `device`: by default a CUDA GPU if there is one.

        The `engine` "auto" is "int8" for an editor on an x86 CPU, and otherwise "torch".
        "ctranslate2" does a Mask Transformer's greedy plain decoding alone, faster and in int8.
        """
        device = default_device() if device is None else usable_device(device)
        return cls(load_model(find_model(model), device, engine))

    @property
    def styles(self) -> list[str]:
        return list(self._analyser.styles)

    @property
    def _targets(self) -> list[str]:
        return self._model.rewriter.targets

    @property
    def _identity(self) -> list[str]:
        return [self._model.digest, __version__]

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
        min_quality: float = 0.0,
        progress: bool = False,
    ) -> Results:
        """Rewrite each text in the style `to`.

        Without `source_style` each sentence's is predicted. One that is in `to` already, carries no style
        or is in another language is left alone, and `status` says which.
        A higher `strength`, from 0 to 1, changes the style more surely and keeps less.
        Words, phrases and /patterns/ in `keep` survive, and those in `add` are always masked. Those in
        `ban` are no markers, and are never written. With `marked`, a text that has [[double brackets]] is
        masked there alone. `beam` is the search's width: by default 1 for plain decoding, up to 5 for guided.
        A text comes back unchanged, with the status "failed", if no rewrite of it reaches `min_quality`.
        A missing value (None, NaN or pandas's NA) passes through. `progress` shows a bar on standard error.
        """
        rewrite = partial(
            self._rewrite,
            to=to,
            source_style=source_style,
            marked=marked,
            nbest=nbest,
            decoding=decoding,
            strength=strength,
            beam=beam,
            min_quality=min_quality,
            keep=keep,
            add=add,
            ban=ban,
            progress=progress,
        )
        return results_for(
            texts, lambda sources: [result_of(*each, self.styles, min_quality) for each in rewrite(sources)]
        )

    def mask(self, texts: Iterable[str], *, source_style: str | None = None) -> Results:
        """Only mask. `text` is then the masked text, and `confidence` is for its `source_style`."""
        return results_for(texts, partial(self._mask, source_style=source_style))

    def classify(self, texts: Iterable[str]) -> list[tuple[str | None, float]]:
        """Each text's likeliest style, and its chance in the least sure sentence. (None, 0) without words."""
        return [(result.source_style, result.confidence) for result in self.mask(texts)]

    def _mask(self, sources: Sequence[str], source_style: str | None) -> list[Result]:
        results = []
        style, longest = self._analyser.style_index(source_style), self._model.longest_sentence
        sentences = read_sentences(self._analyser, sources, style, longest=longest, scored=True)
        for source, own in zip(sources, sentences, strict=True):
            edits = [edit for each in own for edit in mask_edits(source, each.words, each.masks.flags)]
            masked = apply_edits(source, edits)
            if not own:
                results.append(Result(source, masked, masked, edits, 0.0))
                continue
            found = style_of(own)
            confidence = round(min(each.scores.confidence(found) for each in own if each.scores), 4)
            results.append(Result(source, masked, masked, edits, confidence, source_style=self.styles[found]))
        return results

    def _rewrite(
        self,
        texts: Sequence[str],
        to: str,
        *,
        source_style: str | None = None,
        keep: Iterable[str] = (),
        add: Iterable[str] = (),
        ban: Iterable[str] = (),
        marked: bool = False,
        progress: bool = False,
        **options: Any,
    ) -> list[tuple[str, list[Rewritten]]]:
        """The pipeline's own results, which explain more than a `Result` does."""
        source, target = self._analyser.style_index(source_style), style_index(self.styles, to)
        constraints = Constraints(self._analyser, keep=keep, add=add, ban=ban, marked=marked)
        pipeline = Pipeline(self._model.rewriter, SearchOptions(**options), constraints)
        longest, documents = self._model.longest_sentence, []
        if not (progress and texts):
            return pipeline.transfer(texts, source, target, longest)
        with tqdm(total=len(texts), unit=" texts") as bar:
            for start in range(0, len(texts), _TEXTS_PER_STEP):
                documents += pipeline.transfer(
                    texts[start : start + _TEXTS_PER_STEP], source, target, longest
                )
                bar.update(len(documents) - bar.n)
        return documents
