"""All that reads text: its form, subwords, masker and ranker. Prepared and model folders each hold a copy."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..masking.classifier import AttentionClassifier
from ..masking.dictionary import StyleDictionary
from ..masking.masker import Masker
from ..masking.settings import MaskerSettings
from ..ranking.ranker import Ranker, Verdict
from ..text.corpus import style_index
from ..text.form import TextForm
from ..text.subwords import Subwords
from ..text.words import CACHED_WORDS, Word, split_chunk, word_keys
from .sentence import Sentence

DICTIONARY_FILE = "dictionary.tsv"
_SUBWORDS_FILE = "subwords.model"
_CLASSIFIER_FILE = "classifier.pt"
_RANKER_FILE = "ranker.pt"


@lru_cache(CACHED_WORDS)
def _keys_between_spaces(text: str) -> list[str]:
    return word_keys(split_chunk(text))


@dataclass(frozen=True)
class Preprocessor:
    form: TextForm
    subwords: Subwords
    masker: Masker
    ranker: Ranker  # it shares the masker's classifier

    @property
    def styles(self) -> Sequence[str]:
        return self.masker.styles

    def style_index(self, name: str | None) -> int | None:
        return None if name is None else style_index(self.styles, name)

    def mask(
        self,
        sentences: Sequence[Sequence[Word]],
        style: int | None,
        verdicts: Sequence[Verdict] | None = None,
    ) -> list[Sentence]:
        """Without `style`, each sentence's is guessed. The ranker's `verdicts` save reading them again."""
        keys = list(map(word_keys, sentences))
        if style is None:
            verdicts = verdicts or self.ranker.read(keys)
            styles = [verdict.style for verdict in verdicts]
        else:
            styles = [style] * len(keys)
        masks = self.masker.mask(
            keys, styles, [verdict.attention for verdict in verdicts] if verdicts else None
        )
        return [
            Sentence(own, list(map(self.subwords.encode, words)), scores, flags)
            for words, own, (scores, flags) in zip(sentences, styles, masks, strict=True)
        ]

    def keys_of(self, tokens: Sequence[int]) -> tuple[str, ...]:
        return tuple(chain.from_iterable(map(_keys_between_spaces, self.subwords.decode(tokens).split())))

    def other_style(self, style: int) -> int:
        if len(self.styles) > 2:
            raise InputError(f"name the target style: there are more than two ({', '.join(self.styles)})")
        return 1 - style

    def save(self, folder: Path, *, half: bool = False) -> dict[str, Any]:
        """Write the files, and return the entries for the folder's manifest."""
        (folder / _SUBWORDS_FILE).write_bytes(self.subwords.model)
        self.masker.classifier.save(folder / _CLASSIFIER_FILE, half=half)
        self.ranker.save(folder / _RANKER_FILE, half=half)
        self.masker.dictionary.save(folder / DICTIONARY_FILE)
        return {
            "styles": list(self.styles),
            "form": asdict(self.form),
            "masker": asdict(self.masker.settings),
        }

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any]) -> "Preprocessor":
        styles, form = tuple(manifest["styles"]), TextForm(**manifest["form"])
        masker = Masker(
            styles,
            AttentionClassifier.load(folder / _CLASSIFIER_FILE),
            StyleDictionary.load(folder / DICTIONARY_FILE, styles, form.clitics),
            MaskerSettings(**manifest["masker"]),
        )
        ranker = Ranker.load(folder / _RANKER_FILE, masker.classifier)
        return cls(form, Subwords((folder / _SUBWORDS_FILE).read_bytes()), masker, ranker)
