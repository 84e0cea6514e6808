"""What `report` shows of texts and of a model. This imports no torch, since saved results need no model."""

from typing import NamedTuple

from .results import Result


class WordReason(NamedTuple):
    start: int
    end: int
    attention: float  # the classifier's, which sums to 1 over a sentence
    dictionary_score: float  # the frequency ratio; 0 for no marker
    masked_by: str | None  # dictionary, attention, search (the method's own choice) or user


class Explained(NamedTuple):
    result: Result
    words: list[WordReason]  # none for a saved result


class Overview(NamedTuple):
    styles: list[str]
    method: str
    markers: dict[str, list[tuple[str, float]]]  # best first
    history: list[dict[str, float]]
