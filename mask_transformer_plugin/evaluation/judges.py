"""The judges of a corpus: trained once, and checked on real text."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

from ..corpus.corpus import Corpus
from ..files.cache import cached_judge
from ..files.storage import json_digest
from .fasttext_classifier import SETTINGS, FastTextClassifier, train_classifier
from .kneser_ney import estimate
from .ngram_model import NgramModel
from .tokens import TOKENIZERS, choose_tokenizer

logger = logging.getLogger(__name__)

ORDER = 5
_RECIPE_VERSION = 2  # raise it when the same settings would give other judges
_TRUSTED_ACCURACY = 80.0
_TRUSTED_STYLE_ACCURACY = 60.0  # a large style can hide a small one that is never recognised


class Classifier(Protocol):
    def predict(self, sentences: Sequence[str]) -> list[str | None]: ...


@dataclass(frozen=True)
class Judges:
    classifier: Classifier
    language_model: NgramModel
    tokenizer: str
    train_digest: str
    seed: int


@dataclass(frozen=True)
class JudgeCheck:
    """A classifier's accuracy on real held-out sentences, in percent."""

    name: str
    accuracy: float
    by_style: dict[str, float]
    sentences: int

    @property
    def trusted(self) -> bool:
        return self.accuracy >= _TRUSTED_ACCURACY and min(self.by_style.values()) >= _TRUSTED_STYLE_ACCURACY

    def __str__(self) -> str:
        styles = ", ".join(f"{style} {accuracy:.1f}%" for style, accuracy in self.by_style.items())
        warning = "" if self.trusted else ": too low to trust its accuracy figures"
        share = f"{self.accuracy:.1f}% of {self.sentences} real held-out sentences"
        return f"{self.name} gets {share} right ({styles}){warning}"


def load_judges(corpus: Corpus, *, tokenizer: str | None = None, seed: int = 1) -> Judges:
    train = {style: corpus.splits["train"][style] for style in corpus.styles}
    tokenizer = tokenizer or choose_tokenizer(train)
    tokenize = TOKENIZERS[tokenizer]

    @cache
    def tokens() -> dict[str, list[list[str]]]:
        return {style: [tokenize(line) for line in lines] for style, lines in train.items()}

    def write_classifier(path: Path) -> None:
        logger.info("training the fastText judge (once for this corpus)")
        train_classifier(tokens(), path, seed)

    def write_language_model(path: Path) -> None:
        logger.info("estimating the %d-gram judge (once for this corpus)", ORDER)
        estimate([line for lines in tokens().values() for line in lines], ORDER)[0].save(path)

    digest = json_digest(train)
    basis = [_RECIPE_VERSION, digest, tokenizer, version("nltk"), version("sentencex")]
    classifier = cached_judge(
        "fasttext-" + json_digest([*basis, SETTINGS, seed, version("fasttext")])[:16],
        "model.bin",
        write_classifier,
        lambda path: FastTextClassifier(path, corpus.styles, tokenize),
    )
    key = "ngram-" + json_digest([*basis, ORDER])[:16]
    language_model = cached_judge(key, "model.npz", write_language_model, NgramModel.load)
    return Judges(classifier, language_model, tokenizer, digest, seed)


def check_classifier(name: str, classifier: Classifier, held_out: Mapping[str, Sequence[str]]) -> JudgeCheck:
    right = {style: classifier.predict(lines).count(style) for style, lines in held_out.items()}
    total = sum(map(len, held_out.values()))
    by_style = {style: 100 * right[style] / len(lines) for style, lines in held_out.items()}
    check = JudgeCheck(name, 100 * sum(right.values()) / total, by_style, total)
    if not check.trusted:
        logger.warning("%s", check)
    return check
