"""Whether a sentence is in the language of a model's corpus."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from .protocols import Keys

_COMMON_SHARE = 1e-4  # of the corpus's words; another language has few such words by chance
# A logistic regression, fitted to English sentences of five domains against those of fourteen languages.
_BIAS, _COMMON, _RARE, _UNKNOWN, _SPELLING = 2.3, 1.34, -0.32, -1.56, 0.17
_EDGE = " "  # stands before and after a word
_PRIOR = 5.0  # occurrences with which a shorter context joins a longer one's counts
_FEWEST_WORDS = 500  # a smaller vocabulary tells only which script is used


class LanguageCheck:
    """Unknown words alone prove nothing, since a new topic has many. A foreign word is also spelt oddly."""

    def __init__(self, word_counts: Mapping[str, int]) -> None:
        self._word_counts, self._common = word_counts, _COMMON_SHARE * sum(word_counts.values())

    def is_familiar(self, keys: Keys) -> bool:
        words = [key for key in keys if any(map(str.isalpha, key))]
        unknown = [word for word in words if word not in self._word_counts]
        if not unknown:
            return True
        letters = [letter for word in words for letter in word if letter.isalpha()]
        if 2 * sum(letter in self._ngrams for letter in letters) < len(letters):  # another script
            return False
        if len(self._word_counts) < _FEWEST_WORDS:
            return True
        odd = [word for word in words if self._word_counts.get(word, 0) <= self._common]
        spelling = self._gain(["".join(filter(str.isalpha, word)) for word in odd])
        counts = (
            _COMMON * (len(words) - len(odd)) + _RARE * (len(odd) - len(unknown)) + _UNKNOWN * len(unknown)
        )
        return _BIAS + counts + _SPELLING * spelling > 0

    def _gain(self, words: list[str]) -> float:
        """The summed log of how much likelier each letter is, given the two before it, than on its own."""
        (counts, contexts), gains = (self._ngrams, self._contexts), []
        for trigram in (each for word in words for each in _trigrams(word)):
            alone = chance = (counts[trigram[2]] + 1) / contexts[""]
            for ngram in (trigram[1:], trigram):
                chance = (counts[ngram] + _PRIOR * chance) / (contexts[ngram[:-1]] + _PRIOR)
            gains.append(math.log(chance / alone))
        return sum(gains)

    @cached_property
    def _ngrams(self) -> Counter[str]:
        """Of one to three letters. A common word counts a few times, and not as often as it occurs."""
        found: Counter[str] = Counter()
        for word, count in self._word_counts.items():
            for trigram in _trigrams("".join(filter(str.isalpha, word))):
                for start in range(3):
                    found[trigram[start:]] += count.bit_length()
        return found

    @cached_property
    def _contexts(self) -> Counter[str]:
        found = Counter({"": 1})
        for ngram, count in self._ngrams.items():
            found[ngram[:-1]] += count
        return found


def _trigrams(word: str) -> Iterator[str]:
    padded = 2 * _EDGE + word + _EDGE
    return (padded[at : at + 3] for at in range(len(word) + 1 if word else 0))
