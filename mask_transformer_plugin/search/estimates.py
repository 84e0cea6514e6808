"""Estimating an edit's score from the source's scores, so that few masks are filled and few fills scored.

Each word gets a style attribution: how much of the style margin it takes away while it stays. An estimate
only decides what is tried. The constants were fitted by least squares to true scores on Yelp's valid
split, or tuned there.
"""

import math
from typing import NamedTuple

from ..scoring.overlap import mean_f1
from ..scoring.protocols import CandidateScores
from .candidates import Candidate, MaskSet
from .objective import SearchObjective, residual_style

_NEUTRAL_MARGIN = 3.5  # of an output that keeps no word
_CONTEXT_WEIGHT, _COUNT_WEIGHT, _ATTENTION_WEIGHT = 0.2, 0.3, 1.2  # in a word's attribution
_NEW_WORD_WEIGHT = 0.7  # what a new word's log-frequency ratio takes from the margin
_SHRINKAGE = 0.8  # of a term that the estimate sees only through the source or the generator
_LOST_WORD_COST = 0.8  # nats of fluency
_DELETION_SCORE = 1.0  # stands for the generator's score, which is too low for writing nothing
_UNEXPLAINED_SHARE = 0.6  # of the source's margin that the attributions miss, the part that is added to them
_MARGIN_ERROR = 2.0  # of an estimated margin
_FILL_MARGIN = 1.7  # what a mask's best fill usually adds
_NEGATED_SHARE = 0.3  # of a word's attribution, which a word put just before it undoes, as "not" does


class _Outline(NamedTuple):
    """A mask set's candidates, before their new words."""

    margin: float
    fluency: float  # against the source's
    masks: int
    shared: list[int]  # their n-grams of each order that the source has too


class Estimator:
    def __init__(self, objective: SearchObjective, scores: CandidateScores) -> None:
        request, weights = objective.request, objective.weights
        self._objective, self._keys, self._outlines = objective, request.keys, dict[MaskSet, _Outline]()
        self._features = list(map(objective.features.__getitem__, request.keys))
        in_source, in_target = (scores.words[style].tolist() for style in (request.source, request.target))
        attributions = [
            _CONTEXT_WEIGHT * (own - other)
            + _SHRINKAGE * weights.residual_in_context * residual_style([own - other])
            + _COUNT_WEIGHT * features.log_ratio
            + weights.residual_by_counts * features.residual
            + _ATTENTION_WEIGHT * attention
            for own, other, features, attention in zip(
                in_source, in_target, self._features, scores.attention, strict=False
            )
        ]
        # The source's true margin is known. What the attributions miss of it goes mostly to the largest.
        unexplained = _NEUTRAL_MARGIN - sum(attributions) - objective.style_margin(request.keys, scores)
        if unexplained > 0 and (squares := sum([each**2 for each in attributions if each > 0])):
            attributions = [
                each + _UNEXPLAINED_SHARE * max(0, each) ** 2 * unexplained / squares for each in attributions
            ]
        self.attributions = attributions
        pairs = zip(in_target, self._features, strict=False)
        self._disfluency = [-chance - weights.unigram * features.surprisal for chance, features in pairs]
        # Estimates are on the scale of true scores.
        self._base = objective.style_weight * objective.wanted_margin + in_target[-1] - sum(self._disfluency)

    def of_mask_set(self, masks: MaskSet) -> float:
        outline = self._outline(masks)
        content = self._objective.weights.content * sum(
            [self._features[word].content for word in masks.words]
        )
        length = len(self._keys) - len(masks.words) + outline.masks
        return self._total(outline, _FILL_MARGIN * outline.masks, length) - content

    def of_candidate(self, candidate: Candidate) -> float:
        objective, outline, new = self._objective, self._outline(candidate.masks), list(candidate.keys)
        for index, key in enumerate(self._keys):
            if index not in candidate.masks.words:
                new.remove(key)
        margin, fluency = 0.0, candidate.score if new else _DELETION_SCORE
        for surprisal, log_ratio, residual, _ in map(objective.features.__getitem__, new):
            margin -= _NEW_WORD_WEIGHT * log_ratio + objective.weights.residual_by_counts * residual
            fluency += _SHRINKAGE * objective.weights.unigram * surprisal
        total = self._total(outline, margin, len(candidate.keys))
        return total + fluency + objective.substitution(candidate.keys)

    def _total(self, outline: _Outline, new_margin: float, length: int) -> float:
        objective = self._objective
        lack = objective.wanted_margin - outline.margin - new_margin
        style = (
            -objective.style_weight * (lack + math.hypot(lack, _MARGIN_ERROR)) / 2
        )  # a smooth max(0, lack)
        meaning = objective.weights.meaning * mean_f1(outline.shared, len(self._keys), length)
        return self._base + style + outline.fluency + meaning

    def _outline(self, masks: MaskSet) -> _Outline:
        if (outline := self._outlines.get(masks)) is None:
            words, gaps = masks
            starts = {word for word in words if word - 1 not in words} | gaps
            following = {word + 1 for word in words}.union(gaps) - words - {len(self._keys)}
            undone = sum([self.attributions[word] for word in words])
            undone += _NEGATED_SHARE * sum([max(self.attributions[gap : gap + 2], default=0) for gap in gaps])
            fluency = sum([self._disfluency[word] - _LOST_WORD_COST for word in words])
            fluency += _SHRINKAGE * sum([self._disfluency[word] for word in following])
            margin = _NEUTRAL_MARGIN - sum(self.attributions) + undone
            outline = self._outlines[masks] = _Outline(margin, fluency, len(starts), self._shared(masks))
        return outline

    def _shared(self, masks: MaskSet) -> list[int]:
        kept = (1 << len(self._keys)) - 1 - sum([1 << word for word in masks.words])  # a bit for each word
        pairs = kept & (kept & ~sum([1 << gap for gap in masks.gaps])) >> 1
        triples = pairs & pairs >> 1
        return [bits.bit_count() for bits in (kept, pairs, triples, triples & triples >> 1)]
