"""Candidates and features from a table of substitutions, for a masked model that has been taught one."""

import math
from collections.abc import Sequence
from operator import attrgetter

from ..scoring.protocols import Scorers
from ..scoring.substitutions import Substitution, Substitutions, SubstitutionTable
from ..text.words import join_words, word_keys
from .candidates import Candidate, MaskSet, Request
from .reranking import Cases, Features, corpus_features, differences_in, squashed

_UNSEEN_CHANCE = 0.002  # of an edit that is not in the table

_Path = tuple[float, tuple[Substitution, ...]]  # its log-probability, and its edits


def substitute(request: Request, table: SubstitutionTable, count: int) -> list[Candidate]:
    """The likeliest outputs if each word either stays or is in an edit, and no two edits touch."""
    keys, allowed, beam = request.keys, _allowed(request, table), 2 * count
    # paths[at] have dealt with the words before `at`, of which the last stays.
    paths: list[list[_Path]] = [[(0.0, ())], *([] for _ in range(len(keys) + 1))]
    staying = [*(math.log1p(-table.must_change(key)) for key in keys), 0.0]
    for at in range(len(keys) + 1):
        best = sorted(paths[at], reverse=True)[:beam]
        paths[at + 1] += [(score + staying[at], edits) for score, edits in best]
        for last, own in allowed[at].items():
            # The i-th path with the j-th edit is behind i * j - 1 others that end at the same word.
            paths[last + 1] += [
                (score + math.log(each.chance) + staying[last], (*edits, each))
                for rank, each in enumerate(own[:beam], 1)
                for score, edits in best[: beam // rank]
            ]
    distinct: dict[tuple[str, ...], Candidate] = {}
    for score, edits in sorted(paths[-1], reverse=True):
        if edits and len(distinct) < count:
            candidate = _applied(request, edits, score)
            distinct.setdefault(candidate.keys, candidate)
    return list(distinct.values())


def _allowed(request: Request, table: SubstitutionTable) -> list[dict[int, list[Substitution]]]:
    """By where they start and end, the likeliest first."""
    allowed: list[dict[int, list[Substitution]]] = [{} for _ in range(len(request.keys) + 1)]
    for each in sorted(table.substitutions(request.keys), key=attrgetter("chance", "new"), reverse=True):
        touched = range(each.first, each.last) or [each.first - 1, each.first]
        splits_a_word = each.first in request.clitics and each.first == each.last
        if request.kept.isdisjoint(touched) and not splits_a_word:
            allowed[each.first].setdefault(each.last, []).append(each)
    return allowed


def _applied(request: Request, edits: Sequence[Substitution], score: float) -> Candidate:
    words = list(request.words)
    for first, last, new, _ in reversed(edits):
        like = request.words[min(max(first, 1), len(request.words) - 1)]  # spaced as the words there are
        words[first:last] = [like._replace(text=key) for key in new]
    masks = MaskSet(
        frozenset(at for each in edits for at in range(each.first, each.last)),
        frozenset(each.first for each in edits if each.first == each.last),
    )
    return Candidate(join_words(words), tuple(word_keys(words)), masks, score)


def taught_features(cases: Cases, scorers: Scorers, tables: Substitutions) -> list[Features]:
    """The corpus's features, and what the table says of the edits and of the words that stay."""
    aligned = differences_in(cases)
    found = corpus_features(cases, scorers, aligned)
    for features, (request, candidate), edits in zip(found, cases, aligned, strict=True):
        table = tables[request.source, request.target]
        chances = [math.log(table.chance_of(request.keys, *each) + _UNSEEN_CHANCE) for each in edits]
        lost = [table.must_change(key) for first, last, _ in edits for key in request.keys[first:last]]
        # Words that are written may call for a change themselves.
        left = [table.must_change(key) for key in candidate.keys]
        features |= {
            "edit_log_probability": squashed(sum(chances)),
            "worst_edit": min(chances, default=math.log(_UNSEEN_CHANCE)),
            "needless": squashed(len(lost) - sum(lost)),
            "best_lost": max(lost, default=0),
            "worst_token": max(left, default=0),
            "edits_left": squashed(sum(each**2 for each in left)),
        }
    return found
