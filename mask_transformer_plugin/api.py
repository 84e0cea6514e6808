"""The Python interface."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from .data.sentence import Sentence
from .decoding.edits import Edit, apply_edits, mask_edits, output_edits
from .decoding.search import check_decoding, plain_search
from .devices import default_device, usable_device
from .errors import InputError
from .model_folder import Model, load_model
from .text.corpus import style_index
from .text.sentences import split_sentences
from .text.words import Word, is_symbol, word_keys

__all__ = ["Edit", "Result", "StyleTransfer"]


@dataclass(frozen=True)
class Result:
    """What became of one text. The fields are those of `--json`."""

    source: str
    masked: str  # the source with `<mask>` for the words that carry its style
    text: str  # the source with `edits` applied
    edits: list[Edit]  # in order, and not overlapping
    confidence: float  # the model's own classifier's probability for the style; 0 for a blank text


class _Piece(NamedTuple):
    """One sentence of a text."""

    text_index: int
    words: list[Word]
    sentence: Sentence


class StyleTransfer:
    """A trained model. Get one from `StyleTransfer.load`."""

    def __init__(self, model: Model) -> None:
        self._preprocessor, self._generator, self._longest_sentence = model

    @classmethod
    def load(
        cls, model: str | os.PathLike[str], *, device: str | torch.device | None = None
    ) -> "StyleTransfer":
        """Open a model folder on `device`: by default a CUDA GPU if there is one, and else the CPU."""
        loaded = load_model(Path(model).expanduser())
        device = default_device() if device is None else usable_device(device)
        loaded.generator.to(device)
        loaded.preprocessor.masker.classifier.to(device)
        return cls(loaded)

    @property
    def styles(self) -> list[str]:
        return list(self._preprocessor.styles)

    def transfer(
        self,
        texts: Iterable[str],
        to: str,
        *,
        source_style: str | None = None,
        decoding: str = "plain",
        beam: int = 1,
    ) -> list[Result]:
        """Rewrite each text in the style `to`.

        Without `source_style` the classifier guesses each text's, and one already in `to` is left alone.
        """
        target = style_index(self.styles, to)
        check_decoding(decoding)
        if beam < 1:
            raise InputError(f"beam must be at least 1; got {beam}")
        sources = _as_list(texts)
        pieces = self._mask_pieces(sources, source_style)
        if source_style is None:
            pieces = [piece for piece in pieces if piece.sentence.style != target]

        subwords, form = self._preprocessor.subwords, self._preprocessor.form
        outputs = plain_search(self._generator, subwords, beam)(
            [piece.sentence for piece in pieces], [target] * len(pieces)
        )
        edits: list[list[Edit]] = [[] for _ in sources]
        for (index, words, _), found in zip(pieces, outputs, strict=True):
            if output := subwords.decode(found[0].tokens):  # a sentence is never lost to an empty output
                edits[index] += output_edits(sources[index], words, output, form)

        rewritten = list(map(apply_edits, sources, edits))
        masked = map(apply_edits, sources, _masks_by_text(sources, pieces))
        return list(map(Result, sources, masked, rewritten, edits, self._confidences(rewritten, target)))

    def mask(self, texts: Iterable[str], *, source_style: str | None = None) -> list[Result]:
        """Only mask. `text` is then the masked text, and `confidence` is for the text's own style."""
        sources = _as_list(texts)
        edits = _masks_by_text(sources, self._mask_pieces(sources, source_style))
        masked = list(map(apply_edits, sources, edits))
        confidences = self._confidences(sources, self._preprocessor.style_index(source_style))
        return list(map(Result, sources, masked, masked, edits, confidences))

    def _mask_pieces(self, sources: list[str], source_style: str | None) -> list[_Piece]:
        parts = [
            (index, words)
            for index, source in enumerate(sources)
            for words in split_sentences(
                source, self._preprocessor.form.words(source), self._longest_sentence
            )
            if not all(is_symbol(word.text) for word in words)  # the generator would invent a sentence
        ]
        style = self._preprocessor.style_index(source_style)
        sentences = self._preprocessor.mask([words for _, words in parts], style)
        return [_Piece(*part, sentence) for part, sentence in zip(parts, sentences, strict=True)]

    def _confidences(self, texts: list[str], style: int | None) -> list[float]:
        """The classifier's probability for `style`, or for the likeliest style."""
        keys = [word_keys(self._preprocessor.form.words(text)) for text in texts]
        readings = self._preprocessor.masker.classifier.read(keys)
        chances = [
            each.probabilities.max() if style is None else each.probabilities[style] for each in readings
        ]
        return [
            round(float(chance), 4) if words else 0.0 for words, chance in zip(keys, chances, strict=True)
        ]


def _masks_by_text(sources: list[str], pieces: list[_Piece]) -> list[list[Edit]]:
    edits: list[list[Edit]] = [[] for _ in sources]
    for index, words, sentence in pieces:
        edits[index] += mask_edits(sources[index], words, sentence.flags)
    return edits


def _as_list(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("texts must be a list of strings, not one string; pass [text]")
    sources = list(texts)
    for index, source in enumerate(sources):
        if not isinstance(source, str):
            raise TypeError(f"texts[{index}] must be a string; got {type(source).__name__}")
    return sources
