"""Subwords as fairseq expects them: a dictionary, hypotheses, and a `bpe` that turns symbols into text."""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import Dictionary

from ..text.subwords import EOS, FIRST_STYLE, Subwords
from .preprocessor import Preprocessor

FairseqHypotheses = list[list[dict[str, Any]]]  # for each sentence, best first


def fairseq_dictionary(subwords: Subwords) -> Dictionary:
    dictionary = Dictionary()
    for piece in subwords.pieces[dictionary.nspecial :]:
        dictionary.add_symbol(piece)
    return dictionary


def fairseq_hypothesis(tokens: Sequence[int], score: float, by_token: Sequence[float] = ()) -> dict[str, Any]:
    """`tokens` lack their end-of-sentence. Without `by_token`, they share the score equally."""
    length = len(tokens) + 1
    return {
        "tokens": torch.tensor([*tokens, EOS]),
        "score": score,
        "positional_scores": torch.tensor(by_token or [score / length] * length),
        "attention": None,
        "alignment": None,
    }


class PlainText:
    def __init__(self, preprocessor: Preprocessor) -> None:
        self._form, self._subwords = preprocessor.form, preprocessor.subwords
        self._styles: Sequence[str] = preprocessor.styles
        self._ids = {piece: index for index, piece in enumerate(self._subwords.pieces)}

    def encode(self, text: str) -> str:
        tokens = (token for word in self._form.words(text) for token in self._subwords.encode(word))
        return " ".join(self._subwords.pieces[token] for token in tokens)

    def decode(self, symbols: str) -> str:
        """Plain text; for the generator's input, with the target style's name in front."""
        pieces = [piece for piece in symbols.split(" ") if piece]
        has_word_start = any(piece.startswith(("▁", "<")) for piece in pieces)
        if not has_word_start or not all(piece in self._ids for piece in pieces):
            return symbols  # --remove-bpe has made it plain already
        tokens = [self._ids[piece] for piece in pieces]
        text = self._subwords.decode(tokens)
        if tokens and FIRST_STYLE <= tokens[0] < self._subwords.first_text_id:
            return f"<{self._styles[tokens[0] - FIRST_STYLE]}> {text}"
        return text
