"""The two steps that choose a sentence's candidates: a method's search, and then any reranking."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ..data.preprocessor import Analyser
from ..editing.edits import Edit, output_edits
from .candidates import Candidate, Request
from .options import SearchOptions


class Reranker(Protocol):
    """Orders any method's candidates anew, by scorers that its search does not use."""

    def candidates_wanted(self, options: SearchOptions) -> int:
        """How many to ask the search for."""

    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]], options: SearchOptions
    ) -> list[list[Candidate]]:
        """Each request's candidates, best first. Some may be dropped."""


class Rewriter(Protocol):
    """A trained network and its search."""

    analyser: Analyser
    reranker: Reranker | None = None  # applied in guided decoding
    longest_sentence: int | None = None  # in words, if it can read longer ones than its corpus has
    copies_unknown_words: bool = False  # if so, rare words and ratings need no protection

    def __call__(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        """Each request's candidates that meet its constraints, best first. There may be none.

        Options that the method cannot follow are refused, even if there are no requests.
        """

    def edits(self, request: Request, candidate: Candidate) -> list[Edit]:
        """Splice a candidate, whose text is in the corpus's form, into the user's text."""
        if candidate.keys == request.keys:
            return []
        return output_edits(request.document, request.words, candidate.text, self.analyser.form, request.kept)

    def fairseq_generator(self, options: Any, build_stock: Callable[[], Any]) -> Any | None:
        """For a network that fairseq's own search can drive: a generator for plain, unconstrained runs."""
        return None
