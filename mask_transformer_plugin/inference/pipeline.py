"""The one way from texts to edits, for the API, the report and fairseq's commands alike.

texts -> sentences -> requests -> a method's candidates -> reranking -> edits -> confidence
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..data.preprocessor import Analyser
from ..editing.edits import apply_edits
from ..scoring.protocols import Keys
from ..search.candidates import Candidate, Request
from ..search.constraints import Constraints, Matches
from ..search.options import SearchOptions
from ..search.rewriter import Rewriter
from ..text.sentences import split_sentences
from ..text.words import Word, typed_text, word_keys

FLAGGED_BELOW = 0.5  # the confidence under which a sentence counts as not transferred


class Rewritten(NamedTuple):
    request: Request
    candidates: list[Candidate]  # best first, at least one, and each with its confidence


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


@dataclass(frozen=True)
class Pipeline:
    rewriter: Rewriter
    options: SearchOptions
    constraints: Constraints

    def transfer(
        self, texts: Sequence[str], source: int | None, target: int, longest: int
    ) -> list[tuple[str, list[Rewritten]]]:
        """Each text without the brackets of its marked spans, and what became of its sentences."""
        documents = self.requests(texts, source, target, longest)
        rewritten = iter(self.rewrite([request for _, own in documents for request in own]))
        return [(document, [next(rewritten) for _ in own]) for document, own in documents]

    def requests(
        self, texts: Sequence[str], source: int | None, target: int | None, longest: int | None
    ) -> list[tuple[str, list[Request]]]:
        """Without `target`, each sentence goes to the other of two styles."""
        analyser, guided = self.rewriter.analyser, self.options.guided
        found = list(map(self.constraints.find, texts))
        sentences = read_sentences(
            analyser, [matches.text for matches in found], source, longest=longest, scored=guided
        )
        documents = []
        for matches, own in zip(found, sentences, strict=True):
            aimed = (
                each._replace(target=analyser.other_style(each.source) if target is None else target)
                for each in own
            )
            documents.append((matches.text, [self._constrained(r, matches) for r in aimed]))
        return documents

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
        return list(map(Rewritten, requests, self._with_confidence(requests, candidates)))

    def _constrained(self, request: Request, matches: Matches) -> Request:
        protect = not self.rewriter.copies_unknown_words
        return self.constraints.apply(request, matches, guided=self.options.guided, protect=protect)

    def _search(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        options, reranker = self.options, self.rewriter.reranker
        if reranker and options.guided:
            wanted = max(options.nbest, reranker.candidates_wanted(options))
            found = reranker(requests, self.rewriter(requests, replace(options, nbest=wanted)), options)
        else:
            found = self.rewriter(requests, options)
        return [own[: options.nbest] for own in found]

    def _splice(self, request: Request, candidate: Candidate) -> Candidate:
        """The candidate as the user gets it, since splicing leaves out what it cannot make well-formed."""
        if not (edits := self.rewriter.edits(request, candidate)):
            confidence = candidate.confidence if candidate.keys == request.keys else None
            return candidate._replace(text=request.text, keys=request.keys, confidence=confidence)
        form, document, words = self.rewriter.analyser.form, request.document, request.words
        start = min(words[0].start, edits[0].start)
        end = max(words[-1].end, edits[-1].end)
        new_words = form.words(edited := apply_edits(document, edits, start, end))
        keys = tuple(word_keys(new_words))
        confidence = candidate.confidence if keys == candidate.keys else None
        text = typed_text(edited, new_words)
        return Candidate(text, keys, candidate.masks, candidate.score, confidence, edits)

    def _with_confidence(
        self, requests: Sequence[Request], candidates: list[list[Candidate]]
    ) -> list[list[Candidate]]:
        unscored = {each.text: each for own in candidates for each in own if each.confidence is None}
        scores = dict(zip(unscored, self.rewriter.analyser.scorers.score([*unscored.values()]), strict=True))
        return [
            [
                each._replace(confidence=scores[each.text].confidence(request.target))
                if each.confidence is None
                else each
                for each in own
            ]
            for request, own in zip(requests, candidates, strict=True)
        ]
