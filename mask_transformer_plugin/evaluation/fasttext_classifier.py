"""The paper's style classifier."""

import random
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import fasttext
import numpy as np

from .tokens import Tokenizer

SETTINGS = {"wordNgrams": 1, "dim": 100, "epoch": 25}
_LABEL = "STYLE"  # no lower-cased token can be taken for a label


def train_classifier(sentences: Mapping[str, Sequence[Sequence[str]]], path: Path, seed: int) -> None:
    """Write a model whose labels are the places of the styles in `sentences`."""
    lines = [
        f"{_LABEL}{index} {' '.join(tokens)}\n"
        for index, group in enumerate(sentences.values())
        for tokens in group
    ]
    random.Random(seed).shuffle(lines)  # fastText reads in order, and would favour the last style
    words = sorted({token for group in sentences.values() for tokens in group for token in tokens})
    with tempfile.TemporaryDirectory() as scratch:
        text, vectors = Path(scratch) / "train.txt", Path(scratch) / "start.vec"
        text.write_text("".join(lines), encoding="utf-8")
        _write_starting_vectors(vectors, ["</s>", *words], seed)
        model = fasttext.train_supervised(
            str(text),
            label=_LABEL,
            pretrainedVectors=str(vectors),
            seed=seed,
            thread=1,  # more threads give another model each time
            verbose=0,
            **SETTINGS,
        )
    model.save_model(str(path))


def _write_starting_vectors(path: Path, words: Sequence[str], seed: int) -> None:
    """fastText's own uniform start. On one thread it fills in a tenth, and trains on stale memory."""
    size = SETTINGS["dim"]
    values = np.array([f"{value:.5f}" for value in np.linspace(-1 / size, 1 / size, 2001)], dtype=object)
    generator = np.random.default_rng(seed)
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{len(words)} {size}\n")
        file.writelines(f"{word} {' '.join(generator.choice(values, size))}\n" for word in words)


class FastTextClassifier:
    def __init__(self, path: Path, styles: Sequence[str], tokenize: Tokenizer) -> None:
        self._model = fasttext.load_model(str(path))
        self._styles = {f"{_LABEL}{index}": style for index, style in enumerate(styles)}
        self._tokenize = tokenize

    def predict(self, sentences: Sequence[str]) -> list[str | None]:
        labels, _ = self._model.predict([" ".join(self._tokenize(sentence)) for sentence in sentences])
        return [self._styles[best[0]] for best in labels]
