"""What became of a text, from what became of its sentences."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..editing.edits import Edit, apply_edits, mask_edits
from ..search.status import ALREADY, FAILED, FLAGGED_BELOW, NO_STYLE, REWRITTEN, STATUSES, UNSUPPORTED
from .notebook import results_html

if TYPE_CHECKING:  # these import torch, which reading saved results does not need
    from ..search.candidates import Candidate, Request
    from .pipeline import Rewritten


@dataclass(frozen=True)
class Result:
    """What became of one text. The fields are those of `--json`."""

    source: str
    masked: str  # the source with `<mask>` where it was written again
    text: str  # the source with `edits` applied
    edits: list[Edit]  # in order, and not overlapping
    confidence: float  # the chance of being in the style, for its least sure sentence; 0 without words
    flagged: bool = False  # it has a sentence that could not be transferred
    alternatives: list["Result"] = field(default_factory=list)  # the next best, with `nbest`
    quality: float | None = None  # the chance that a reader accepts `text`; None from `mask`
    status: str | None = None  # rewritten, already, no_style, unsupported or failed; None from `mask`
    source_style: str | None = None  # as given or predicted; None without words

    def _repr_html_(self) -> str:
        return results_html([self])


def style_of(sentences: Sequence["Request"]) -> int:
    """Of their own styles, the likeliest for all of them together."""
    scores = [each.scores.styles for each in sentences if each.scores]
    return max(sorted({each.source for each in sentences}), key=lambda at: sum(own[at] for own in scores))


def result_of(
    source: str, sentences: Sequence["Rewritten"], styles: Sequence[str], min_quality: float = 0.0
) -> Result:
    """The k-th best text takes each sentence's k-th best candidate, or its best where it has no more."""
    if not sentences:
        is_pictorial = any(unicodedata.category(character) == "So" for character in source)  # as emoji are
        status = UNSUPPORTED if is_pictorial else NO_STYLE
        return Result(source, source, source, [], 0.0, is_pictorial, quality=0.0, status=status)
    requests = [each.request for each in sentences]
    # A mixed text is transferred from the style of the sentences that have to change.
    to_change = [each for each in requests if each.may_change]
    style = styles[style_of(to_change or [each for each in requests if not each.skipped] or requests)]
    ranked: dict[str, Result] = {}
    for rank in range(max(len(each.candidates) for each in sentences)):
        chosen = [own[rank if rank < len(own) else 0] for _, own in sentences]
        result = _joined(source, style, sentences, chosen)
        if not result.edits or (result.quality or 0) >= min_quality:
            ranked.setdefault(result.text, result)
    if not ranked:
        confidence = round(min(each.unchanged().confidence or 0.0 for each in requests), 4)
        return Result(
            source, source, source, [], confidence, True, quality=0.0, status=FAILED, source_style=style
        )
    best, *others = ranked.values()
    best.alternatives.extend(others)
    return best


def _joined(
    source: str, style: str, sentences: Sequence["Rewritten"], chosen: Sequence["Candidate"]
) -> Result:
    masks, edits, statuses, qualities, flagged = [], list[Edit](), set(), [], False
    for sentence, candidate in zip(sentences, chosen, strict=True):
        words, status = sentence.request.words, sentence.status(candidate)
        flags = [index in candidate.masks.words for index in range(len(words))]
        masks += mask_edits(source, words, flags, candidate.masks.gaps)
        edits += candidate.edits
        statuses.add(status)
        if status != NO_STYLE:  # such a sentence is right as it is
            confidence = candidate.confidence or 0.0
            qualities.append({REWRITTEN: candidate.quality or 0.0, ALREADY: confidence}.get(status, 0.0))
            flagged |= status in (FAILED, UNSUPPORTED) or confidence < FLAGGED_BELOW
    return Result(
        source,
        apply_edits(source, masks),
        apply_edits(source, edits),
        edits,
        round(min(each.confidence or 0.0 for each in chosen), 4),
        flagged,
        quality=round(math.prod(qualities), 4) if qualities else 0.0,
        status=next(filter(statuses.__contains__, STATUSES)),
        source_style=style,
    )
