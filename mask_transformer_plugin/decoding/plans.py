"""The masks that guided decoding may try: the words that hold the style most, then one more at a time."""

from collections.abc import Sequence

from ..text.words import is_punctuation
from .hypothesis import Plan, Request

_NEXT_WORDS = 2  # how many of the likeliest words, and of the neighbours, may widen a plan
_FIRST_SETS = ((0,), (1,), (2,), (0, 1), (0, 2), (0, 1, 2), (0, 1, 2, 3))  # of the words, by their rank
_MASKER_WEIGHT = 2.0


def rank_words(request: Request, holds: Sequence[float]) -> list[int]:
    """The words that may be masked, by their hold on the style and the masker's score."""
    scores = request.sentence.scores
    words = [
        index for index, key in enumerate(request.keys) if not (index in request.kept or is_punctuation(key))
    ]
    return sorted(words, key=lambda index: -holds[index] - _MASKER_WEIGHT * scores[index])


def first_plans(request: Request, ranked: Sequence[int]) -> list[Plan]:
    if request.required or request.by_hand:
        return [Plan(request.required)] if request.required else []
    if not ranked:
        return []
    plans = [
        Plan(frozenset([ranked[rank] for rank in ranks])) for ranks in _FIRST_SETS if ranks[-1] < len(ranked)
    ]
    for word in ranked[:1]:
        # A negation often goes in or comes out beside the word that carries the style.
        plans += [Plan(frozenset([word, beside])) for beside in (word - 1, word + 1) if beside in ranked]
        gaps = [gap for gap in (word, word - 1) if gap >= 0 and not {gap - 1, gap} <= request.kept]
        plans += [Plan(gaps=frozenset([gap])) for gap in gaps]
    end = len(request.keys) - is_punctuation(request.keys[-1])
    if not {end - 1, end} <= request.kept:  # some styles are a phrase that is added there
        plans.append(Plan(gaps=frozenset([end])))
    return _with_whole_words(request, plans)


def wider_plans(request: Request, plan: Plan, ranked: Sequence[int]) -> list[Plan]:
    ranked = [] if request.by_hand else [word for word in ranked if word not in plan.words]
    beside = [word for word in ranked if word - 1 in plan.words or word + 1 in plan.words]
    words = dict.fromkeys([*ranked[:_NEXT_WORDS], *beside[:_NEXT_WORDS]])
    return _with_whole_words(request, [Plan(plan.words | {word}, plan.gaps) for word in words])


def _with_whole_words(request: Request, plans: list[Plan]) -> list[Plan]:
    """A clitic goes with its stem, or "ca n't" would leave "ca". Nothing is put between the two."""
    if not request.clitics:
        return plans
    whole = []
    for words, gaps in plans:
        stems = {index - 1 for index in words & request.clitics}
        if not stems & request.kept and not gaps & request.clitics:
            whole.append(Plan(words | stems, gaps))
    return whole
