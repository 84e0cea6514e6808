"""Which masks guided decoding tries: first single words, and then one more word at a time."""

from collections.abc import Sequence

import numpy as np

from ..masking.classifier import AttentionClassifier
from ..text.words import is_punctuation
from .hypothesis import Plan, Request

_FIRST_WORDS, _NEXT_WORDS = 3, 2  # how many of the likeliest words are tried in the first round, and later
_HIDDEN = ""  # no word's key, so the classifier reads it as unknown


def rank_words(classifier: AttentionClassifier, cases: Sequence[tuple[Request, Plan]]) -> list[list[int]]:
    """For each plan, the words it could mask next, by the masker's score and the effect of hiding each."""
    choices = [_open_words(request, plan) for request, plan in cases]
    trials = [
        [_HIDDEN if index == word or index in plan.words else key for index, key in enumerate(request.keys)]
        for (request, plan), words in zip(cases, choices, strict=True)
        for word in words
    ]
    readings, ranked = iter(classifier.read(trials)), []
    for (request, _), words in zip(cases, choices, strict=True):
        if words:
            chances = np.log(np.array([next(readings).probabilities for _ in words]) + 1e-30)
            effects = chances[:, request.target] - chances[:, request.sentence.style]
            effects = (effects - effects.min()) / max(1e-3, np.ptp(effects))
            priority = effects + np.array(request.sentence.scores)[words]
            words = [words[index] for index in np.argsort(-priority, kind="stable")]
        ranked.append(words)
    return ranked


def first_plans(request: Request, ranked: Sequence[int]) -> list[Plan]:
    if request.required or request.by_hand:
        return [Plan(request.required)] if request.required else []
    plans = [Plan(frozenset([word])) for word in ranked[:_FIRST_WORDS]]
    for word in ranked[:1]:
        # A negation often goes in or comes out beside the word that carries the style.
        plans += [Plan(frozenset([word, beside])) for beside in (word - 1, word + 1) if beside in ranked]
        plans += [Plan(frozenset([word]), frozenset([word]))]
        gaps = [gap for gap in (word, word - 1) if gap >= 0 and not {gap - 1, gap} <= request.kept]
        plans += [Plan(gaps=frozenset([gap])) for gap in gaps]
    return _with_whole_words(request, plans)


def wider_plans(request: Request, plan: Plan, ranked: Sequence[int]) -> list[Plan]:
    beside = [word for word in ranked if {word - 1, word + 1} & plan.words]
    words = [] if request.by_hand else dict.fromkeys([*ranked[:_NEXT_WORDS], *beside[:_NEXT_WORDS]])
    return _with_whole_words(request, [plan._replace(words=plan.words | {word}) for word in words])


def _with_whole_words(request: Request, plans: Sequence[Plan]) -> list[Plan]:
    """A clitic goes with its stem, or "ca n't" would leave "ca". Nothing is put between the two."""
    whole = []
    for words, gaps in plans:
        stems = {index - 1 for index in words & request.clitics}
        if not stems & request.kept and not gaps & request.clitics:
            whole.append(Plan(words | stems, gaps))
    return list(dict.fromkeys(whole))


def _open_words(request: Request, plan: Plan) -> list[int]:
    taken = request.kept | plan.words
    return [index for index, key in enumerate(request.keys) if index not in taken and not is_punctuation(key)]
