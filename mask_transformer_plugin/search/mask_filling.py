"""Rewriting by filling masks, plainly or guided, for any network that can fill them."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from ..data.preprocessor import Preprocessor
from ..data.sentence import Sentence
from ..editing.edits import Edit
from ..scoring.protocols import Keys
from ..text.form import QUOTES, TOKENISED_QUOTES, with_tokenised_quotes
from ..text.subwords import Subwords
from ..text.words import word_keys
from .candidates import Candidate, MaskSet, Request, is_subsequence
from .guided import GuidedSearch
from .mask_sets import plain_mask_set
from .options import SearchOptions
from .reranking import AcceptanceEstimator, Cases, Features, corpus_features, repetitions
from .rewriter import Rewriter
from .substitution import substitute, taught_features

_REQUESTS_AT_ONCE = 1024  # bounds the memory for their candidates
_FILLS_IN_PLAIN_DECODING = 8  # so that one is likely to be well-formed
_SPARE_REPETITIONS = 3  # in plain decoding; more are a loop: "great food and great food and great food"


class Hypothesis(NamedTuple):
    tokens: list[int]  # in the task's dictionary, without end-of-sentence
    score: float  # the higher the better
    token_scores: Sequence[float] = ()  # where known: each token's log-probability, and then the end's


# Masked sentences and their target styles -> each sentence's hypotheses, best first.
TokenSearch = Callable[[Sequence[Sentence], Sequence[int]], list[list[Hypothesis]]]


def masked_sentence(request: Request, masks: MaskSet, subwords: Subwords) -> Sentence:
    words, scores = list(map(subwords.encode, request.words)), list(request.masks.scores)
    flags = [index in masks.words for index in range(len(words))]
    for gap in sorted(masks.gaps, reverse=True):
        words.insert(gap, ())
        scores.insert(gap, 0.0)
        flags.insert(gap, True)
    return Sentence(request.source, words, scores, flags)


class MaskFillingRewriter(Rewriter):
    good_enough = 0.3
    characters_at_once = 250_000

    def __init__(self, preprocessor: Preprocessor) -> None:
        self.analyser = self.preprocessor = preprocessor
        self._number = (preprocessor.form.number_placeholder or "").lower()
        if preprocessor.substitutions:
            self.reranker = self.estimator

    @property
    def estimator(self) -> AcceptanceEstimator:
        return AcceptanceEstimator(self._features, "taught" if self.analyser.substitutions else "masked")

    def _features(self, cases: Cases) -> list[Features]:
        # Until a candidate is spliced, it has the corpus's quotation marks, and those are no change.
        cases = [
            (self._with_corpus_quotes(request) if QUOTES.isdisjoint(each.keys) else request, each)
            for request, each in cases
        ]
        scorers, tables = self.analyser.scorers, self.analyser.substitutions
        return taught_features(cases, scorers, tables) if tables else corpus_features(cases, scorers)

    @abstractmethod
    def plain_search(self, options: SearchOptions) -> TokenSearch:
        """The network's own search, which need not keep the unmasked words."""

    @abstractmethod
    def fill_search(self, fills: int) -> TokenSearch:
        """A search for about so many ways to fill the masks, which keeps every other word."""

    def __call__(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        requests = list(map(self._with_corpus_quotes, requests))
        if not options.guided:
            return self._decode_plainly(requests, options)
        search = GuidedSearch(partial(self.fill, options=options), self.analyser.scorers, options)
        starts = range(0, len(requests), _REQUESTS_AT_ONCE)
        found = [own for start in starts for own in search(requests[start : start + _REQUESTS_AT_ONCE])]
        return [
            own + self._substituted(each, own, options) for each, own in zip(requests, found, strict=True)
        ]

    def quick_candidates(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        """The table's, for which the network does not run. Only the search can leave a sentence as it is."""
        return [
            []
            if each.scores and each.scores.style == each.target
            else self._substituted(self._with_corpus_quotes(each), [], options)
            for each in requests
        ]

    def _substituted(
        self, request: Request, found: list[Candidate], options: SearchOptions
    ) -> list[Candidate]:
        """More candidates for the reranker. A table cannot be made to change a given word."""
        table = self.analyser.substitutions.get((request.source, request.target))
        if not table or request.required:
            return []
        known = {each.keys for each in found}
        return [
            each
            for each in substitute(request, table, options.width)
            if each.keys not in known
            and request.allows(each.keys)
            and not self._adds_a_number(request, each.keys)
        ]

    def batch(self) -> AbstractContextManager[None]:
        return self.analyser.ranker.memo.remembering()

    def edits(self, request: Request, candidate: Candidate) -> list[Edit]:
        if candidate.keys == request.keys:
            return []
        return super().edits(self._with_corpus_quotes(request), candidate)

    def _with_corpus_quotes(self, request: Request) -> Request:
        """A quotation mark that the network has never seen makes it write nonsense beside it."""
        knows = self.analyser.scorers.statistics.knows
        if all(map(knows, QUOTES.intersection(request.keys))) or not all(map(knows, TOKENISED_QUOTES)):
            return request
        words = with_tokenised_quotes(request.words)
        return request._replace(words=words, keys=tuple(word_keys(words)), scores=None)

    def fill(self, cases: Sequence[tuple[Request, MaskSet]], options: SearchOptions) -> list[list[Candidate]]:
        """The well-formed ways to fill each mask set."""
        fills = options.width if options.guided else max(options.width, _FILLS_IN_PLAIN_DECODING)
        sentences = [masked_sentence(*case, self.preprocessor.subwords) for case in cases]
        found = self.fill_search(fills)(sentences, [request.target for request, _ in cases])
        filled = []
        for (request, masks), sentence, hypotheses in zip(cases, sentences, found, strict=True):
            if options.guided and masks.words and not masks.gaps:
                hypotheses = _with_deletion(hypotheses, sentence)
            unmasked = [key for index, key in enumerate(request.keys) if index not in masks.words]
            most_repetitions = repetitions(request.keys) if options.guided else math.inf
            filled.append(
                [
                    candidate
                    for candidate in self._candidates(hypotheses, masks)
                    if self._is_well_formed(request, unmasked, candidate.keys)
                    and repetitions(candidate.keys) <= most_repetitions
                ]
            )
        return filled

    def _decode_plainly(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        cases = [(request, plain_mask_set(request, options.strength)) for request in requests]
        free = [index for index, request in enumerate(requests) if not request.by_hand]
        found = self.plain_search(options)(
            [masked_sentence(*cases[index], self.preprocessor.subwords) for index in free],
            [requests[index].target for index in free],
        )
        candidates: list[list[Candidate]] = [[] for _ in requests]
        for index, hypotheses in zip(free, found, strict=True):
            request, masks = cases[index]
            most_repetitions = repetitions(request.keys) + _SPARE_REPETITIONS if options.retry else math.inf
            candidates[index] = [
                candidate
                for candidate in self._candidates(hypotheses, masks)
                if request.allows(candidate.keys) and repetitions(candidate.keys) <= most_repetitions
            ]
        if not options.retry:
            return candidates
        # A plain search may change any word. After a loop or a broken constraint, or with marked spans,
        # only masks are filled.
        again = [index for index, own in enumerate(candidates) if not own and cases[index][1].words]
        for index, fills in zip(again, self.fill([cases[index] for index in again], options), strict=True):
            candidates[index] = fills
        return candidates

    def _candidates(self, hypotheses: Sequence[Hypothesis], masks: MaskSet) -> list[Candidate]:
        decode, keys_of = self.preprocessor.subwords.decode, self.preprocessor.keys_of
        return [
            Candidate(text := decode(each.tokens), keys_of(text), masks, each.score) for each in hypotheses
        ]

    def _is_well_formed(self, request: Request, unmasked: list[str], keys: Keys) -> bool:
        """Subwords can join into a word that nobody wrote, or cling to an unmasked one."""
        source = request.keys
        return (
            keys not in ((), source)
            and is_subsequence(unmasked, keys)
            and all(map(self.analyser.scorers.statistics.knows, set(keys).difference(source)))
            and not self._adds_a_number(request, keys)
            and not request.writes_banned(keys)
        )

    def _adds_a_number(self, request: Request, keys: Keys) -> bool:
        """There would be no number to write in the placeholder's place."""
        return keys.count(self._number) > request.keys.count(self._number)


def _with_deletion(hypotheses: list[Hypothesis], sentence: Sentence) -> list[Hypothesis]:
    """The network has seldom seen a mask that stands for nothing, but many a style is added words."""
    words = zip(sentence.words, sentence.flags, strict=True)
    tokens = [token for word, masked in words if not masked for token in word]
    return [*(each for each in hypotheses if each.tokens != tokens), Hypothesis(tokens, -math.inf)]
