"""The two steps that choose a sentence's candidates: a method's search, and then any reranking."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Protocol

from ..data.preprocessor import Analyser
from ..editing.edits import Edit, output_edits
from ..scoring.style_presence import shows_style, shows_taught_style
from .candidates import Candidate, Request
from .options import SearchOptions
from .reranking import AcceptanceEstimator, corpus_features


class Reranker(Protocol):
    """Orders any method's candidates anew, by scorers that its search does not use."""

    def candidates_wanted(self, options: SearchOptions) -> int:
        """How many to ask the search for."""

    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]], options: SearchOptions
    ) -> list[list[Candidate]]:
        """Each request's candidates, best first. Some may be dropped.

        If it gives them a quality, that is their order at the default strength.
        """


class Rewriter(Protocol):
    """A trained network and its search."""

    analyser: Analyser
    reranker: Reranker | None = None  # applied in guided decoding
    longest_sentence: int | None = None  # in words, if it can read longer ones than its corpus has
    characters_at_once: int | None = None  # the most in a `batch`, which bounds its memory
    copies_unknown_words: bool = False  # if so, rare words and ratings need no protection
    good_enough: float = 1.0  # the quality at which a quick candidate makes the full search needless
    fallback_beam: int | None = None  # of the full search that follows the quick one, if it is narrower

    def __call__(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        """Each request's candidates that meet its constraints, best first. There may be none.

        Options that the method cannot follow are refused, even if there are no requests.
        """

    def quick_candidates(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        """Those of a search that costs far less, for a reranker to judge first. There may be none."""
        return [[] for _ in requests]

    @property
    def targets(self) -> list[str]:
        """The styles that it can write."""
        return list(self.analyser.styles)

    @property
    def estimator(self) -> AcceptanceEstimator:
        """Of the candidates' quality."""
        return AcceptanceEstimator(partial(corpus_features, scorers=self.analyser.scorers), "masked")

    def carry_style(self, requests: Sequence[Request]) -> list[bool]:
        """Whether anything in each sentence would have to change for it to be in another style."""
        return [_carries_style(each, self.analyser) for each in requests]

    def batch(self) -> AbstractContextManager[None]:
        """Around all the steps of transferring some texts, so that a method can share work between them."""
        return nullcontext()

    def edits(self, request: Request, candidate: Candidate) -> list[Edit]:
        """Splice a candidate, whose text is in the corpus's form, into the user's text."""
        if candidate.keys == request.keys:
            return []
        return output_edits(request.document, request.words, candidate.text, self.analyser.form, request.kept)

    def fairseq_generator(self, options: Any, build_stock: Callable[[], Any]) -> Any | None:
        """For a network that fairseq's own search can drive: a generator for plain, unconstrained runs."""
        return None


def _carries_style(request: Request, analyser: Analyser) -> bool:
    source, statistics = request.source, analyser.scorers.statistics
    if not analyser.ranker.marked_styles[source]:
        return True
    log_odds = (request.scores or analyser.scorers.score([request])[0]).log_odds(source)
    tables = [table for (style, _), table in analyser.substitutions.items() if style == source]
    if tables := [table for table in tables if table.without_style]:
        return any(shows_taught_style(request.keys, source, log_odds, statistics, each) for each in tables)
    return shows_style(request.keys, source, log_odds, statistics)
