"""The style dictionary: phrases that are much commoner in one style than in the others."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..files.input_file import open_file
from ..files.rows import fold
from ..files.storage import write_text
from ..files.table import ReadingOptions, Table, without_options
from ..text.form import TextForm
from ..text.words import is_punctuation, word_keys

Phrase = tuple[str, ...]
Chances = Callable[[str, Sequence[Phrase]], Sequence[float]]  # each phrase's probability of being in a style

_HEADER = ("style", "phrase", "score")
_COVERAGE = 0.08  # the share of a style's words that an automatic threshold lets its markers cover
_LEAST_RATIO = 3.0  # and the lowest that it goes, as a multiple of the score of a word without style


def frequency_ratio(count: int, count_elsewhere: int, smoothing: float) -> float:
    """Equation 4."""
    return (count + smoothing) / (count_elsewhere + smoothing)


def fusion_score(ratio: float, chance: float) -> float:
    """Mask and Infill's equation 6. `chance` is the classifier's, for the phrase alone."""
    return ratio * chance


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
        max_markers: int | None = None,
        chances: Chances | None = None,
    ) -> "StyleDictionary":
        """Keep the phrases that score over `threshold`, or over one picked for each style.

        A score is the frequency ratio, times the phrase's probability if `chances` is given.
        """
        # A rarer phrase cannot pass the threshold, even if no other style has it.
        counts = _count_phrases(sentences, max_ngram, ((threshold or _LEAST_RATIO) - 1) * smoothing)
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
            if chances is not None:
                fused = map(fusion_score, scores.values(), chances(style, list(scores)))
                scores = {p: score for p, score in zip(scores, fused, strict=True) if score > lowest}
            if threshold is None:
                picked = cls({style: scores})._threshold_for_coverage(sentences[style], style)
                scores = {phrase: score for phrase, score in scores.items() if score >= picked}
            markers[style] = dict(sorted(scores.items(), key=lambda item: (-item[1], item[0]))[:max_markers])
        return cls(markers)

    def word_scores(self, keys: Sequence[str], style: str) -> list[float]:
        """For each word, the score of the best marker of `style` that covers it, or 0."""
        markers = self.markers[style]
        scores = [markers.get((key,), 0.0) for key in keys]
        for length in range(2, self._longest + 1):
            for start, phrase in enumerate(_ngrams(keys, length)):
                if score := markers.get(phrase):
                    for index in range(start, start + length):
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


def _count_phrases(
    sentences: Mapping[str, Sequence[Sequence[str]]], max_ngram: int, least: float
) -> dict[str, Counter[Phrase]]:
    """Each style's counts of the phrases that some style has at least `least` times."""
    counts: dict[str, Counter[Phrase]] = {style: Counter() for style in sentences}
    common: set[Phrase] = {()}
    for length in range(1, max_ngram + 1):
        found = {
            style: Counter(
                phrase for keys in group for phrase in _ngrams(keys, length) if phrase[:-1] in common
            )
            for style, group in sentences.items()
        }
        common = {phrase for own in found.values() for phrase, count in own.items() if count >= least}
        for style, own in found.items():
            counts[style].update({phrase: count for phrase, count in own.items() if phrase in common})
    return counts


def _ngrams(keys: Sequence[str], length: int) -> Iterator[Phrase]:
    return zip(*(keys[offset:] for offset in range(length)), strict=False)


def _read_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield each row's place and its three cells. A header may reorder the columns and add others."""
    with open_file(path, "utf-8") as file, without_options():
        table = Table(file, ReadingOptions(), names=_HEADER, bare_tabs=True)
        names = list(map(fold, table.names)) or list(_HEADER)
        if not (table.names or table.sample):
            raise InputError(f"{path} is empty; a dictionary without markers still has its header")
        rows = list(filter(table.is_data, table.rows))
        if table.header and not rows and not set(_HEADER) <= set(names):  # a lone marker looks like a header
            names, rows = list(_HEADER), [table.header]
        for row in rows:
            cells = [
                _unquote(cell.strip()) if table.delimiter == "\t" else cell.strip() for cell in row.cells
            ]
            named = dict(zip(names, cells, strict=False))
            if any(cells[len(names) :]) or not all(map(named.get, _HEADER)):
                raise InputError(
                    f"{table.place(row)}: expected a style, a phrase and a score between tabs; got {cells}"
                )
            yield table.place(row), [named[name] for name in _HEADER]
    table.warn()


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
