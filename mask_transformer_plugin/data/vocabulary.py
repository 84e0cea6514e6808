"""The subwords as fairseq expects them: a dictionary, and a `bpe` that turns its symbols into text."""

from collections.abc import Sequence

from fairseq.data import Dictionary

from ..text.subwords import FIRST_STYLE, Subwords
from .preprocessor import Preprocessor


def fairseq_dictionary(subwords: Subwords) -> Dictionary:
    dictionary = Dictionary()
    for piece in subwords.pieces[dictionary.nspecial :]:
        dictionary.add_symbol(piece)
    return dictionary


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
