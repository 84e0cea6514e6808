"""Scoring systems on a benchmark, by direction and in total."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from ..corpus.directions import Direction
from ..errors import InputError
from ..files.storage import json_digest
from . import metrics
from .benchmark import Benchmark, direction_name
from .bootstrap import Estimate, resampling_weights
from .fasttext_classifier import SETTINGS
from .judges import ORDER, Classifier, JudgeCheck, Judges, check_classifier, load_judges
from .metrics import InsertionTally, Tally
from .outputs import System
from .pretrained_classifier import PretrainedClassifier
from .tokens import TOKENIZERS, composed

if TYPE_CHECKING:
    from .joint.judge import JointJudge

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scores:
    sentences: int
    empty: int
    estimates: dict[str, Estimate]  # without the metrics that need absent references or judges


@dataclass(frozen=True)
class SystemScores:
    name: str
    total: Scores
    directions: dict[str, Scores]


@dataclass(frozen=True)
class Evaluation:
    systems: list[SystemScores]
    checks: dict[str, JudgeCheck]  # by the metric that the classifier gives
    signature: str
    against: SystemScores | None  # the system that the others are tested against
    notes: Sequence[str] = ()  # what a reader of the figures should know of the judges

    def differences(self, system: SystemScores) -> dict[str, Estimate]:
        if self.against is None or system is self.against:
            return {}
        base = self.against.total.estimates
        return {metric: estimate - base[metric] for metric, estimate in system.total.estimates.items()}


def evaluate(
    benchmark: Benchmark,
    systems: Sequence[System],
    *,
    tokenizer: str | None = None,
    seed: int = 1,
    resamples: int = 1000,
    external: PretrainedClassifier | None = None,
    joint: bool = True,
    against: int = 0,
) -> Evaluation:
    references = {direction: benchmark.references(direction) for direction in systems[0].outputs}
    if any(references.values()) and (lacking := [d for d, files in references.items() if not files]):
        names = ", ".join(map(direction_name, lacking))
        logger.warning("%s has no references, so the total has no ref-BLEU, corpus-BLEU or chrF", names)
    judges = load_judges(benchmark.corpus, tokenizer=tokenizer, seed=seed)
    classifiers = {"acc": judges.classifier}
    checks = {"acc": check_classifier("the fastText judge", judges.classifier, benchmark.held_out())}
    if external:
        classifiers["outside_acc"] = external
        checks["outside_acc"] = check_classifier(external.name, external, benchmark.held_out())
    joint_judge = _load_joint_judge(benchmark, seed) if joint else None
    if joint_judge:
        checks["joint_style"] = check_classifier("joint's style probe", joint_judge, benchmark.held_out())

    scorer = _Scorer(benchmark, references, judges, classifiers, joint_judge, resamples)
    scores = [scorer.score(system) for system in systems]
    signature = _signature(benchmark, references, judges, external, joint_judge, resamples)
    base = scores[against] if resamples and len(scores) > 1 else None
    return Evaluation(scores, checks, signature, base, [joint_judge.note] if joint_judge else [])


def _load_joint_judge(benchmark: Benchmark, seed: int) -> "JointJudge | None":
    """The other metrics need neither transformers nor a network, so a lack of either is no error."""
    from .joint.judge import JointJudge  # it imports torch, which nothing else here needs

    corpus = benchmark.corpus
    try:
        return JointJudge.load({style: corpus.splits["train"][style] for style in corpus.styles}, seed=seed)
    except InputError as error:
        logger.warning("joint is left out (--no-joint skips it): %s", error)
        return None


class _Scorer:
    """Holds what all systems share, the resamples above all: that is what pairs them."""

    def __init__(
        self,
        benchmark: Benchmark,
        references: dict[Direction, list[list[str]]],
        judges: Judges,
        classifiers: dict[str, Classifier],
        joint_judge: "JointJudge | None",
        resamples: int,
    ) -> None:
        self._benchmark = benchmark
        self._references = references
        self._judges = judges
        self._classifiers = classifiers
        self._joint_judge = joint_judge
        self._tokenize = cache(TOKENIZERS[judges.tokenizer])
        # A sentence's transfers to several styles are not independent, so they are drawn together.
        self._weights = {
            style: resampling_weights(len(lines), resamples, np.random.default_rng([judges.seed, index]))
            for index, (style, lines) in enumerate(sorted(benchmark.corpus.splits[benchmark.split].items()))
        }
        self._corpus_metrics = {
            direction: {
                "corpus_bleu": BLEU(lowercase=True, force=True, references=[self._spaced(f) for f in files]),
                "chrf": CHRF(lowercase=True, references=[self._spaced(lines) for lines in files]),
            }
            for direction, files in references.items()
            if files
        }

    def score(self, system: System) -> SystemScores:
        tallies = {direction: self._tally(direction, lines) for direction, lines in system.outputs.items()}
        insertions = [self._insertions(direction, lines) for direction, lines in system.outputs.items()]
        for own, top10 in zip(tallies.values(), metrics.insertion_tallies(insertions), strict=True):
            own["top10"] = top10
        sums = {
            direction: {metric: tally.sums(self._weights[direction.source]) for metric, tally in own.items()}
            for direction, own in tallies.items()
        }

        def pool(directions: Sequence[Direction]) -> Scores:
            estimates = {}
            for metric in metrics.TITLES:
                if all(metric in sums[direction] for direction in directions):
                    pooled = np.sum([sums[direction][metric] for direction in directions], axis=0)
                    values = tallies[directions[0]][metric].formula(pooled)
                    estimates[metric] = Estimate(float(values[0]), values[1:])
            lines = [line for direction in directions for line in system.outputs[direction]]
            return Scores(len(lines), lines.count(""), estimates)

        by_direction = {direction_name(direction): pool([direction]) for direction in tallies}
        return SystemScores(system.name, pool(list(tallies)), by_direction)

    def _tally(self, direction: Direction, lines: list[str]) -> dict[str, Tally | InsertionTally]:
        outputs, sources = self._tokens(lines), self._tokens(self._benchmark.sources(direction))
        log_probabilities = self._judges.language_model.log_probabilities(outputs)
        tallies: dict[str, Tally | InsertionTally] = {
            "self_bleu": metrics.percentage(list(map(metrics.sentence_bleu, outputs, sources))),
            "ppl": metrics.perplexity(log_probabilities, [len(tokens) for tokens in outputs]),
            "copied": metrics.percentage([a == b for a, b in zip(outputs, sources, strict=True)]),
        }
        for metric, classifier in self._classifiers.items():
            predictions = zip(lines, classifier.predict(lines), strict=True)
            tallies[metric] = metrics.percentage(
                [bool(line) and s == direction.target for line, s in predictions]
            )
        if self._joint_judge:
            texts = self._benchmark.sources(direction)
            parts = self._joint_judge.score(texts, lines, direction.source, direction.target)
            tallies |= {
                "joint": metrics.percentage([each.joint for each in parts]),
                "joint_style": metrics.percentage([each.style for each in parts]),
                "joint_meaning": metrics.percentage([each.meaning for each in parts]),
                "joint_fluency": metrics.percentage([each.fluency for each in parts]),
            }
        if files := self._references[direction]:
            first = self._tokens(files[0])
            tallies["ref_bleu"] = metrics.percentage(list(map(metrics.sentence_bleu, outputs, first)))
            for metric, corpus_metric in self._corpus_metrics[direction].items():
                tallies[metric] = metrics.sacrebleu_tally(corpus_metric, self._spaced(lines))
        return tallies

    def _insertions(self, direction: Direction, lines: list[str]) -> list[list[str]]:
        sources = self._tokens(self._benchmark.sources(direction))
        return list(map(metrics.inserted_words, sources, self._tokens(lines)))

    def _tokens(self, lines: list[str]) -> list[list[str]]:
        return [self._tokenize(line) for line in lines]

    def _spaced(self, lines: list[str]) -> list[str]:
        """sacreBLEU's tokeniser takes raw text, but cannot find the words of a script without spaces."""
        if self._judges.tokenizer == "nltk":
            return [composed(line) for line in lines]
        return [" ".join(tokens) for tokens in self._tokens(lines)]


def _signature(
    benchmark: Benchmark,
    references: dict[Direction, list[list[str]]],
    judges: Judges,
    external: PretrainedClassifier | None,
    joint_judge: "JointJudge | None",
    resamples: int,
) -> str:
    scored = [[benchmark.sources(direction), files] for direction, files in references.items()]
    complete = list(references) == benchmark.all_directions
    fields = {
        "train": judges.train_digest[:8],
        benchmark.split: json_digest(scored)[:8],
        "directions": "all" if complete else ",".join(map(direction_name, references)),
        "refs": ",".join(map(str, sorted({len(files) for files in references.values()}))),
        "tok": f"nltk-{version('nltk')}-by-sentence" if judges.tokenizer == "nltk" else judges.tokenizer,
        "case": "lower",
        "acc": "fasttext-{wordNgrams}gram-{dim}d-{epoch}ep".format(**SETTINGS),
        "bleu": "sentence-unsmoothed",
        "ppl": f"kn{ORDER}",
        "sacrebleu": f"{version('sacrebleu')}-13a",
        "resamples": resamples,
        "seed": judges.seed,
        "version": version("mask-transformer"),
    }
    if joint_judge:
        fields["joint"] = joint_judge.signature
    if external:
        labels = ",".join(f"{label}={style}" for label, style in sorted(external.labels.items()))
        fields["outside"] = f"{external.name}({labels})"
    return "|".join(f"{key}:{value}" for key, value in fields.items())
