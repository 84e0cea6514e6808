"""Guessing scores from the ranker's reading of the source, so that few masks are filled and few fills read.

A guess only decides what is tried. Most numbers are a least-squares fit to scores on Yelp's valid split.
"""

import math
from typing import NamedTuple

from ..ranking.ranker import Verdict
from .choice import Chooser, leftover, mean_f1
from .hypothesis import Output, Plan

_NEUTRAL_MARGIN = 3.5  # of an output that keeps no word
_HOLD_IN_CONTEXT, _HOLD_BY_COUNTS, _HOLD_BY_ATTENTION = 0.2, 0.3, 1.2
_NEW_LEAN = 0.7  # what a new word's lean takes from the margin
_SURE_PART = 0.8  # of a term that the guess sees only through the source or the generator
_LOST_WORD = 0.8  # nats of fluency
_DELETION = 1.0  # stands for the generator's score, which is too low for writing nothing
_UNEXPLAINED = 0.6  # of the source's margin that the holds miss, the part that is shared out among them
_DOUBT = 2.0  # the error of a guessed margin
_FILL_MARGIN = 1.7  # what a mask's best fill usually adds
_TURNED = 0.3  # the part of a word's hold that a word put just before it undoes, as "not" does


class _Outline(NamedTuple):
    """A plan's outputs, before their new words."""

    margin: float
    rest: float  # their fluency, against the source's
    masks: int
    shared: list[int]  # their phrases of each length that the source has too


class Guesser:
    def __init__(self, chooser: Chooser, verdict: Verdict) -> None:
        request, weights = chooser.request, chooser.weights
        self._chooser, self._keys, self._outlines = chooser, request.keys, dict[Plan, _Outline]()
        self._traits = list(map(chooser.traits.__getitem__, request.keys))
        in_source, in_target = (
            verdict.words[style].tolist() for style in (request.sentence.style, request.target)
        )
        self.holds = [  # how much of the margin each word takes while it stays
            _HOLD_IN_CONTEXT * (own - other)
            + _SURE_PART * weights.leftover_in_context * leftover([own - other])
            + _HOLD_BY_COUNTS * traits.lean
            + weights.leftover_words * traits.leftover
            + _HOLD_BY_ATTENTION * attention
            for own, other, traits, attention in zip(
                in_source, in_target, self._traits, verdict.attention, strict=False
            )
        ]
        # The source's true margin is known. What the holds miss of it goes mostly to the firmest.
        unexplained = _NEUTRAL_MARGIN - sum(self.holds) - chooser.margin(request.keys, verdict)
        if unexplained > 0 and (firm := sum([hold**2 for hold in self.holds if hold > 0])):
            self.holds = [hold + _UNEXPLAINED * max(0, hold) ** 2 * unexplained / firm for hold in self.holds]
        pairs = zip(in_target, self._traits, strict=False)
        self._oddness = [-chance - weights.variety * traits.rarity for chance, traits in pairs]
        # Guesses are on the scale of true scores.
        self._base = chooser.style_weight * chooser.wanted_margin + in_target[-1] - sum(self._oddness)

    def plan(self, plan: Plan) -> float:
        outline = self._outline(plan)
        subject = self._chooser.weights.subject * sum([self._traits[word].subject for word in plan.words])
        length = len(self._keys) - len(plan.words) + outline.masks
        return self._total(outline, _FILL_MARGIN * outline.masks, length) - subject

    def fill(self, output: Output) -> float:
        chooser, outline, new = self._chooser, self._outline(output.plan), list(output.keys)
        for index, key in enumerate(self._keys):
            if index not in output.plan.words:
                new.remove(key)
        margin, fluency = 0.0, output.score if new else _DELETION
        for rarity, lean, left, _ in map(chooser.traits.__getitem__, new):
            margin -= _NEW_LEAN * lean + chooser.weights.leftover_words * left
            fluency += _SURE_PART * chooser.weights.variety * rarity
        return self._total(outline, margin, len(output.keys)) + fluency + chooser.kinship(output.keys)

    def _total(self, outline: _Outline, new_margin: float, length: int) -> float:
        chooser = self._chooser
        lack = chooser.wanted_margin - outline.margin - new_margin
        style = -chooser.style_weight * (lack + math.hypot(lack, _DOUBT)) / 2
        overlap = chooser.weights.overlap * mean_f1(outline.shared, len(self._keys), length)
        return self._base + style + outline.rest + overlap

    def _outline(self, plan: Plan) -> _Outline:
        if (outline := self._outlines.get(plan)) is None:
            words, gaps = plan
            starts = {word for word in words if word - 1 not in words} | gaps
            following = {word + 1 for word in words}.union(gaps) - words - {len(self._keys)}
            undone = sum([self.holds[word] for word in words])
            undone += _TURNED * sum([max(self.holds[gap : gap + 2], default=0) for gap in gaps])
            fluency = sum([self._oddness[word] - _LOST_WORD for word in words])
            fluency += _SURE_PART * sum([self._oddness[word] for word in following])
            outline = _Outline(
                _NEUTRAL_MARGIN - sum(self.holds) + undone, fluency, len(starts), self._shared(plan)
            )
            self._outlines[plan] = outline
        return outline

    def _shared(self, plan: Plan) -> list[int]:
        kept = (1 << len(self._keys)) - 1 - sum([1 << word for word in plan.words])  # a bit for each word
        pairs = kept & (kept & ~sum([1 << gap for gap in plan.gaps])) >> 1
        triples = pairs & pairs >> 1
        return [bits.bit_count() for bits in (kept, pairs, triples, triples & triples >> 1)]
