"""Turning a corpus's long documents into the sentences that show their style, as the paper did for IMDb."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ..text.sentences import sentence_spans, split_sentences
from ..text.words import is_punctuation, is_unspaced, split_words, word_keys
from .corpus import Corpus

logger = logging.getLogger(__name__)

LONGEST_SENTENCE = 64  # words; a longer one is cut at a clause
_SHORT_TEXT = 32  # words; up to here a text is taken whole, even if it has several sentences
_SMOOTHING = 2.0  # texts added for each word, in a style of the mean size
_LEAST_EVIDENCE = 1.0  # nats: odds of nearly three to one
_LEAST_KEPT = 0.2  # of a style's sentences from documents, however weak their evidence
_LEAST_GAIN_OVER_CHANCE = 0.08


def split_documents(corpus: Corpus) -> Corpus:
    """The test split stays whole, since its outputs must match its lines."""
    splits = {split: dict(groups) for split, groups in corpus.splits.items()}
    evidence = None
    for split in sorted(splits.keys() - {"test"}):
        for style, texts in splits[split].items():
            documents = {text: own for text in texts if len(own := _sentences_of(text)) > 1}
            if not documents:
                continue
            evidence = evidence or _Evidence(corpus)
            scores = {
                sentence: evidence.of(sentence, style, counted=split == "train")
                for own in documents.values()
                for sentence in own
            }
            ranked = sorted(scores.values(), reverse=True)
            least = min(_LEAST_EVIDENCE, ranked[int(_LEAST_KEPT * len(ranked))])
            kept = [sentence for sentence, score in scores.items() if score >= least]
            splits[split][style] = [text for text in texts if text not in documents] + kept
            logger.info(
                "%s, %s: split %s documents into %s distinct sentences, and left out %s that show no style",
                split,
                style,
                *(f"{count:,}" for count in (len(documents), len(scores), len(scores) - len(kept))),
            )
    if evidence and evidence.accuracy() < 1 / len(corpus.styles) + _LEAST_GAIN_OVER_CHANCE:
        # The sentences that are kept would look separable even under random labels.
        logger.warning("the documents' words hardly tell their styles apart; check the labels, or add texts")
    return Corpus(corpus.styles, splits)


def _sentences_of(text: str) -> list[str]:
    if len(text) <= LONGEST_SENTENCE or len(split_words(text)) <= _SHORT_TEXT:
        return [text]
    parts = []
    for sentence in (text[start:end] for start, end in sentence_spans(text)):
        starts = [
            words[0].start for words in split_sentences(sentence, split_words(sentence), LONGEST_SENTENCE)
        ]
        cuts = [0, *starts[1:], len(sentence)] if starts else []
        parts += [sentence[start:end].rstrip() for start, end in pairwise(cuts)]
    return parts


def _features(text: str) -> set[str]:
    """Words; and in a script without spaces, whose words are single characters here, their pairs too."""
    keys = [key for key in word_keys(split_words(text)) if not is_punctuation(key)]
    return {*keys, *(left + right for left, right in pairwise(keys) if is_unspaced(right[0]))}


class _Evidence:
    """Naive Bayes over the train split, in which a text's own words do not vouch for it."""

    def __init__(self, corpus: Corpus) -> None:
        self._texts = corpus.splits["train"]
        self._counts = {
            style: Counter(feature for text in texts for feature in _features(text))
            for style, texts in self._texts.items()
        }
        self._sizes = {style: max(1, counts.total()) for style, counts in self._counts.items()}
        self._mean_size = sum(self._sizes.values()) / len(self._sizes)

    def of(self, text: str, style: str, *, counted: bool) -> float:
        """The log-odds of `style` against its closest rival."""
        features = sorted(_features(text))
        return min(self._against(features, style, other, counted) for other in self._counts if other != style)

    def accuracy(self, most: int = 500) -> float:
        samples = {style: texts[:: 1 + len(texts) // most] for style, texts in self._texts.items()}
        return sum(
            sum(self.of(text, style, counted=True) > 0 for text in texts) / len(texts)
            for style, texts in samples.items()
        ) / len(samples)

    def _against(self, features: Sequence[str], style: str, other: str, counted: bool) -> float:
        total, floor = 0.0, _SMOOTHING / self._mean_size
        for feature in features:
            own, elsewhere = max(0, self._counts[style][feature] - counted), self._counts[other][feature]
            log_ratio = math.log(
                (own / self._sizes[style] + floor) / (elsewhere / self._sizes[other] + floor)
            )
            # Less its standard error, or a long sentence of rare words would pass by chance.
            error = math.sqrt(1 / (own + _SMOOTHING) + 1 / (elsewhere + _SMOOTHING))
            total += math.copysign(max(0, abs(log_ratio) - error), log_ratio)
        return total
