"""The Python interface."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import torch

from .data.sentence import Sentence
from .decoding.controls import DEFAULT_STRENGTH, GUIDED, Controls
from .decoding.decoder import Decoder
from .decoding.edits import Edit, apply_edits, mask_edits, output_edits
from .decoding.hypothesis import Output, Request
from .decoding.search import plain_search
from .devices import default_device, usable_device
from .errors import InputError
from .model_folder import Model, load_model
from .text.corpus import style_index
from .text.marks import take_marks
from .text.sentences import split_sentences
from .text.words import Word, is_symbol, word_keys

__all__ = ["Edit", "Result", "StyleTransfer"]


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


class _Piece(NamedTuple):
    """One sentence of a text."""

    words: list[Word]
    sentence: Sentence


class _Version(NamedTuple):
    """One way of writing a piece."""

    masks: list[Edit]
    edits: list[Edit]
    keys: tuple[str, ...]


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
        loaded.preprocessor.ranker.to(device)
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
        decoding: str = GUIDED,
        strength: float = DEFAULT_STRENGTH,
        keep: Iterable[str] = (),
        add: Iterable[str] = (),
        ban: Iterable[str] = (),
        marked: bool = False,
        nbest: int = 1,
        beam: int = 1,
    ) -> list[Result]:
        """Rewrite each text in the style `to`.

        Without `source_style` each sentence's is guessed, and one already in `to` is left alone.
        A higher `strength`, from 0 to 1, changes the style more surely and keeps less.
        Words, phrases and /patterns/ in `keep` survive, and those in `add` are always masked. Those in
        `ban` are no markers, and are never written. With `marked`, a text that has [[double brackets]] is
        masked there alone. `beam` is for plain decoding.
        """
        preprocessor, target = self._preprocessor, style_index(self.styles, to)
        controls = Controls(preprocessor, decoding, strength, keep=keep, add=add, ban=ban)
        if min(beam, nbest) < 1:
            raise InputError(f"beam and nbest must be at least 1; got {beam} and {nbest}")
        if controls.guided and beam > 1:
            raise InputError("beam is for plain decoding; guided decoding has a search of its own")
        found = [
            controls.find(*take_marks(text)) if marked else controls.find(text) for text in _as_list(texts)
        ]
        pieces = self._pieces([each.text for each in found], source_style)
        requests = {
            (index, place): controls.request(found[index], words, sentence, target)
            for index, own in enumerate(pieces)
            for place, (words, sentence) in enumerate(own)
            if sentence.style != target or found[index].marks
        }
        plain = plain_search(self._generator, preprocessor.subwords, max(beam, nbest))
        decoder = Decoder(self._generator, preprocessor, controls, plain)
        outputs = dict(zip(requests, decoder(list(requests.values())), strict=True))

        versions = [[[_Version([], [], tuple(word_keys(piece.words)))] for piece in own] for own in pieces]
        for (index, place), request in requests.items():
            source, words = found[index].text, pieces[index][place].words
            written = [self._version(source, words, request, each) for each in outputs[index, place][:nbest]]
            versions[index][place] = written or versions[index][place]
        every = sorted({each.keys for own in versions for choices in own for each in choices})
        verdicts = zip(every, preprocessor.ranker.read(every), strict=True)
        confidences = {keys: verdict.confidence(target) for keys, verdict in verdicts}
        return [_result(each.text, own, confidences) for each, own in zip(found, versions, strict=True)]

    def mask(self, texts: Iterable[str], *, source_style: str | None = None) -> list[Result]:
        """Only mask. `text` is then the masked text, and `confidence` is for the text's own style."""
        sources, results = _as_list(texts), []
        pieces = self._pieces(sources, source_style)
        verdicts = iter(
            self._preprocessor.ranker.read([word_keys(words) for own in pieces for words, _ in own])
        )
        for source, own in zip(sources, pieces, strict=True):
            edits = [edit for words, sentence in own for edit in mask_edits(source, words, sentence.flags)]
            confidence = min((next(verdicts).confidence(sentence.style) for _, sentence in own), default=0.0)
            masked = apply_edits(source, edits)
            results.append(Result(source, masked, masked, edits, round(confidence, 4)))
        return results

    def _pieces(self, sources: list[str], source_style: str | None) -> list[list[_Piece]]:
        """Each text's sentences, without those of symbols alone, for which the generator would invent one."""
        form, longest = self._preprocessor.form, self._longest_sentence
        texts = [
            [
                words
                for words in split_sentences(source, form.words(source), longest)
                if not all(is_symbol(word.text) for word in words)
            ]
            for source in sources
        ]
        style = self._preprocessor.style_index(source_style)
        sentences = iter(self._preprocessor.mask([words for own in texts for words in own], style))
        return [[_Piece(words, next(sentences)) for words in own] for own in texts]

    def _version(self, source: str, words: list[Word], request: Request, output: Output) -> _Version:
        preprocessor, plan = self._preprocessor, output.plan
        flags = [index in plan.words for index in range(len(words))]
        edits = output_edits(
            source, words, preprocessor.subwords.decode(output.tokens), preprocessor.form, request.kept
        )
        return _Version(
            mask_edits(source, words, flags, plan.gaps), edits, preprocessor.keys_of(output.tokens)
        )


def _result(
    source: str, sentences: list[list[_Version]], confidences: dict[tuple[str, ...], float]
) -> Result:
    """The k-th best text takes each sentence's k-th best version, or its best where it has no more."""
    ranked: dict[str, Result] = {}
    for rank in range(max(map(len, sentences), default=1)):
        chosen = [versions[rank if rank < len(versions) else 0] for versions in sentences]
        masks, edits = (
            [mask for each in chosen for mask in each.masks],
            [edit for each in chosen for edit in each.edits],
        )
        confidence = min((confidences[each.keys] for each in chosen), default=0.0)
        text, flagged = apply_edits(source, edits), bool(chosen) and confidence < 0.5
        ranked.setdefault(
            text, Result(source, apply_edits(source, masks), text, edits, round(confidence, 4), flagged)
        )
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
