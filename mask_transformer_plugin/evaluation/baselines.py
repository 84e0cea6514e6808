"""Systems that need no training: copy, and RetrieveOnly and TemplateBased (Li et al. 2018)."""

import logging
from dataclasses import dataclass
from itertools import groupby

from ..errors import InputError
from ..masking.dictionary import StyleDictionary
from ..text.words import keys_of_lines, split_words, word_keys
from .benchmark import Benchmark, direction_name
from .outputs import Outputs
from .retrieval import TfidfIndex

logger = logging.getLogger(__name__)

_MAX_NGRAM = 4
_PUBLISHED_THRESHOLD = 15.0
_LARGE_CORPUS = 100_000  # sentences; in smaller corpora few phrases are common enough to reach that ratio


@dataclass(frozen=True)
class Divided:
    """A sentence divided into its content and its style markers."""

    text: str
    content: list[str]  # the lower-cased words outside the markers
    markers: list[tuple[int, int]]  # offsets of each run of marker words


def split_markers(sentence: str, style: str, dictionary: StyleDictionary) -> Divided:
    words = split_words(sentence)
    scored = zip(words, dictionary.word_scores(word_keys(words), style), strict=True)
    content, markers = [], []
    for is_marker, group in groupby(scored, key=lambda pair: pair[1] > 0):
        run = [word for word, _ in group]
        if is_marker:
            markers.append((run[0].start, run[-1].end))
        else:
            content += word_keys(run)
    return Divided(sentence, content, markers)


def fill_template(source: Divided, donor: Divided) -> str:
    """Put the donor's markers in place of the source's, in order. Places left over stay empty."""
    fillers = (donor.text[start:end] for start, end in donor.markers)
    parts, position = [], 0
    for start, end in source.markers:
        parts += [source.text[position:start], next(fillers, "")]
        position = end
    return " ".join("".join([*parts, source.text[position:]]).split())


def run_baseline(name: str, benchmark: Benchmark, threshold: float | None = None) -> Outputs:
    """`name` is copy, retrieve-only or template."""
    if name == "copy":
        return {direction: benchmark.sources(direction) for direction in benchmark.directions}
    train = benchmark.corpus.splits["train"]
    dictionary = _build_dictionary(train, threshold)
    outputs = {}
    for target in sorted({direction.target for direction in benchmark.directions}):
        donors = [split_markers(sentence, target, dictionary) for sentence in dict.fromkeys(train[target])]
        if name == "template":
            donors = [donor for donor in donors if donor.markers]  # the others have nothing to give
            if not donors:
                raise InputError(f"no phrase marks the style {target}; try a lower --threshold")
        index = TfidfIndex([donor.content for donor in donors])
        for direction in (direction for direction in benchmark.directions if direction.target == target):
            sources = [
                split_markers(line, direction.source, dictionary) for line in benchmark.sources(direction)
            ]
            pairs = [(source, donors[index.nearest(source.content)]) for source in sources]
            outputs[direction] = [
                fill_template(*pair) if name == "template" else pair[1].text for pair in pairs
            ]
            if 2 * (with_markers := sum(bool(source.markers) for source in sources)) < len(sources):
                message = "%s: only %d of %d sentences have markers; a lower --threshold finds more"
                logger.warning(message, direction_name(direction), with_markers, len(sources))
    return outputs


def _build_dictionary(train: dict[str, list[str]], threshold: float | None) -> StyleDictionary:
    if threshold is None and sum(map(len, train.values())) >= _LARGE_CORPUS:
        threshold = _PUBLISHED_THRESHOLD
    logger.info("finding style markers (threshold: %s)", threshold or "from the corpus")
    keys = {style: keys_of_lines(lines) for style, lines in train.items()}
    return StyleDictionary.build(keys, max_ngram=_MAX_NGRAM, threshold=threshold)
