"""The user's wishes: how strongly to transfer, what to keep, and what to mask."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from ..data.preprocessor import Preprocessor
from ..data.sentence import Sentence
from ..errors import InputError
from ..ranking.ranker import Verdict
from ..text.marks import Span
from ..text.word_lists import WordList, starts_of
from ..text.words import Word, is_punctuation, word_keys
from .hypothesis import Request

DECODINGS = PLAIN, GUIDED = "plain", "guided"
DEFAULT_STRENGTH = 0.5
GUIDED_BEAM = 5  # as fairseq's own default

_ADDRESS = regex.compile(
    r"""
      (?<!\S) \S*? (?: :// | www\. | @ | \# ) \w\S*
    | (?<![\w.-]) [\w-]+ (?: \.[\w-]+ )* \.
      (?: (?i:com|org|net|info|edu|gov)\b | [a-z]{2}\b | [a-z]+(?=/) ) (?: /\S* )?
    """,
    regex.VERBOSE,
)
_MAY_HAVE_ADDRESS = re.compile(r"[@#]|://|\.\w")
_RARE = -9.0  # the log of a word's share of the corpus: about one in 8,000
_NO_STYLE = 1.0  # the log of how much commoner it is in the source style than in the target


class Controls:
    def __init__(
        self,
        preprocessor: Preprocessor,
        decoding: str,
        strength: float = DEFAULT_STRENGTH,
        *,
        beam: int | None = None,
        keep: Iterable[str] = (),
        add: Iterable[str] = (),
        ban: Iterable[str] = (),
    ) -> None:
        if decoding not in DECODINGS:
            raise InputError(f"unknown decoding {decoding!r}; choose {' or '.join(DECODINGS)}")
        if not 0 <= strength <= 1:
            raise InputError(f"strength must be from 0 to 1; got {strength}")
        if beam is not None and beam < 1:
            raise InputError(f"beam must be at least 1; got {beam}")
        self._preprocessor, self.guided, self.strength = preprocessor, decoding == GUIDED, strength
        self.beam = beam or (GUIDED_BEAM if self.guided else 1)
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
        addresses = (
            [match.span() for match in _ADDRESS.finditer(text)] if _MAY_HAVE_ADDRESS.search(text) else []
        )
        lists = (self._keep.find(text), self._add.find(text), self._ban.find(text), addresses, marks)
        return Found(text, *map(_merged, lists))

    def request(
        self,
        found: "Found",
        words: Sequence[Word],
        sentence: Sentence,
        target: int,
        verdict: Verdict | None = None,
    ) -> Request:
        """For the sentence that `words` make in the text. Marks win over `keep`, and that over the rest."""
        keys = tuple(word_keys(words))
        marked = _covered(words, found.marks)
        kept = _covered(words, found.kept) - marked
        required = marked if found.marks else _covered(words, found.added) - kept
        if banned := _covered(words, found.banned):
            sentence = sentence._replace(
                scores=[0.0 if index in banned else score for index, score in enumerate(sentence.scores)],
                flags=[masked and index not in banned for index, masked in enumerate(sentence.flags)],
            )
        if self.guided:
            facts = self._facts(found.text, words, keys, sentence.style, target)
        else:  # the masker's choice stands, but the generator may not garble what it has never seen
            knows = self._preprocessor.ranker.knows
            facts = (index for index, key in enumerate(keys) if not (knows(key) or sentence.flags[index]))
        kept |= _covered(words, found.addresses).union(facts) - required
        endings = self._preprocessor.form.clitics
        clitics = frozenset(
            index for index, key in enumerate(keys) if "'" in key and index and key in endings
        )
        return Request(sentence, keys, target, kept, required, bool(found.marks), clitics, verdict)

    def writes_banned(self, source: tuple[str, ...], output: tuple[str, ...]) -> bool:
        return bool(self._ban.phrases) and any(
            len(starts_of(phrase, output)) > len(starts_of(phrase, source)) for phrase in self._ban.phrases
        )

    def _facts(
        self, text: str, words: Sequence[Word], keys: Sequence[str], source: int, target: int
    ) -> Iterator[int]:
        """Numbers, and those names and rare words that carry no style."""
        preprocessor, ranker = self._preprocessor, self._preprocessor.ranker
        markers = preprocessor.masker.dictionary.word_scores(keys, preprocessor.styles[source])
        for index, (word, key) in enumerate(zip(words, keys, strict=True)):
            typed, rates = text[word.start : word.end], ranker.log_rates(key)
            is_number = not typed.isalpha() and (
                typed == preprocessor.form.number_placeholder or any(map(str.isdigit, typed))
            )
            is_name = index > 0 and len(typed) > 1 and typed[0].isupper() and not typed.isupper()
            is_rare = max(rates) < _RARE or not ranker.knows(key)
            has_style = markers[index] or rates[source] - rates[target] > _NO_STYLE
            if is_number or ((is_name or is_rare) and not has_style and not is_punctuation(key)):
                yield index


class Found(NamedTuple):
    text: str
    kept: Sequence[Span]
    added: Sequence[Span]
    banned: Sequence[Span]
    addresses: Sequence[Span]
    marks: Sequence[Span]


def _merged(spans: Sequence[Span]) -> list[Span]:
    """In order and without overlaps, so that they can be searched."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _covered(words: Sequence[Word], spans: Sequence[Span]) -> frozenset[int]:
    if not spans:
        return frozenset()
    before_end = (bisect_left(spans, (word.end,)) for word in words)  # how many start before each word ends
    return frozenset(
        index for index, count in enumerate(before_end) if count and spans[count - 1][1] > words[index].start
    )
