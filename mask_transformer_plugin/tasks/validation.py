"""Scoring transfers of the valid split without references, to choose checkpoints and to know when to stop."""

import logging
import math
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from fairseq import metrics

from ..data.preprocessor import Analyser
from ..methods.checkpoints import History
from ..methods.options import is_stock_command
from ..scoring.protocols import Text
from ..search.candidates import Candidate, Request

logger = logging.getLogger(__name__)

SCORE = "transfer_score"
PARTS = ("style", "content", "fluency")
MEASURES = (*PARTS, "words_kept", "copied")


class Advice(NamedTuple):
    """What to do about a poor model, in the options of the command that was run."""

    if_copying: str
    if_losing_content: str


def advice_for(run: Namespace, *, fills_masks: bool) -> Advice:
    """`run` has fairseq-train's options."""
    is_stock = is_stock_command(run)
    longer = f"for longer, with {'--max-update' if is_stock else '--updates or --minutes'}"
    if not fills_masks:
        return Advice(*[f"Train {longer}, or give more --pairs"] * 2)
    if not is_stock:  # its models decode by guided search, which validation is too quick to try
        return Advice(
            f"Train {longer}, or prepare the corpus with a larger --mask-share",
            "Guided decoding, which `transfer` uses by default, keeps the unmasked words all the same. "
            f"If it fills the masks badly, train {longer}",
        )
    has_rounds = run.reconstruction_updates < run.max_update
    remedy = "raise --reconstruction-updates, or lower --generator-lr" if has_rounds else f"train {longer}"
    return Advice(
        f"Train {longer}, or raise --mask-share", f"It has collapsed or has not learnt yet: {remedy}"
    )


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

    def __init__(self, analyser: Analyser, advice: Advice) -> None:
        self._analyser, self._advice = analyser, advice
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
        fault = diagnose(self._advice, copied=stats["copied"], content=stats["content"], distinct=distinct)
        if warn and fault:
            logger.warning(fault)


def diagnose(advice: Advice, *, copied: float, content: float, distinct: float) -> str | None:
    """`copied` and `content` are percentages; `distinct` is distinct outputs for each distinct source."""
    if copied > 50:
        return (
            f"in plain decoding the model mostly copies: {copied:.0f}% of its outputs equal their input. "
            + advice.if_copying
        )
    if distinct < 0.5 or content < 30:
        return (
            f"in plain decoding the model keeps {content:.0f}% of the content, and "
            f"{min(distinct, 1):.0%} of its outputs are distinct. {advice.if_losing_content}"
        )
    return None


def reduce_transfer_metrics(logging_outputs: list[dict[str, Any]]) -> None:
    if count := sum(float(log.get("transfers", 0)) for log in logging_outputs):
        for name in MEASURES:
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
