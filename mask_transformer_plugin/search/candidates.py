"""What every method's search takes and gives."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..data.sentence import Sentence
from ..editing.edits import Edit
from ..masking.masker import WordMasks
from ..scoring.protocols import CandidateScores, Keys
from ..text.subwords import Subwords
from ..text.word_lists import starts_of
from ..text.words import Word, join_words, typed_text, word_keys


class MaskSet(NamedTuple):
    """Where a sentence is masked, or was written anew."""

    words: frozenset[int] = frozenset()
    gaps: frozenset[int] = frozenset()  # masks that hide nothing, each before the word of that index


class Candidate(NamedTuple):
    """One way of writing a sentence."""

    text: str
    keys: Keys
    masks: MaskSet = MaskSet()
    score: float = 0.0  # the method's own; the higher the better
    confidence: float | None = None  # the chance of the target style, once it has been scored
    edits: Sequence[Edit] = ()  # of the user's text, once it has been spliced into it
    quality: float | None = None  # the chance that a reader accepts it, once that has been estimated
    scores: CandidateScores | None = None  # if the scorers have read it


class Request(NamedTuple):
    """A sentence to transfer, and the user's constraints on it."""

    document: str  # the user's whole text
    words: Sequence[Word]  # the sentence's, in the corpus's form and with offsets into `document`
    text: str  # the sentence as typed, without markup
    keys: Keys
    source: int  # its style
    target: int
    masks: WordMasks  # the masker's choice
    scores: CandidateScores | None = None  # if the scorers have read it
    kept: frozenset[int] = frozenset()  # words that must survive
    required: frozenset[int] = frozenset()  # words that must be masked
    by_hand: bool = False  # and no others
    clitics: frozenset[int] = frozenset()  # words that end the one before: did n't
    banned: Sequence[Keys] = ()  # phrases that may not be written
    skipped: str | None = None  # NO_STYLE or UNSUPPORTED, if no rewrite is to be attempted

    @classmethod
    def from_stored(cls, sentence: Sentence, target: int, subwords: Subwords) -> "Request":
        """For a sentence of a prepared folder, with its stored masks and without constraints."""
        document, words = "", []
        for tokens in sentence.words:
            word, spaced = subwords.decode(tokens), subwords.is_spaced(tokens)
            document += " " * (spaced and bool(document)) + word
            words.append(Word(word, len(document) - len(word), len(document), spaced))
        masks = WordMasks(list(sentence.scores), list(sentence.flags))
        keys = tuple(word_keys(words))
        return cls(document, words, typed_text(document, words), keys, sentence.style, target, masks)

    @property
    def may_change(self) -> bool:
        """Marked spans decide. Without any, a sentence that is in the target style is left alone."""
        return bool(self.required) if self.by_hand else self.source != self.target and not self.skipped

    def unchanged(self) -> Candidate:
        confidence = self.scores and self.scores.confidence(self.target)
        return Candidate(join_words(self.words), self.keys, confidence=confidence)

    def writes_banned(self, keys: Keys) -> bool:
        return bool(self.banned) and any(
            len(starts_of(phrase, keys)) > len(starts_of(phrase, self.keys)) for phrase in self.banned
        )

    def allows(self, keys: Keys) -> bool:
        """Whether an output has the kept phrases in their order, and adds no banned one."""
        if not keys or self.writes_banned(keys):
            return False
        phrases: list[Keys] = []
        for index in sorted(self.kept):
            phrases.append((phrases.pop() if index - 1 in self.kept else ()) + (self.keys[index],))
        in_order = is_subsequence((key for phrase in phrases for key in phrase), keys)
        return in_order and all(starts_of(phrase, keys) for phrase in phrases)


def is_subsequence(words: Iterable[str], output: Iterable[str]) -> bool:
    rest = iter(output)
    return all(word in rest for word in words)
