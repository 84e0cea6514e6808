"""All that reads text before a method sees it. Prepared and model folders each hold a copy."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from ..corpus.corpus import style_index
from ..errors import InputError
from ..masking.classifier import AttentionClassifier
from ..masking.dictionary import StyleDictionary
from ..masking.masker import Masker
from ..masking.settings import MaskerSettings
from ..scoring.protocols import Keys, Scorers
from ..scoring.ranker import Ranker
from ..scoring.substitutions import Substitutions, load_substitutions
from ..text.form import TextForm
from ..text.subwords import Subwords
from ..text.words import CACHED_WORDS, Word, split_chunk, word_keys
from .sentence import Sentence

DICTIONARY_FILE = "dictionary.tsv"
SUBWORDS_FILE = "subwords.model"
SUBSTITUTIONS_FILE = "substitutions.json.xz"
_CLASSIFIER_FILE = "classifier.pt"
_RANKER_FILE = "ranker.pt"


@dataclass(frozen=True)
class Analyser:
    """What every method's model has: it splits a text, finds its style, and shows which words carry it."""

    form: TextForm
    masker: Masker
    ranker: Ranker  # it shares the masker's classifier
    scorers: Scorers  # the ranker's, unless a method has better ones
    substitutions: Substitutions = field(default_factory=dict, kw_only=True)  # if it has been taught any

    @property
    def styles(self) -> Sequence[str]:
        return self.masker.styles

    def style_index(self, name: str | None) -> int | None:
        return None if name is None else style_index(self.styles, name)

    def other_style(self, style: int) -> int:
        if len(self.styles) > 2:
            raise InputError(f"name the target style: there are more than two ({', '.join(self.styles)})")
        return 1 - style

    def with_subwords(self, subwords: Subwords) -> "Preprocessor":
        return Preprocessor(
            self.form, self.masker, self.ranker, self.scorers, subwords, substitutions=self.substitutions
        )

    def save(self, folder: Path, *, half: bool = False) -> dict[str, Any]:
        """Write the analyser's own files, and return the entries for the folder's manifest."""
        self.masker.classifier.save(folder / _CLASSIFIER_FILE, half=half)
        self.ranker.save(folder / _RANKER_FILE, half=half)
        self.masker.dictionary.save(folder / DICTIONARY_FILE)
        return {
            "styles": list(self.styles),
            "form": asdict(self.form),
            "masker": asdict(self.masker.settings),
        }


@dataclass(frozen=True)
class Preprocessor(Analyser):
    """An analyser, and the subwords in which a prepared folder stores its sentences."""

    subwords: Subwords

    def mask(self, sentences: Sequence[Sequence[Word]], style: int) -> list[Sentence]:
        masks = self.masker.mask(list(map(word_keys, sentences)), [style] * len(sentences))
        return [
            Sentence(style, list(map(self.subwords.encode, words)), scores, flags)
            for words, (scores, flags) in zip(sentences, masks, strict=True)
        ]

    @staticmethod
    def keys_of(text: str) -> Keys:
        """For decoded subwords, which are in the corpus's form already."""
        return tuple(chain.from_iterable(map(_keys_between_spaces, text.split())))


@lru_cache(CACHED_WORDS)
def _keys_between_spaces(text: str) -> list[str]:
    return word_keys(split_chunk(text))


def load_analyser(folder: Path, manifest: dict[str, Any]) -> Analyser:
    styles, form = tuple(manifest["styles"]), TextForm(**manifest["form"])
    masker = Masker(
        styles,
        AttentionClassifier.load(folder / _CLASSIFIER_FILE),
        StyleDictionary.load(folder / DICTIONARY_FILE, styles, form.clitics),
        MaskerSettings(**manifest["masker"]),
    )
    ranker = Ranker.load(folder / _RANKER_FILE, masker.classifier)
    path = folder / SUBSTITUTIONS_FILE
    tables = load_substitutions(path) if path.exists() else {}
    return Analyser(form, masker, ranker, ranker.as_scorers(), substitutions=tables)


def save_subwords(subwords: Subwords, folder: Path) -> None:
    (folder / SUBWORDS_FILE).write_bytes(subwords.model)


def load_subwords(folder: Path) -> Subwords:
    return Subwords((folder / SUBWORDS_FILE).read_bytes())
