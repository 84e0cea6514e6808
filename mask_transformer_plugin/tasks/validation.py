"""Scoring transfers of the valid split without references, to choose checkpoints and to know when to stop."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from fairseq import metrics

from ..data.preprocessor import Analyser
from ..methods.checkpoints import History
from ..scoring.protocols import Text
from ..search.candidates import Candidate, Request

logger = logging.getLogger(__name__)

SCORE = "transfer_score"
PARTS = ("style", "content", "fluency")
_MEASURES = (*PARTS, "words_kept", "copied")


def words_kept(source: Sequence[str], output: Sequence[str]) -> float:
    """The share of the source's words that the output has too."""
    return (Counter(source) & Counter(output)).total() / len(source)


def content_overlap(source: Sequence[str], output: Sequence[str]) -> float:
    """F1 over the words and the pairs of neighbouring words."""
    wanted, found = (Counter([*words, *pairwise(words)]) for words in (source, output))
    return 2 * (wanted & found).total() / (wanted.total() + found.total())


def transfer_score(style: float, content: float, fluency: float) -> float:
    """The geometric mean, which is low for a model that gives up any one of the three."""
    return (style * content * fluency) ** (1 / 3)


class TransferValidator:
    """The judges are the prepared folder's own. The scorer's take no part in training."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._sources: set[tuple[str, ...]] = set()
        self._outputs: set[tuple[str, ...]] = set()

    def fluency(self, sources: Sequence[Text], outputs: Sequence[Text]) -> list[float]:
        """The source's perplexity over the output's, at most 1. Each is read in the style that suits it."""
        before, after = (
            [scores.words.mean(axis=1).max() for scores in self._analyser.scorers.fluency.score(rows)]
            for rows in (sources, outputs)
        )
        return [
            math.exp(min(0, new - old)) if output.keys else 0
            for output, old, new in zip(outputs, before, after, strict=True)
        ]

    def score(self, sources: Sequence[Request], outputs: Sequence[Candidate]) -> dict[str, float]:
        """Sums over a batch."""
        before, after = [each.keys for each in sources], [each.keys for each in outputs]
        targets = [each.target for each in sources]
        self._sources.update(before)
        self._outputs.update(after)
        styles = self._analyser.masker.classifier.predict(after)
        return {
            "transfers": len(sources),
            "style": sum(style == target for style, target in zip(styles, targets, strict=True)),
            "content": sum(map(content_overlap, before, after)),
            "fluency": sum(self.fluency(sources, outputs)),
            "words_kept": sum(map(words_kept, before, after)),
            "copied": sum(source == output for source, output in zip(before, after, strict=True)),
        }

    def summarise(self, stats: dict[str, Any], *, warn: bool) -> None:
        """Sum up one validation, and start afresh for the next."""
        logger.info(
            "valid after %d updates: score %.1f (style %.1f, content %.1f, fluency %.1f)",
            *(stats[name] for name in ("num_updates", SCORE, *PARTS)),
        )
        distinct = len(self._outputs) / max(1, len(self._sources))
        self._sources, self._outputs = set(), set()
        if warn and (fault := diagnose(copied=stats["copied"], content=stats["content"], distinct=distinct)):
            logger.warning(fault)


def diagnose(*, copied: float, content: float, distinct: float) -> str | None:
    """`copied` and `content` are percentages; `distinct` is distinct outputs for each distinct source."""
    if copied > 50:
        return (
            f"the model mostly copies: {copied:.0f}% of its outputs equal their input. "
            "Mask more (prepare --mask-share), or train for longer"
        )
    if distinct < 0.5 or content < 30:
        return (
            f"the model has collapsed or has not learnt yet: it keeps {content:.0f}% of the content, and "
            f"{min(distinct, 1):.0%} of its outputs are distinct. "
            "Reconstruct for longer, or lower --generator-lr"
        )
    return None


def reduce_transfer_metrics(logging_outputs: list[dict[str, Any]]) -> None:
    if count := sum(float(log.get("transfers", 0)) for log in logging_outputs):
        for name in _MEASURES:
            total = sum(float(log.get(name, 0)) for log in logging_outputs)
            metrics.log_scalar(name, 100 * total / count, count, round=2)
        metrics.log_derived(SCORE, lambda meters: round(transfer_score(*(meters[p].avg for p in PARTS)), 3))


def with_validation(history: History, stats: dict[str, Any]) -> History:
    """Of several valid subsets the first counts, as it does for the best checkpoint."""
    if history and history[-1]["updates"] == stats["num_updates"]:
        return history
    # In bits for a token under either criterion; the adversarial one's `loss` is for a sentence.
    loss = stats.get("reconstruction_loss", stats["loss"])
    scores = {name: float(stats[name]) for name in (SCORE, *PARTS)}
    return [*history, {"updates": stats["num_updates"], "loss": float(loss), **scores}]
