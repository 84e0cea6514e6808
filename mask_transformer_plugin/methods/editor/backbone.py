"""The pretrained encoder-decoder: loading it, telling it from any other, and its tokenizer."""

import hashlib
import os
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ...errors import InputError
from ...nn.pretrained import Pretrained, load_pretrained
from ...text.words import CACHED_WORDS

BACKBONE_VARIABLE = "MASK_TRANSFORMER_BACKBONE"
_NEEDED_BY = "the editor"
_DIGEST_STRIDE = 97  # any tuning changes nearly every weight, so a sample tells as much and is quick


def import_needed(name: str) -> ModuleType:
    """peft, or a library that comes with it."""
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(
            f"{_NEEDED_BY} needs transformers and peft; install them with: pip install transformers peft "
            "(the package's `pretrained` extra)"
        ) from error


def load_backbone(name: str, digest: str | None = None, *, weights: bool = True) -> Pretrained:
    """With the `digest` that an adapter was trained on, any other backbone's weights are refused."""
    import_needed("peft")
    if digest:
        name = os.environ.get(BACKBONE_VARIABLE) or name
    try:
        backbone = load_pretrained(
            name,
            "AutoModelForSeq2SeqLM",
            kind="an encoder-decoder",
            needed_by=_NEEDED_BY,
            prefer_cache=True,
            weights=weights,
        )
    except InputError as error:
        where = f"in {BACKBONE_VARIABLE}" if digest else "with --backbone"
        raise InputError(f"{error}. Name a folder that holds a copy of it {where}") from error
    if None in (backbone.tokenizer.eos_token_id, backbone.tokenizer.pad_token_id):
        raise InputError(f"{name} needs a tokenizer with an end-of-sentence and a padding token")
    if weights and digest and digest != (found := digest_of(backbone)):
        raise InputError(
            f"{name} is not the backbone that this adapter was trained on: its digest is {found[:12]}, not "
            f"{digest[:12]}. Name a folder that holds the right one in {BACKBONE_VARIABLE}"
        )
    return backbone


def lasting_name(name: str) -> str:
    """A hub name, or a folder's absolute path."""
    path = Path(name).expanduser()
    return str(path.resolve()) if path.is_dir() else name


def digest_of(backbone: Pretrained) -> str:
    """Of the weights and the vocabulary. It does not depend on the weights' names or their order."""
    samples = (weight.detach().flatten()[::_DIGEST_STRIDE].numpy() for weight in backbone.model.parameters())
    parts = sorted({hashlib.sha256(sample.tobytes()).hexdigest() for sample in samples})
    vocabulary = sorted(backbone.tokenizer.get_vocab().items())
    return hashlib.sha256(repr([parts, vocabulary]).encode()).hexdigest()


class Tokens:
    """The backbone's tokenizer. Ids are those of the text alone, until they are framed."""

    def __init__(self, backbone: Pretrained) -> None:
        tokenizer, config = backbone.tokenizer, backbone.model.config
        self._tokenizer, self.padding, self.end = tokenizer, tokenizer.pad_token_id, tokenizer.eos_token_id
        bare, framed = self.encode("a"), tokenizer("a")["input_ids"]
        at = next(at for at in range(len(framed)) if framed[at : at + len(bare)] == bare)
        self.opening, self._closing = framed[:at], framed[at + len(bare) :]
        start = getattr(config, "decoder_start_token_id", None)
        self.decoder_opening = [self.end if start is None else start, *self.opening]
        self.longest = backbone.longest - len(framed)
        # Either may have more tokens than the other.
        self.size = min(len(tokenizer), backbone.model.get_output_embeddings().out_features)
        self.never_written = sorted({at for at in tokenizer.all_special_ids if at < self.size} - {self.end})
        self.can_write = lru_cache(CACHED_WORDS)(self._can_write)

    def __getstate__(self) -> dict[str, object]:
        """A spawned worker gets the dataset by pickle, which cannot take a cache."""
        return vars(self) | {"can_write": self._can_write}

    def encode(self, text: str) -> list[int]:
        return self._ids(text.encode(errors="replace").decode())  # a lone surrogate is no character

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self._text(ids).split())

    def stored(self) -> dict[str, Any] | None:
        """Plain values for `StoredTokens`, if the tokenizers library alone can run this tokenizer."""
        if not (backend := getattr(self._tokenizer, "backend_tokenizer", None)):
            return None
        plain = {name: value for name, value in vars(self).items() if isinstance(value, int | list)}
        return plain | {"_tokenizer": backend.to_str()}

    def framed(self, ids: Sequence[int]) -> list[int]:
        """As the encoder reads them. The text's own begin at `len(opening)`."""
        return [*self.opening, *ids, *self._closing]

    def _can_write(self, word: str) -> bool:
        """T5's kind cannot write every character."""
        return self.decode(self.encode(word)) == word

    def _ids(self, text: str) -> list[int]:
        # Text that looks like a special token stays text.
        encoded = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return encoded["input_ids"]

    def _text(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(ids, clean_up_tokenization_spaces=False)


class StoredTokens(Tokens):
    """The same without transformers, which takes seconds to import."""

    def __init__(self, stored: dict[str, Any]) -> None:
        vars(self).update(stored)
        self._tokenizer = import_needed("tokenizers").Tokenizer.from_str(stored["_tokenizer"])
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self.can_write = lru_cache(CACHED_WORDS)(self._can_write)

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def _text(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(list(ids), skip_special_tokens=False)
