"""Where to mask: the masker's choice for plain decoding, and the sets that guided decoding may try."""

from collections.abc import Sequence

from ..text.words import is_punctuation
from .candidates import MaskSet, Request
from .options import DEFAULT_STRENGTH

# Chosen on Yelp's valid split.
_NEXT_WORDS = 2  # how many of the likeliest words, and of the neighbours, may widen a mask set
_FIRST_SETS = ((0,), (1,), (2,), (0, 1), (0, 2), (0, 1, 2), (0, 1, 2, 3))  # of the words, by their rank
_MASKER_WEIGHT = 2.0  # of the masker's score against the style attribution


def plain_mask_set(request: Request, strength: float) -> MaskSet:
    """The masker's masks at the default strength, half as many at 0, and twice as many at 1."""
    if request.by_hand or not request.may_change:
        return MaskSet(request.required)
    scores, flags = request.masks
    if strength == DEFAULT_STRENGTH and not request.kept:
        return MaskSet(request.required.union([index for index, masked in enumerate(flags) if masked]))
    choices = [
        index
        for index, score in enumerate(scores)
        if (score > 0 or flags[index]) and index not in request.kept
    ]
    choices.sort(key=lambda index: (not flags[index], -scores[index]))
    count = int(sum(flags) * 4 ** (strength - DEFAULT_STRENGTH) + 0.5)
    return MaskSet(request.required | frozenset(choices[:count]))


def rank_words(request: Request, attributions: Sequence[float]) -> list[int]:
    """The words that may be masked, by their style attribution and the masker's score."""
    scores = request.masks.scores
    words = [
        index for index, key in enumerate(request.keys) if not (index in request.kept or is_punctuation(key))
    ]
    return sorted(words, key=lambda index: -attributions[index] - _MASKER_WEIGHT * scores[index])


def first_mask_sets(request: Request, ranked: Sequence[int]) -> list[MaskSet]:
    if request.required or request.by_hand:
        return [MaskSet(request.required)] if request.required else []
    if not ranked:
        return []
    mask_sets = [
        MaskSet(frozenset([ranked[rank] for rank in ranks]))
        for ranks in _FIRST_SETS
        if ranks[-1] < len(ranked)
    ]
    # A negation often goes in or comes out beside the word that carries the style.
    word = ranked[0]
    mask_sets += [MaskSet(frozenset([word, beside])) for beside in (word - 1, word + 1) if beside in ranked]
    gaps = [gap for gap in (word, word - 1) if gap >= 0 and not {gap - 1, gap} <= request.kept]
    mask_sets += [MaskSet(gaps=frozenset([gap])) for gap in gaps]
    end = len(request.keys) - is_punctuation(request.keys[-1])
    if not {end - 1, end} <= request.kept:  # some styles are a phrase that is added there
        mask_sets.append(MaskSet(gaps=frozenset([end])))
    return _with_whole_words(request, mask_sets)


def wider_mask_sets(request: Request, masks: MaskSet, ranked: Sequence[int]) -> list[MaskSet]:
    ranked = [] if request.by_hand else [word for word in ranked if word not in masks.words]
    beside = [word for word in ranked if word - 1 in masks.words or word + 1 in masks.words]
    words = dict.fromkeys([*ranked[:_NEXT_WORDS], *beside[:_NEXT_WORDS]])
    return _with_whole_words(request, [MaskSet(masks.words | {word}, masks.gaps) for word in words])


def _with_whole_words(request: Request, mask_sets: list[MaskSet]) -> list[MaskSet]:
    """A clitic goes with its stem, or "ca n't" would leave "ca". Nothing is put between the two."""
    if not request.clitics:
        return mask_sets
    whole = []
    for words, gaps in mask_sets:
        stems = {index - 1 for index in words & request.clitics}
        if not stems & request.kept and not gaps & request.clitics:
            whole.append(MaskSet(words | stems, gaps))
    return whole
