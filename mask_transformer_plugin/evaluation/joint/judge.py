"""Scoring rewrites with the pretrained judges, so that no text is read twice."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ...files.cache import cached_judge
from ...files.storage import json_digest
from ...nn.devices import default_device
from ...nn.pretrained import load_pretrained
from . import features
from .calibration import WEIGHTS, chance
from .encoder import Encoder, Encoding
from .features import Features, JudgedText
from .language_model import LanguageModel, Surprisals
from .normalisation import clauses_of, normalise, words_of
from .style_probe import SETTINGS, StyleProbe

logger = logging.getLogger(__name__)

# No method of this package may train or decode with these, or it would be its own judge.
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M"
_RECIPE_VERSION = 1  # raise it when the same settings would give another probe or other features
_CHUNK = 500  # outputs whose word vectors are in memory at once


class Rewrite(NamedTuple):
    source: str
    output: str
    source_style: str
    target_style: str


class Parts(NamedTuple):
    """Each from 0 to 1."""

    style: float
    meaning: float
    fluency: float

    @property
    def joint(self) -> float:
        return self.style * self.meaning * self.fluency


_UNCHANGED, _EMPTY = Parts(0, 1, 1), Parts(0, 0, 0)


class JointJudge:
    def __init__(self, encoder: Encoder, language_model: LanguageModel, probe: StyleProbe) -> None:
        self._encoder, self._language_model, self.probe = encoder, language_model, probe
        # By normalised text. Only sources keep their word vectors, which are large.
        self._sources: dict[str, Encoding] = {}
        self._logits: dict[str, np.ndarray] = {}
        self._surprisals: dict[str, Surprisals] = {}
        self._features: dict[Rewrite, Features] = {}

    @classmethod
    def load(cls, train: Mapping[str, Sequence[str]], *, seed: int = 1) -> "JointJudge":
        """Raises `InputError` if transformers is not installed, or a judge cannot be downloaded."""
        loaded = [
            load_pretrained(name, auto_class, kind="a judge", needed_by="it", prefer_cache=True)
            for name, auto_class in ((ENCODER, "AutoModel"), (LANGUAGE_MODEL, "AutoModelForCausalLM"))
        ]
        encoder = Encoder(loaded[0], default_device())

        def write(path: Path) -> None:
            logger.info("fitting joint's style probe (once for this corpus)")
            StyleProbe.fit(encoder, train, seed).save(path)

        basis = [_RECIPE_VERSION, list(train), json_digest(train), ENCODER, SETTINGS, seed]
        key = "probe-" + json_digest(basis)[:16]
        probe = cached_judge(key, "probe.npz", write, lambda path: StyleProbe.load(path, list(train)))
        return cls(encoder, LanguageModel(loaded[1], default_device()), probe)

    @property
    def signature(self) -> str:
        formula = json_digest([_RECIPE_VERSION, SETTINGS, WEIGHTS])[:8]
        return "+".join([Path(ENCODER).name, Path(LANGUAGE_MODEL).name, formula])

    @property
    def note(self) -> str:
        return (
            "joint is the mean of style × meaning × fluency. "
            f"Its fluency judge, {Path(LANGUAGE_MODEL).name}, knows only English, "
            "and its weights were fitted to model-labelled ratings of English sentences."
        )

    def predict(self, sentences: Sequence[str]) -> list[str | None]:
        """The probe's style for each real sentence. These are the sources too, so their vectors are kept."""
        texts = [normalise(sentence) for sentence in sentences]
        self._encode_sources(texts)
        return [self.probe.styles[int(self._logits[text].argmax())] for text in texts]

    def score(
        self, sources: Sequence[str], outputs: Sequence[str], source_style: str, target_style: str
    ) -> list[Parts]:
        rewrites = [Rewrite(*pair, source_style, target_style) for pair in zip(sources, outputs, strict=True)]
        return [
            found
            if isinstance(found, Parts)
            else Parts(**{part: chance(weights, found) for part, weights in WEIGHTS.items()})
            for found in self.features(rewrites)
        ]

    def features(self, rewrites: Sequence[Rewrite]) -> list[Features | Parts]:
        """An output that is empty or unchanged needs no judge, and gets its parts in place of features."""
        rewrites = [r._replace(source=normalise(r.source), output=normalise(r.output)) for r in rewrites]
        ruled = {rewrite: parts for rewrite in rewrites if (parts := _by_rule(rewrite))}
        new = [each for each in dict.fromkeys(rewrites) if each not in ruled and each not in self._features]
        new.sort(key=lambda rewrite: len(rewrite.output))
        hidden = None if logger.isEnabledFor(logging.INFO) else True  # None: unless on a terminal
        with tqdm(total=len(new), desc="joint", unit=" outputs", delay=2, disable=hidden, leave=False) as bar:
            for start in range(0, len(new), _CHUNK):
                self._add_features(chunk := new[start : start + _CHUNK])
                bar.update(len(chunk))
        return [ruled.get(rewrite) or self._features[rewrite] for rewrite in rewrites]

    def _add_features(self, rewrites: Sequence[Rewrite]) -> None:
        sources, outputs = [each.source for each in rewrites], [each.output for each in rewrites]
        self._encode_sources(sources)
        encodings = self._encode(outputs)
        self._encode(clause for text in outputs for clause in clauses_of(text) if clause not in self._logits)
        unread = [text for text in dict.fromkeys([*sources, *outputs]) if text not in self._surprisals]
        self._surprisals.update(zip(unread, self._language_model.surprisals(unread), strict=True))
        for rewrite in rewrites:
            source = self._judged(rewrite.source, self._sources[rewrite.source])
            output = self._judged(rewrite.output, encodings[rewrite.output])
            self._features[rewrite] = self._compare(rewrite, source, output)

    def _compare(self, rewrite: Rewrite, source: JudgedText, output: JudgedText) -> Features:
        counts, old, new = self.probe.counts, rewrite.source_style, rewrite.target_style
        margins = [
            features.style_margin(self._logits[text], self.probe.styles.index(new))
            for text in (rewrite.output, *clauses_of(rewrite.output))
        ]
        return Features(
            margin=margins[0],
            worst_clause=min(margins),
            residual_style=features.residual_style(source.words, output.words, counts, old, new),
            similarity=features.similarity(source, output),
            lost_detail=features.lost_detail(source, output, counts, old, new),
            likelihood_gain=features.likelihood_gain(source, output, counts),
            disruption=features.disruption(source.surprisals, output.surprisals),
            repetition=features.repetition(source.words, output.words, counts),
        )

    def _judged(self, text: str, encoding: Encoding) -> JudgedText:
        content = self.probe.content(encoding.means)
        return JudgedText(words_of(text), encoding.words, content, self._surprisals[text])

    def _encode_sources(self, texts: Iterable[str]) -> None:
        new = sorted((text for text in dict.fromkeys(texts) if text not in self._sources), key=len)
        for start in range(0, len(new), _CHUNK):
            self._sources |= self._encode(new[start : start + _CHUNK])

    def _encode(self, texts: Iterable[str]) -> dict[str, Encoding]:
        distinct = list(dict.fromkeys(texts))
        encodings = dict(zip(distinct, self._encoder.encode(distinct), strict=True))
        self._logits |= {text: self.probe.logits(encoding.means) for text, encoding in encodings.items()}
        return encodings


def _by_rule(rewrite: Rewrite) -> Parts | None:
    if not (words := words_of(rewrite.output)):
        return _EMPTY
    return _UNCHANGED if words == words_of(rewrite.source) else None
