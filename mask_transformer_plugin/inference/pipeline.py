"""The one way from texts to edits, for the API, the report and fairseq's commands alike.

texts -> sentences -> requests -> a method's candidates -> reranking -> edits -> confidence and quality
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..data.preprocessor import Analyser
from ..editing.edits import apply_edits
from ..scoring.protocols import Keys
from ..search.candidates import Candidate, Request
from ..search.constraints import Constraints, Matches
from ..search.options import DEFAULT_STRENGTH, SearchOptions
from ..search.rewriter import Reranker, Rewriter
from ..search.status import ALREADY, FAILED, FLAGGED_BELOW, NO_STYLE, REWRITTEN, UNSUPPORTED
from ..text.sentences import split_sentences
from ..text.words import Word, typed_text, word_keys


class Rewritten(NamedTuple):
    request: Request
    candidates: list[Candidate]  # best first, at least one, and each with its confidence

    def status(self, candidate: Candidate) -> str:
        """For one of its spliced candidates."""
        if candidate.edits:
            return REWRITTEN
        if self.request.skipped:
            return self.request.skipped
        # Only a candidate that a search chose has a quality. It may choose the sentence as it is.
        passes = candidate.quality is not None and (candidate.confidence or 0) >= FLAGGED_BELOW
        return ALREADY if passes or not self.request.may_change else FAILED


class _Wording(NamedTuple):
    text: str
    keys: Keys


def read_sentences(
    analyser: Analyser, texts: Sequence[str], source: int | None, *, longest: int | None, scored: bool
) -> list[list[Request]]:
    """Each text's sentences, masked and with their own style as the target.

    Without `source`, each sentence's style is predicted. Without `longest`, each text is one sentence.
    """
    sentences = [_sentences_of(analyser, text, longest) for text in texts]
    rows = [(text, words) for text, own in zip(texts, sentences, strict=True) for words in own]
    wordings = [_Wording(typed_text(text, words), tuple(word_keys(words))) for text, words in rows]
    scores = analyser.scorers.score(wordings) if scored or source is None else []
    styles = [each.style for each in scores] if source is None else [source] * len(rows)
    attention = [each.attention for each in scores] or None
    masks = analyser.masker.mask([each.keys for each in wordings], styles, attention)
    requests = (
        Request(*rows[at], *wordings[at], style, style, masks[at], scores[at] if scores else None)
        for at, style in enumerate(styles)
    )
    return [[next(requests) for _ in own] for own in sentences]


def _sentences_of(analyser: Analyser, text: str, longest: int | None) -> list[list[Word]]:
    if longest is None:
        return [analyser.form.words(text)]
    return [
        words
        for words in split_sentences(text, analyser.form.words(text), longest, analyser.form.clitics)
        # For symbols or a number alone, a network would invent a sentence.
        if any(any(map(str.isalpha, text[word.start : word.end])) for word in words)
    ]


def _quality(candidate: Candidate, unknown: float = 0) -> float:
    return unknown if candidate.quality is None else candidate.quality


def _parts(texts: Sequence[str], characters: float) -> Iterator[list[str]]:
    """At least one, so that bad options are refused even without texts."""
    part, size = list[str](), 0
    for text in texts:
        if part and size + len(text) > characters:
            yield part
            part, size = [], 0
        part.append(text)
        size += len(text)
    yield part


@dataclass(frozen=True)
class Pipeline:
    rewriter: Rewriter
    options: SearchOptions
    constraints: Constraints

    def transfer(
        self, texts: Sequence[str], source: int | None, target: int, longest: int
    ) -> list[tuple[str, list[Rewritten]]]:
        """Each text without the brackets of its marked spans, and what became of its sentences."""
        done = []
        for part in _parts(texts, self.rewriter.characters_at_once or math.inf):
            with self.rewriter.batch():
                documents = self.requests(part, source, target, longest)
                rewritten = iter(self.rewrite([request for _, own in documents for request in own]))
            done += [(document, [next(rewritten) for _ in own]) for document, own in documents]
        return done

    def requests(
        self,
        texts: Sequence[str],
        source: int | None,
        target: int | None,
        longest: int | None,
        *,
        screened: bool = True,
    ) -> list[tuple[str, list[Request]]]:
        """Without `target`, each sentence goes to the other of two styles."""
        analyser = self.rewriter.analyser
        scored = self.options.guided or self.options.min_quality > 0
        found = list(map(self.constraints.find, texts))
        sentences = read_sentences(
            analyser, [matches.text for matches in found], source, longest=longest, scored=scored
        )
        documents = []
        for matches, own in zip(found, sentences, strict=True):
            aimed = (
                each._replace(target=analyser.other_style(each.source) if target is None else target)
                for each in own
            )
            documents.append((matches.text, [self._constrained(r, matches) for r in aimed]))
        if not screened:
            return documents
        marked = self._screen([own for _, own in documents], is_predicted=source is None)
        return [(document, own) for (document, _), own in zip(documents, marked, strict=True)]

    def constrain(self, request: Request) -> Request:
        """For a request that was made from a stored sentence."""
        matches = self.constraints.find(request.document, is_typed=False)
        return self._constrained(request, matches)

    def rewrite(self, requests: Sequence[Request], *, spliced: bool = True) -> list[Rewritten]:
        """A sentence that may not, or cannot, be changed is its own candidate.

        Unless they are `spliced`, candidates keep the text that the method wrote, and have no edits.
        """
        found = iter(self._search([request for request in requests if request.may_change]))
        candidates = [(next(found) if each.may_change else []) or [each.unchanged()] for each in requests]
        if spliced:
            candidates = [
                [self._splice(request, candidate) for candidate in own]
                for request, own in zip(requests, candidates, strict=True)
            ]
        candidates = self._with_confidence(requests, candidates)
        if spliced:
            candidates = self._with_quality(requests, candidates)
        return list(map(Rewritten, requests, candidates))

    def _screen(self, texts: list[list[Request]], *, is_predicted: bool) -> list[list[Request]]:
        """Mark the sentences that are to be left alone. If the user gave the style, some sentence is not."""
        open_ones = [each for own in texts if is_predicted or len(own) > 1 for each in own]
        open_ones = [each for each in open_ones if each.keys and not (each.required or each.by_hand)]
        language = self.rewriter.analyser.ranker.language
        styled = zip(open_ones, self.rewriter.carry_style(open_ones), strict=True)
        reasons = {id(each): NO_STYLE for each, has_style in styled if not has_style}
        reasons |= {id(each): UNSUPPORTED for each in open_ones if not language.is_familiar(each.keys)}
        return [
            [each._replace(skipped=reasons.get(id(each))) for each in own]
            if is_predicted or any(each.may_change and not reasons.get(id(each)) for each in own)
            else own
            for own in texts
        ]

    def _constrained(self, request: Request, matches: Matches) -> Request:
        protect = not self.rewriter.copies_unknown_words
        return self.constraints.apply(request, matches, guided=self.options.guided, protect=protect)

    def _search(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        options, reranker = self.options, self.rewriter.reranker
        if reranker and options.guided:
            found = self._reranked(requests, reranker)
        else:
            found = self.rewriter(requests, options)
        if options.min_quality:
            found = [
                [each for each in own if each.keys == request.keys or _quality(each) >= options.min_quality]
                for request, own in zip(requests, self._with_quality(requests, found), strict=True)
            ]
        return [own[: options.nbest] for own in found]

    def _reranked(self, requests: Sequence[Request], reranker: Reranker) -> list[list[Candidate]]:
        """With the default search, a good quick candidate is the best, and spares the full search."""
        options, rewriter = self.options, self.rewriter
        found: list[list[Candidate]] = [[] for _ in requests]
        if (options.beam, options.strength, options.min_quality) == (None, DEFAULT_STRENGTH, 0):
            found = reranker(requests, rewriter.quick_candidates(requests, options), options)
            options = replace(options, beam=rewriter.fallback_beam)
        settled = [[each for each in own[:1] if _quality(each) >= rewriter.good_enough] for own in found]
        places = [at for at, own in enumerate(settled) if not own or options.nbest > 1]
        again = [requests[at] for at in places]
        wanted = max(options.nbest, reranker.candidates_wanted(options))
        new = [
            [each for each in own if all(each.keys != known.keys for known in found[at])]
            for at, own in zip(places, rewriter(again, replace(options, nbest=wanted)), strict=True)
        ]
        for at, own in zip(places, reranker(again, new, options), strict=True):
            others = found[at][len(settled[at]) :]
            merged = heapq.merge(own, others, key=lambda each: -_quality(each, unknown=1))
            found[at] = [*settled[at], *merged]
        return found

    def _splice(self, request: Request, candidate: Candidate) -> Candidate:
        """The candidate as the user gets it, since splicing leaves out what it cannot make well-formed."""
        if not (edits := self.rewriter.edits(request, candidate)):
            if candidate.keys == request.keys:
                return candidate._replace(text=request.text)
            return Candidate(request.text, request.keys, candidate.masks, candidate.score)
        form, document, words = self.rewriter.analyser.form, request.document, request.words
        start = min(words[0].start, edits[0].start)
        end = max(words[-1].end, edits[-1].end)
        new_words = form.words(edited := apply_edits(document, edits, start, end))
        keys = tuple(word_keys(new_words))
        if keys != candidate.keys:
            # It is to be scored again.
            candidate = Candidate(candidate.text, keys, candidate.masks, candidate.score)
        return candidate._replace(text=typed_text(edited, new_words), edits=edits)

    def _with_quality(
        self, requests: Sequence[Request], candidates: list[list[Candidate]]
    ) -> list[list[Candidate]]:
        def lacks_it(request: Request, candidate: Candidate) -> bool:
            return candidate.quality is None and (bool(candidate.edits) or candidate.keys != request.keys)

        rows = list(zip(requests, candidates, strict=True))
        cases = [(request, each) for request, own in rows for each in own if lacks_it(request, each)]
        found = iter(self.rewriter.estimator.qualities(cases))
        return [
            [each._replace(quality=next(found)) if lacks_it(request, each) else each for each in own]
            for request, own in rows
        ]

    def _with_confidence(
        self, requests: Sequence[Request], candidates: list[list[Candidate]]
    ) -> list[list[Candidate]]:
        unscored = {each.text: each for own in candidates for each in own if each.confidence is None}
        scores = dict(zip(unscored, self.rewriter.analyser.scorers.score([*unscored.values()]), strict=True))
        return [
            [
                each._replace(
                    confidence=scores[each.text].confidence(request.target), scores=scores[each.text]
                )
                if each.confidence is None
                else each
                for each in own
            ]
            for request, own in zip(requests, candidates, strict=True)
        ]
