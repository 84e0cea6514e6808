"""Whether a sentence is in the language of a model's corpus."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from .protocols import Keys

_KNOWN_SHARE = 0.7  # of a sentence's words; with so many, their spelling is not looked at
_EDGE = " "  # stands before and after a word
_PRIOR = 5.0  # occurrences with which a shorter context joins a longer one's counts
_FEWEST_WORDS = 500  # a smaller vocabulary tells only which script is used
_GAIN_FOR_UNKNOWN = 0.8  # the fewer words are known, the better the spelling must fit: nats for each letter


class LanguageCheck:
    """Unknown words alone prove nothing, since a new topic has many. A foreign word is also spelt oddly."""

    def __init__(self, word_counts: Mapping[str, int]) -> None:
        self._word_counts = word_counts

    def is_familiar(self, keys: Keys) -> bool:
        words = [letters for key in keys if (letters := "".join(filter(str.isalpha, key)))]
        known = sum(key in self._word_counts for key in keys if any(map(str.isalpha, key)))
        if known >= _KNOWN_SHARE * len(words):
            return True
        letters = "".join(words)
        if 2 * sum(letter in self._ngrams for letter in letters) < len(letters):  # another script
            return False
        wanted = _GAIN_FOR_UNKNOWN * (_KNOWN_SHARE - known / len(words))
        noise = 1 / math.sqrt(len(letters))  # of a mean over so few
        return len(self._word_counts) < _FEWEST_WORDS or self._gain(words) > wanted - noise

    def _gain(self, words: list[str]) -> float:
        """The mean log of how much likelier each letter is, given the two before it, than on its own."""
        (counts, contexts), gains = (self._ngrams, self._contexts), []
        for trigram in (each for word in words for each in _trigrams(word)):
            alone = chance = (counts[trigram[2]] + 1) / contexts[""]
            for ngram in (trigram[1:], trigram):
                chance = (counts[ngram] + _PRIOR * chance) / (contexts[ngram[:-1]] + _PRIOR)
            gains.append(math.log(chance / alone))
        return sum(gains) / len(gains)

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
