"""How a corpus is written, and bringing other text into that form word by word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise

import regex

from .english import ARTICLES, CANNOT, CLITICS, NOT, learn_articles, with_capital_pronoun
from .markup import NUMBER_PLACEHOLDER
from .words import Word, WordSplitter, is_symbol, split_chunk, word_key

QUOTES = frozenset('"“”')
TOKENISED_QUOTES = ("``", "''")  # the Penn Treebank's

_CLITIC = regex.compile(r"\p{L}?'\p{L}{1,2}")
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
_PLACEHOLDER = regex.compile(rf"(?=.*_){NUMBER_PLACEHOLDER}")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}+")
_ENGLISH_CLITIC = "|".join(CLITICS).replace("'", "['’]")
_SPACE_OF_TOKENISING = regex.compile(
    rf" (?=[.,!?;:%)]+(?: |$)|(?:{_ENGLISH_CLITIC})(?![\w'’]))|(?<=\() |(?<=\p{{Sc}}) (?=\d)"
)
_TOKENISED_QUOTE = regex.compile(r"`` ?| ?''")
_DOMINANCE = 10  # a habit counts as the corpus's own when it is this much commoner than the other way


@dataclass(frozen=True)
class TextForm:
    lowercased: bool = False
    detached: Sequence[str] = ()  # punctuation marks written with a space before them: `cold .`
    clitics: Sequence[str] = ()  # endings written apart: `did n't`
    number_placeholder: str | None = None
    # Words such as "hour" and "unique". None where the corpus does not choose "a" or "an" by the next word.
    article_exceptions: Sequence[str] | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return TextForm, tuple(getattr(self, field.name) for field in fields(self))  # without the cache

    @classmethod
    def detect(cls, sentences: Iterable[Sequence[Word]]) -> "TextForm":
        counts: Counter[str] = Counter()
        attached: Counter[str] = Counter()
        after_articles: Counter[tuple[str, str]] = Counter()
        total = cased = 0
        for words in sentences:
            counts.update(word.text for word in words)
            attached.update(word.text for word in words if not word.spaced)
            keys = [word_key(word.text) for word in words]
            after_articles.update(pair for pair in pairwise(keys) if pair[0] in ARTICLES)
            total += 1
            cased += any(word.text != word.text.lower() and "_" not in word.text for word in words)

        marks = [text for text in counts if is_symbol(text)]
        detached = sorted(mark for mark in marks if counts[mark] > _DOMINANCE * attached[mark])
        ends = [mark for mark in marks if _SENTENCE_END.fullmatch(mark)]
        tokenised = bool(ends) and max(ends, key=counts.__getitem__) in detached
        return cls(
            lowercased=cased * _DOMINANCE**2 < total,
            detached=detached if tokenised else [],
            clitics=_find_clitics(counts) if tokenised else [],
            number_placeholder=_find_placeholder(counts),
            article_exceptions=learn_articles(after_articles),
        )

    @property
    def is_english(self) -> bool:
        return self.article_exceptions is not None or NOT in self.clitics

    def words(self, text: str) -> list[Word]:
        """Split `text` into words as the corpus would write them. Offsets stay those of `text`."""
        return self.splitter(text)

    @cached_property
    def splitter(self) -> WordSplitter:
        return WordSplitter(self._split_chunk)

    def _split_chunk(self, chunk: str) -> list[Word]:
        words: list[Word] = []
        for whole in split_chunk(chunk):
            for word in self._split_clitic(whole):
                apart = self._stands_apart(word.text) or (bool(words) and words[-1].text in self.detached)
                words.append(word._replace(text=self._spell(word.text), spaced=word.spaced or apart))
        return words

    def _stands_apart(self, text: str) -> bool:
        return text in self.detached or text in self.clitics

    def _spell(self, text: str) -> str:
        if self.number_placeholder and (text == self.number_placeholder or _NUMBER.fullmatch(text)):
            return self.number_placeholder
        if self.clitics:
            text = text.replace("’", "'")
        return text.lower() if self.lowercased else text

    def _splits_cannot(self, text: str) -> bool:
        return NOT in self.clitics and text.lower() == "".join(CANNOT)

    def _split_clitic(self, word: Word) -> list[Word]:
        for clitic in CANNOT[1:] if self._splits_cannot(word.text) else self.clitics:
            stem, ending = word.text[: -len(clitic)], word.text[-len(clitic) :]
            if stem and ending.lower().replace("’", "'") == clitic:
                cut = word.start + len(stem)
                return [Word(stem, word.start, cut, word.spaced), Word(ending, cut, word.end, True)]
        return [word]


def as_prose(text: str) -> str:
    """A sentence as a pretrained model expects it: not tokenised, not shouted, and opening with a capital."""
    text = _TOKENISED_QUOTE.sub('"', _SPACE_OF_TOKENISING.sub("", text))
    if text.isupper() or text.islower():
        text = with_capital_pronoun(text.lower())
    return text[:1].upper() + text[1:]


def with_tokenised_quotes(words: Sequence[Word]) -> list[Word]:
    """A straight quote closes if it clings to the word before it."""
    result = list(words)
    for at, word in enumerate(words):
        if word.text in QUOTES:
            clings = at > 0 and words[at - 1].end == word.start and words[at - 1].text not in "([:"
            closes = clings if word.text == '"' else word.text == "”"
            result[at] = word._replace(text=TOKENISED_QUOTES[closes], spaced=True)
            result[at + 1 : at + 2] = [each._replace(spaced=True) for each in words[at + 1 : at + 2]]
    return result


def _find_clitics(counts: Counter[str]) -> list[str]:
    """Short words with an apostrophe that stand alone far more often than they end another word."""
    with_apostrophe = {text: count for text, count in counts.items() if "'" in text}
    clitics = []
    for text in filter(_CLITIC.fullmatch, with_apostrophe):
        joined = sum(count for other, count in with_apostrophe.items() if other.endswith(text)) - counts[text]
        if counts[text] > _DOMINANCE * max(joined, 1):
            clitics.append(text)
    return sorted(clitics, key=lambda clitic: (-len(clitic), clitic))


def _find_placeholder(counts: Counter[str]) -> str | None:
    numbers = sum(count for text, count in counts.items() if _NUMBER.fullmatch(text))
    commonest = max(filter(_PLACEHOLDER.fullmatch, counts), key=counts.__getitem__, default=None)
    return commonest if commonest and counts[commonest] > max(numbers, _DOMINANCE) else None
