"""The style dictionary: phrases that are much commoner in one style than in the others."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..storage import write_text
from ..text.form import TextForm
from ..text.lines import read_lines
from ..text.words import is_punctuation, word_keys

Phrase = tuple[str, ...]

_HEADER = ("style", "phrase", "score")
_COVERAGE = 0.08  # the share of a style's words that an automatic threshold lets its markers cover
_LEAST_RATIO = 3.0  # and the lowest that it goes, as a multiple of the score of a word without style


def frequency_ratio(count: int, count_elsewhere: int, smoothing: float) -> float:
    """Equation 4."""
    return (count + smoothing) / (count_elsewhere + smoothing)


class StyleDictionary:
    def __init__(self, markers: dict[str, dict[Phrase, float]]) -> None:
        self.markers = markers  # style -> lower-cased phrase -> score
        self._longest = max((len(phrase) for scores in markers.values() for phrase in scores), default=1)

    @classmethod
    def build(
        cls,
        sentences: Mapping[str, Sequence[Sequence[str]]],
        *,
        max_ngram: int = 1,
        threshold: float | None = None,
        smoothing: float = 1.0,
    ) -> "StyleDictionary":
        """Keep the phrases that score over `threshold`, or over one picked for each style."""
        counts = {
            style: Counter(phrase for keys in group for _, phrase in _phrases(keys, max_ngram))
            for style, group in sentences.items()
        }
        everywhere: Counter[Phrase] = sum(counts.values(), Counter())
        sizes = {style: sum(map(len, group)) for style, group in sentences.items()}
        markers = {}
        for style, own in counts.items():
            chance = sizes[style] / (sum(sizes.values()) - sizes[style])
            lowest = _LEAST_RATIO * max(chance, 1) if threshold is None else threshold
            scores = {
                phrase: score
                for phrase, count in own.items()
                if (score := frequency_ratio(count, everywhere[phrase] - count, smoothing)) > lowest
                and not all(map(is_punctuation, phrase))
            }
            if threshold is None:
                picked = cls({style: scores})._threshold_for_coverage(sentences[style], style)
                scores = {phrase: score for phrase, score in scores.items() if score >= picked}
            markers[style] = scores
        return cls(markers)

    def word_scores(self, keys: Sequence[str], style: str) -> list[float]:
        """For each word, the score of the best marker of `style` that covers it, or 0."""
        markers = self.markers[style]
        scores = [0.0] * len(keys)
        for start, phrase in _phrases(keys, self._longest):
            if score := markers.get(phrase):
                for index in range(start, start + len(phrase)):
                    scores[index] = max(scores[index], score)
        return scores

    def ranked(self, style: str) -> list[tuple[str, float]]:
        ranked = sorted(self.markers[style].items(), key=lambda item: (-item[1], item[0]))
        return [(" ".join(phrase), score) for phrase, score in ranked]

    def save(self, path: Path) -> None:
        rows = [
            f"{style}\t{phrase}\t{score:.6g}"
            for style in self.markers
            for phrase, score in self.ranked(style)
        ]
        write_text(path, "\n".join(["\t".join(_HEADER), *rows]) + "\n")

    @classmethod
    def load(cls, path: Path, styles: Sequence[str], clitics: Sequence[str] = ()) -> "StyleDictionary":
        """`clitics` are those that the corpus writes apart, so that a typed "didn't" finds `did n't`."""
        form = TextForm(clitics=clitics)
        markers: dict[str, dict[Phrase, float]] = {style: {} for style in styles}
        for where, (style, phrase, score) in _read_rows(path):
            if style not in markers:
                raise InputError(f"{where}: unknown style {style!r}; the styles are {', '.join(styles)}")
            markers[style][tuple(word_keys(form.words(phrase)))] = _parse_score(score, where)
        return cls(markers)

    def _threshold_for_coverage(self, sentences: Sequence[Sequence[str]], style: str) -> float:
        scores = sorted(
            (score for keys in sentences for score in self.word_scores(keys, style)), reverse=True
        )
        return scores[int(_COVERAGE * len(scores))]


def _phrases(keys: Sequence[str], max_ngram: int) -> Iterator[tuple[int, Phrase]]:
    for length in range(1, max_ngram + 1):
        yield from enumerate(zip(*(keys[offset:] for offset in range(length)), strict=False))


def _read_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield each row's place and its three cells. A header may reorder the columns and add others."""
    lines = [(number, line) for number, line in enumerate(read_lines(path), start=1) if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty; a dictionary without markers still has its header")
    names = list(_HEADER)
    for number, line in lines:
        cells = [_unquote(cell.strip()) for cell in line.rstrip().split("\t")]
        if set(_HEADER) <= {cell.lower() for cell in cells}:
            names = [cell.lower() for cell in cells]
            continue
        where, named = f"{path}, line {number}", dict(zip(names, cells, strict=False))
        if len(cells) > len(names) or not all(map(named.get, _HEADER)):
            raise InputError(f"{where}: expected a style, a phrase and a score between tabs; got {line!r}")
        yield where, [named[name] for name in _HEADER]


def _unquote(cell: str) -> str:
    """Undo a spreadsheet's quoting. Our own phrases have a space beside every quote mark."""
    inner = cell[1:-1]
    quoted = cell.startswith('"') and cell.endswith('"') and inner and inner == inner.strip()
    return inner.replace('""', '"') if quoted else cell


def _parse_score(cell: str, where: str) -> float:
    try:
        score = float(cell)
    except ValueError:
        score = math.nan
    if not 0 < score < math.inf:
        raise InputError(f"{where}: the score must be a positive number such as 12.5; got {cell!r}")
    return score
