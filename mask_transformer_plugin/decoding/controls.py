"""The user's wishes: how strongly to transfer, what to keep, and what to mask."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from ..data.preprocessor import Preprocessor
from ..data.sentence import Sentence
from ..errors import InputError
from ..text.marks import Span
from ..text.word_lists import WordList, starts_of
from ..text.words import Word, is_punctuation, word_keys
from .hypothesis import Request

DECODINGS = PLAIN, GUIDED = "plain", "guided"
DEFAULT_STRENGTH = 0.5

_ADDRESS = regex.compile(
    r"""
      (?<!\S) \S*? (?: :// | www\. | @ | \# ) \w\S*
    | (?<![\w.-]) [\w-]+ (?: \.[\w-]+ )* \.
      (?: (?i:com|org|net|info|edu|gov)\b | [a-z]{2}\b | [a-z]+(?=/) ) (?: /\S* )?
    """,
    regex.VERBOSE,
)
_RARE = -9.0  # the log of a word's share of the corpus: about one in 8,000
_NO_STYLE = 1.0  # the log of how much commoner it is in the source style than in the target


class Controls:
    def __init__(
        self,
        preprocessor: Preprocessor,
        decoding: str,
        strength: float = DEFAULT_STRENGTH,
        *,
        keep: Iterable[str] = (),
        add: Iterable[str] = (),
        ban: Iterable[str] = (),
    ) -> None:
        if decoding not in DECODINGS:
            raise InputError(f"unknown decoding {decoding!r}; choose {' or '.join(DECODINGS)}")
        if not 0 <= strength <= 1:
            raise InputError(f"strength must be from 0 to 1; got {strength}")
        self._preprocessor, self.guided, self.strength = preprocessor, decoding == GUIDED, strength
        self._keep, self._add, self._ban = (
            WordList(name, entries, preprocessor.form)
            for name, entries in [("keep", keep), ("add", add), ("ban", ban)]
        )
        if self._ban.patterns:
            raise InputError(
                f"ban takes words and phrases, not a pattern such as /{self._ban.patterns[0].pattern}/"
            )

    @property
    def has_word_lists(self) -> bool:
        return any((self._keep, self._add, self._ban))

    def find(self, text: str, marks: Sequence[Span] = ()) -> "Found":
        """All that is searched for in a whole text, since a match may cross a sentence's end."""
        addresses = [match.span() for match in _ADDRESS.finditer(text)] if self.guided else []
        return Found(
            text, self._keep.find(text), self._add.find(text), self._ban.find(text), addresses, marks
        )

    def request(self, found: "Found", words: Sequence[Word], sentence: Sentence, target: int) -> Request:
        """For the sentence that `words` make in the text. Marks win over `keep`, and that over the rest."""
        keys = tuple(word_keys(words))
        marked = _covered(words, found.marks)
        kept = _covered(words, found.kept) - marked
        added = _covered(words, found.added) - kept
        required = marked if found.marks else added
        if self.guided:
            kept |= (
                _covered(words, found.addresses) | set(self._facts(found.text, words, sentence, target))
            ) - required
        banned = _covered(words, found.banned)
        scores = [0.0 if index in banned else score for index, score in enumerate(sentence.scores)]
        flags = [masked and index not in banned for index, masked in enumerate(sentence.flags)]
        clitics = frozenset(
            index for index, key in enumerate(keys) if index and key in self._preprocessor.form.clitics
        )
        sentence = sentence._replace(scores=scores, flags=flags)
        return Request(sentence, keys, target, kept, required, bool(found.marks), clitics)

    def writes_banned(self, source: tuple[str, ...], output: tuple[str, ...]) -> bool:
        return any(
            len(starts_of(phrase, output)) > len(starts_of(phrase, source)) for phrase in self._ban.phrases
        )

    def _facts(self, text: str, words: Sequence[Word], sentence: Sentence, target: int) -> Iterator[int]:
        """Numbers, and those names and rare words that carry no style."""
        preprocessor = self._preprocessor
        keys, typed = word_keys(words), [text[word.start : word.end] for word in words]
        markers = preprocessor.masker.dictionary.word_scores(keys, preprocessor.styles[sentence.style])
        for index, (word, key) in enumerate(zip(typed, keys, strict=True)):
            rates = preprocessor.ranker.log_rates(key)
            is_number = word == preprocessor.form.number_placeholder or any(map(str.isdigit, word))
            is_name = index > 0 and len(word) > 1 and word[0].isupper() and not word.isupper()
            is_rare = not preprocessor.ranker.knows(key) or rates.max() < _RARE
            has_style = markers[index] or rates[sentence.style] - rates[target] > _NO_STYLE
            if is_number or ((is_name or is_rare) and not has_style and not is_punctuation(key)):
                yield index


class Found(NamedTuple):
    text: str
    kept: Sequence[Span]
    added: Sequence[Span]
    banned: Sequence[Span]
    addresses: Sequence[Span]
    marks: Sequence[Span]


def _covered(words: Sequence[Word], spans: Sequence[Span]) -> frozenset[int]:
    return frozenset(
        index
        for index, word in enumerate(words)
        if any(start < word.end and word.start < end for start, end in spans)
    )
