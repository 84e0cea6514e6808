"""How to search, whatever the method."""

from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError

DECODINGS = PLAIN, GUIDED = "plain", "guided"
ENGINES = AUTO, TORCH, INT8, CTRANSLATE = "auto", "torch", "int8", "ctranslate2"
DEFAULT_STRENGTH = 0.5
_GUIDED_BEAM = 5  # as fairseq's own default


class Sampling(NamedTuple):
    temperature: float
    top_k: int  # below 1 for no limit


@dataclass(frozen=True)
class SearchOptions:
    decoding: str = GUIDED
    strength: float = DEFAULT_STRENGTH
    beam: int | None = None  # None: the decoding's default
    nbest: int = 1
    min_quality: float = 0.0
    sampling: Sampling | None = None
    needs_scores: bool = False  # without this, a greedy search may score every candidate 0
    retry: bool = True  # whether plain decoding tries another search when its first has no usable output

    def __post_init__(self) -> None:
        if self.decoding not in DECODINGS:
            raise InputError(f"unknown decoding {self.decoding!r}; choose {' or '.join(DECODINGS)}")
        for name, share in (("strength", self.strength), ("min_quality", self.min_quality)):
            if not 0 <= share <= 1:
                raise InputError(f"{name} must be from 0 to 1; got {share}")
        for name, count in (("beam", self.beam), ("nbest", self.nbest)):
            if count is not None and count < 1:
                raise InputError(f"{name} must be at least 1; got {count}")
        if self.guided and self.sampling:
            raise InputError("--sampling is for plain decoding; guided decoding has a search of its own")

    @property
    def guided(self) -> bool:
        return self.decoding == GUIDED

    @property
    def width(self) -> int:
        """The beam, or its default."""
        return self.beam or (_GUIDED_BEAM if self.guided else 1)


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise InputError(f"unknown engine {name!r}; choose {', '.join(ENGINES[:-1])} or {ENGINES[-1]}")
