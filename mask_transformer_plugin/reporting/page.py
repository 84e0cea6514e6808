"""Filling the page's template."""

import base64
import hashlib
import json
import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any, NamedTuple, Protocol, TypeVar

from jinja2 import Environment, StrictUndefined

from ..inference.explained import Explained, Overview, WordReason
from ..inference.results import Result
from ..search.status import ALREADY, NO_STYLE, REWRITTEN, STATUSES
from ..text.subwords import MASK_TEXT
from .curves import training_curves
from .destination import SIGNATURE
from .reading import Ids

_DOUBTFUL_BELOW = 0.5  # the quality under which a reader is likelier to reject a text than to accept it
_TOP_MARKERS = 20
_REASONS = {
    "dictionary": "a marker in the style dictionary",
    "attention": "the classifier looked at it most",
    "search": "guided decoding widened the masks",
    "user": "you asked for it",
}
# HTML drops or hides control characters, and UTF-8 has no lone surrogates, so each gets a visible sign.
_SIGNS = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n\r"},
    0x7F: 0x2421,
    **dict.fromkeys([*range(0x80, 0xA0), *range(0xD800, 0xE000)], 0xFFFD),
}


class _Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


_SpanT = TypeVar("_SpanT", bound=_Span)


class _Row(NamedTuple):
    number: int  # in the input, from 1
    id: str
    result: Result
    words: list[WordReason]
    item: dict[str, Any] | None  # for review.js; None for a blank text


def render_page(
    texts: Sequence[Explained], overview: Overview, *, to: str, model_name: str | None, ids: Ids | None = None
) -> str:
    """One HTML document that needs no other file, and whose policy allows only its own style and script."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        stretches=_stretches, around_masks=_around_masks, heat=_heat, chance=_chance, ratio=_ratio
    )
    environment.tests.update(judged=_is_judged)
    style, script = _asset("page.css"), _asset("page.js") + _asset("review.js")
    worded = [text.result for text in texts if text.words]
    qualities = [text.result.quality or 0.0 for text in texts if _is_judged(text.result)]
    statuses = Counter(text.result.status for text in texts if text.result.source.strip())
    page = environment.from_string(_asset("page.html")).render(
        rows=sorted(_rows(texts, ids, to), key=_review_order),
        id_name=ids and ids.name,
        acceptable=(REWRITTEN, ALREADY, NO_STYLE),
        overview=overview,
        to=to,
        model_name=model_name,
        statuses={status: statuses[status] for status in STATUSES if statuses[status]},
        left_alone=any(result.masked == result.source for result in worded),
        doubtful=sum(quality < _DOUBTFUL_BELOW for quality in qualities),
        mean=statistics.fmean(qualities) if qualities else None,
        masked_by=Counter(word.masked_by for text in texts for word in text.words),
        curves=training_curves(overview.history),
        threshold=_DOUBTFUL_BELOW,
        top_markers=_TOP_MARKERS,
        reasons=_REASONS,
        mask=MASK_TEXT,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
    )
    return SIGNATURE + page.translate(_SIGNS) + "\n"


def _rows(texts: Sequence[Explained], ids: Ids | None, to: str) -> Iterator[_Row]:
    seen: Counter[tuple[str, str]] = Counter()
    for number, (result, words) in enumerate(texts, start=1):
        seen[result.source, result.text] += 1
        # A decision is stored under what was decided on, so it outlives the page but never a new output.
        identity = json.dumps(
            [to, result.source, result.text, result.status, seen[result.source, result.text]]
        )
        item = {  # the exact texts, of which the page shows some characters as signs
            "key": hashlib.sha256(identity.encode()).hexdigest()[:20],
            "source": result.source,
            "text": result.text,
            "alternatives": [other.text for other in result.alternatives],
            "status": result.status,
            "style": result.source_style,
        }
        own_id = ids.values[number - 1] if ids else str(number)
        yield _Row(number, own_id, result, words, item if result.source.strip() else None)


def _review_order(row: _Row) -> tuple[bool, bool, float]:
    """The lowest quality first, so that the doubtful lead at any threshold."""
    return row.item is None, not _is_judged(row.result), row.result.quality or 0.0


def _is_judged(result: Result) -> bool:
    """A text without style has a quality of 0, though there is nothing wrong with it."""
    return result.status != NO_STYLE


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


def _stretches(source: str, spans: Sequence[_SpanT]) -> Iterator[tuple[str, _SpanT | None]]:
    """Cut `source` into the spans, which are in order, and what lies between them."""
    position = 0
    for span in spans:
        if span.start > position:
            yield source[position : span.start], None
        yield source[max(position, span.start) : span.end], span
        position = max(position, span.end)
    yield source[position:], None


def _around_masks(result: Result) -> list[str]:
    """A text that itself says `<mask>` stays whole, so that the user's words are never drawn as a mask."""
    return [result.masked] if MASK_TEXT in result.source else result.masked.split(MASK_TEXT)


def _heat(attention: float) -> int:
    """One of the style sheet's shades, from 0 to 4."""
    return sum(attention >= least for least in (0.05, 0.15, 0.3, 0.6))


def _chance(chance: float) -> str:
    """Rounded down, so that a text below the threshold never seems to have reached it."""
    return f"{math.floor(round(chance * 1000, 6)) / 1000:.3f}"


def _ratio(score: float) -> str:
    return f"{score:,.0f}×" if score >= 100 else f"{score:.1f}×"
