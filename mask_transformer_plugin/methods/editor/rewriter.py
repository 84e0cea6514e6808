"""From a request to the editor's candidates, which change only what the user's constraints allow."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import compress

from ...data.preprocessor import Analyser
from ...editing.changes import Change, find_changes
from ...editing.edits import Edit, output_edits
from ...errors import InputError
from ...nn.batching import map_by_length
from ...search.candidates import Candidate, MaskSet, Request
from ...search.mask_filling import Hypothesis
from ...search.options import SearchOptions
from ...search.reranking import AcceptanceEstimator
from ...search.rewriter import Rewriter
from ...text.form import TextForm
from ...text.words import Word, join_words, word_keys
from .beam_search import Query, beam_search
from .network import EditorNetwork
from .scorer import Encoded, EncoderScorer, editor_features

_TOKENS_PER_BATCH = 2048  # over all paths
_COPY_COST = 4.0  # nats at strength 1, for copying a token that surely must change
_REQUIRED_COST = 20.0  # for copying a word that the user wants changed
_CLEAR_EDIT = 0.7  # without a token this likely to change, five in six greedy rewrites are not good enough
_BEAM_UNDER_CONSTRAINTS = 5  # at least, so that some path is likely to meet them


class EditorRewriter(Rewriter):
    longest_sentence = 64
    copies_unknown_words = True
    good_enough, fallback_beam = 0.55, 4
    characters_at_once = 16_000  # the encoder's states for these and their candidates take about 60 MB

    def __init__(self, network: EditorNetwork, analyser: Analyser) -> None:
        self.network, self._encoder = network, (encoder := EncoderScorer(network))
        self.analyser = replace(analyser, scorers=replace(analyser.scorers, style=encoder))
        features = partial(editor_features, encoder=encoder, meaning=analyser.scorers.meaning)
        self._estimator = AcceptanceEstimator(features, "editor")
        self.reranker = self._estimator
        # The editor chooses case, numbers and articles itself.
        self._prose = replace(
            analyser.form, lowercased=False, number_placeholder=None, article_exceptions=None
        )
        self._with_placeholder = replace(self._prose, number_placeholder=analyser.form.number_placeholder)

    def __call__(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        if options.sampling:
            raise InputError("the editor does not sample; use --beam and --nbest for several outputs")
        config = self.network.config
        unlearnt = {config.styles[request.target] for request in requests}.difference(config.targets)
        if unlearnt and options.retry:  # validation asks for every style, and must not end the run
            raise InputError(
                f"this model learnt to write only {', '.join(config.targets)}, and not {min(unlearnt)}"
            )
        requests = list(map(self._with_unwritable_kept, requests))
        queries = list(map(self._query, requests, self._encoder.score(requests)))
        beam = max(options.width, options.nbest)
        beams = [max(beam, _BEAM_UNDER_CONSTRAINTS) if _is_constrained(each) else beam for each in requests]
        found: list[list[Candidate]] = [[] for _ in requests]
        for width in sorted(set(beams)):
            places = [
                at
                for at, query in enumerate(queries)
                if beams[at] == width
                and requests[at].keys
                and len(query.source.tokens) < self.network.tokens.longest
            ]
            search = partial(beam_search, self.network, beam=width, copy_cost=_COPY_COST * options.strength)
            own, lengths = [queries[at] for at in places], [len(queries[at].source.tokens) for at in places]
            for at, hypotheses in zip(
                places, map_by_length(search, own, _TOKENS_PER_BATCH // width, lengths=lengths), strict=True
            ):
                found[at] = self._candidates(requests[at], hypotheses)
        return found

    def quick_candidates(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        """Greedy ones, except where the full search would most likely only repeat the work."""
        is_easy = [
            not _is_constrained(each) and source.must_change(each.target).max() >= _CLEAR_EDIT
            for each, source in zip(requests, self._encoder.score(requests), strict=True)
        ]
        found = iter(self(list(compress(requests, is_easy)), replace(options, beam=1, nbest=1)))
        return [next(found) if easy else [] for easy in is_easy]

    @property
    def targets(self) -> list[str]:
        return self.network.config.targets

    @property
    def estimator(self) -> AcceptanceEstimator:
        return self._estimator

    def carry_style(self, requests: Sequence[Request]) -> list[bool]:
        config, found = self.network.config, []
        for request, source in zip(requests, self._encoder.score(requests), strict=True):
            others = [at for at in map(config.styles.index, config.targets) if at != request.source]
            found.append(
                max((source.must_change(at).max() for at in others), default=1) >= config.least_change
            )
        return found

    def batch(self) -> AbstractContextManager[None]:
        return self._encoder.memo.remembering()

    def edits(self, request: Request, candidate: Candidate) -> list[Edit]:
        form, words = self._form_and_words(request)
        return output_edits(request.document, words, candidate.text, form, request.kept)

    def _form_and_words(self, request: Request) -> tuple[TextForm, list[Word]]:
        """The request's own words, with their numbers back unless the text itself has placeholders."""
        placeholder = self.analyser.form.number_placeholder
        if placeholder and placeholder in request.text:
            return self._with_placeholder, list(request.words)
        return self._prose, [
            word._replace(text=request.document[word.start : word.end]) if word.text == placeholder else word
            for word in request.words
        ]

    def _with_unwritable_kept(self, request: Request) -> Request:
        can_write = self.network.tokens.can_write
        unwritable = {at for at, word in enumerate(request.words) if not can_write(word.text)}
        return request._replace(kept=request.kept | unwritable - request.required) if unwritable else request

    def _within_writable(self, change: Change, request: Request) -> Change:
        """An output lacks what the tokenizer cannot write, which must not undo a change beside it."""

        def is_lost(at: int) -> bool:
            return at in request.kept and not self.network.tokens.can_write(request.words[at].text)

        if not (rest := [at for at in range(change.first, change.last) if not is_lost(at)]):
            return change
        first, last = rest[0], rest[-1] + 1
        return Change(
            first, last, change.new, request.words[last].spaced if last < change.last else change.then_spaced
        )

    def _query(self, request: Request, source: Encoded) -> Query:
        costs = dict.fromkeys((ids[0] for at in request.kept for ids in self._spellings(request, at)), 0.0)
        for span in _required_spans(request):  # a phrase need not lose every word, so one stands for it
            at = max(span, key=lambda at: (request.masks.scores[at], len(request.keys[at])))
            costs |= {
                ids[0]: _REQUIRED_COST for ids in self._spellings(request, at) if ids[0] in source.tokens
            }
        for word, *others in request.banned:
            if not others and word not in request.keys:
                costs |= {ids[0]: math.inf for ids in self._encodings(word) if len(ids) == 1}
        return Query(source, request.target, costs)

    def _spellings(self, request: Request, index: int) -> Iterator[list[int]]:
        word = request.words[index]
        return self._encodings(request.document[word.start : word.end])

    def _encodings(self, word: str) -> Iterator[list[int]]:
        forms = (space + each for each in (word, word.lower(), word.capitalize()) for space in ("", " "))
        return filter(None, map(self.network.tokens.encode, forms))

    def _candidates(self, request: Request, hypotheses: Sequence[Hypothesis]) -> list[Candidate]:
        form, words = self._form_and_words(request)
        # The user has said that the text needs a rewrite, but not that each of its sentences does.
        rest = (request.document[: words[0].start], request.document[words[-1].end :])
        may_stay = not request.required and any(form.words(part) for part in rest)
        distinct: dict[tuple[str, ...], Candidate] = {}
        for hypothesis in hypotheses:
            text = self.network.tokens.decode(hypothesis.tokens)
            written = form.splitter.plain(text.lower() if request.text.islower() else text)
            changes = find_changes(words, written, request.kept, form.clitics)
            changes = _allowed([self._within_writable(each, request) for each in changes], request)
            masks = MaskSet(
                frozenset(at for change in changes for at in range(change.first, change.last)),
                frozenset(change.first for change in changes if change.first == change.last),
            )
            text = join_words(rewritten := _applied(changes, words, request.document))
            keys = tuple(word_keys(self.analyser.form.words(text)))
            is_done = not any(map(masks.words.isdisjoint, _required_spans(request)))
            if (changes or may_stay) and is_done and request.allows(keys):
                distinct.setdefault(
                    tuple(word_keys(rewritten)), Candidate(text, keys, masks, hypothesis.score)
                )
        return list(distinct.values())


def _is_constrained(request: Request) -> bool:
    return bool(request.kept or request.required or request.banned)


def _required_spans(request: Request) -> list[list[int]]:
    """The runs of words that the user wants changed."""
    spans: list[list[int]] = []
    for at in sorted(request.required):
        if at - 1 not in request.required:
            spans.append([])
        spans[-1].append(at)
    return spans


def _allowed(changes: list[Change], request: Request) -> list[Change]:
    """Without those that touch a kept word, or lie outside the marked spans."""
    fixed = frozenset(range(len(request.words))) - request.required if request.by_hand else request.kept
    allowed = []
    for change in changes:
        old = range(change.first, change.last)
        if not old:
            beside = {change.first - 1, change.first}
            if not (beside.isdisjoint(request.required) if request.by_hand else beside <= fixed):
                allowed.append(change)
        elif fixed.isdisjoint(old):
            allowed.append(change)
        elif len(old) == len(change.new):  # word for word, so each can be taken or left
            swaps = zip(old, change.new, strict=True)
            allowed += [
                Change(at, at + 1, [word], all(each.spaced for each in request.words[at + 1 : at + 2]))
                for at, word in swaps
                if at not in fixed
            ]
    return allowed


def _applied(changes: Sequence[Change], words: Sequence[Word], document: str) -> list[Word]:
    """Words that stay have the case in which they were typed."""
    result = [
        word._replace(text=typed) if (typed := document[word.start : word.end]).lower() == word.text else word
        for word in words
    ]
    for change in reversed(changes):
        following = [
            word._replace(spaced=change.then_spaced) for word in result[change.last : change.last + 1]
        ]
        result[change.first : change.last + 1] = [*change.new, *following]
    return result
