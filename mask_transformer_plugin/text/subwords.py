"""Lossless subwords that never cross a word boundary, with the control tokens beside them."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import sentencepiece

from .words import CACHED_WORDS, Word, plain_words, would_join

# The first four are fairseq's own, so that a subword's id is also its id in the task's dictionary.
BOS, PAD, EOS, UNK, MASK, FIRST_STYLE = range(6)
MASK_TEXT = "<mask>"
_SPACE = "▁"  # how sentencepiece writes a space
_BYTES = 256


class Subwords:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.pieces: list[str] = [self._processor.id_to_piece(i) for i in range(len(self._processor))]
        self.first_text_id = self.pieces.index("<0x00>")  # control tokens, then bytes, then the rest
        self.first_printable_id = self.first_text_id + ord(" ")  # past the control characters too
        self._bytes = [self._piece_bytes(i) for i in range(len(self.pieces))]
        self._encode_cached = lru_cache(CACHED_WORDS)(self._encode)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Subwords, (self.model,)

    @classmethod
    def train(cls, sentences: Iterable[Sequence[Word]], *, size: int, num_styles: int) -> "Subwords":
        """Learn about `size` subwords by byte-pair encoding: fewer if the corpus has no more."""
        counts = Counter(" " * word.spaced + word.text for words in sentences for word in words)
        characters = len({character for text in counts for character in text})
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{text}\t{count}" for text, count in counts.items()),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, FIRST_STYLE + num_styles + _BYTES + 2 * characters),
            hard_vocab_limit=False,
            byte_fallback=True,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            split_by_unicode_script=False,
            split_by_number=False,
            bos_id=BOS,
            pad_id=PAD,
            eos_id=EOS,
            unk_id=UNK,
            control_symbols=[MASK_TEXT, *(f"<style:{index}>" for index in range(num_styles))],
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def encode(self, word: Word) -> tuple[int, ...]:
        return self._encode_cached(" " * word.spaced + word.text)

    def encode_text(self, text: str) -> list[int]:
        return [token for word in plain_words(text) for token in self.encode(word)]

    def decode(self, ids: Iterable[int]) -> str:
        """The text on one line, with single spaces. Masks are shown; other control tokens are not."""
        return " ".join(b"".join(map(self._bytes.__getitem__, ids)).decode(errors="ignore").split())

    def is_spaced(self, word: Sequence[int]) -> bool:
        return bool(word) and self._bytes[word[0]].startswith(b" ")

    @cached_property
    def word_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """For each subword, whether it would join the word before it, and whether the next could join it."""
        texts = [piece.decode(errors="ignore") for piece in self._bytes]
        joinable = [index >= self.first_text_id and would_join(text, "a") for index, text in enumerate(texts)]
        return np.array([would_join("a", text) for text in texts]), np.array(joinable)

    def _encode(self, text: str) -> tuple[int, ...]:
        text = text.encode(errors="replace").decode()  # a lone surrogate is no character
        if _SPACE in text:  # a real one would come back as a space
            return tuple(self.first_text_id + byte for byte in text.encode())
        return tuple(self._processor.encode(text))

    def _piece_bytes(self, index: int) -> bytes:
        if index < self.first_text_id:
            return f" {MASK_TEXT}".encode() if index == MASK else b""
        if index < self.first_text_id + _BYTES:
            return bytes([index - self.first_text_id])
        return self.pieces[index].replace(_SPACE, " ").encode()
