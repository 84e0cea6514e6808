"""The two steps that choose a sentence's candidates: a method's search, and then any reranking."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ..data.preprocessor import Analyser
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

    def __call__(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Candidate]]:
        """Each request's candidates that meet its constraints, best first. There may be none.

        Options that the method cannot follow are refused, even if there are no requests.
        """

    def fairseq_generator(self, options: Any, build_stock: Callable[[], Any]) -> Any | None:
        """For a network that fairseq's own search can drive: a generator for plain, unconstrained runs."""
        return None
