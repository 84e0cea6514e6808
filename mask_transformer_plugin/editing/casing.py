"""Giving new words the case of their place, and the user's own apostrophe."""

from collections.abc import Collection
from dataclasses import replace
from itertools import zip_longest

from ..text import english
from ..text.compounds import find_compounds
from ..text.words import Word, is_symbol, word_key
from .changes import Change, merged
from .passage import Passage

_SENTENCE_ENDS = (".", "!", "?")
_SHORTEST_SHOUT = 3  # "TV" is none


def fit_case(changes: list[Change], passage: Passage, kept: Collection[int]) -> list[Change]:
    """The capital that opens the sentence may move to or from a word that stays, which is then a change."""
    for change in changes:
        for at, word in enumerate(change.new):
            if ("'" in word.text or "’" in word.text) and (typed := passage.apostrophe()):
                change.new[at] = word._replace(text=word.text.replace("’", "'").replace("'", typed))
    if passage.form.lowercased and not passage.is_cased:
        return changes
    if _needs_no_case(changes, passage):
        return changes
    casing, added = _Casing(passage, kept), []
    for change, next_change in zip_longest(changes, changes[1:]):
        if following := casing.fit(change, next_change.first if next_change else len(passage.words)):
            added.append(following)
    return merged(changes + added) if added else changes


def _needs_no_case(changes: list[Change], passage: Passage) -> bool:
    """The common case: plain words, after the first, in a sentence with no capital but its opening one."""
    if not passage.text[1:].islower() or is_symbol(passage.words[0].text):
        return False
    for change in changes:
        for word in change.new:
            if word.text in _SENTENCE_ENDS or english.is_pronoun(word.text):
                return False
    return all(change.first for change in changes)


def _capital(text: str) -> str:
    return text[:1].title() + text[1:]


def _is_capitalised(text: str) -> bool:
    """As "Soup" is, and "I", "TV" and "McCoy" are not."""
    return text[:1].istitle() and text[1:].islower() and text[1] not in "'’"


class _Casing:
    def __init__(self, passage: Passage, kept: Collection[int]) -> None:
        self.passage, self.kept, self.form, words = passage, kept, passage.form, passage.words
        self.opening = 0  # the first word that is not punctuation
        while self.opening < len(words) - 1 and is_symbol(words[self.opening].text):
            self.opening += 1
        first = passage.typed(self.opening)
        self.opens_with_capital = passage.is_cased and not first.islower()
        self.owes_capital = False  # to the next change, when only punctuation lies before it
        # Most sentences have no other capital, and so are no shout or heading and hold no name.
        rest = passage.source[words[self.opening].start + 1 : words[-1].end]
        self.has_capitals = rest != rest.lower()
        self.is_heading = self.has_capitals and self.opens_with_capital and self._is_heading()

    def fit(self, change: Change, limit: int) -> Change | None:
        """Case `change.new`. Return the change that the next word before `limit` needs, if it needs one."""
        places = [at for at, word in enumerate(change.new) if not is_symbol(word.text)]
        texts = [word.text for word in change.new]
        if self.has_capitals:
            old = self._whole_words(change.first, change.last)
            shouted = self._is_shouted(change, old)
            for number, at in enumerate(places):
                replaced = old[number] if len(old) == len(places) else None
                texts[at] = texts[at].upper() if shouted else self._like(texts[at], replaced)

        opens = change.first <= self.opening
        needs_capital, self.owes_capital = self.owes_capital or (opens and self.opens_with_capital), False
        for at, text in enumerate(texts):
            if at in places:
                if needs_capital or self._is_pronoun(text):
                    text = _capital(text) if text[1:] == text[1:].lower() else text  # not "iPhone"
                elif opens and at == places[0] and _is_capitalised(text):
                    text = text.lower()
                needs_capital = False
            elif text in _SENTENCE_ENDS:
                needs_capital = self.opens_with_capital
            _, start, end, spaced = change.new[at]
            change.new[at] = Word(text, start, end, spaced)
        if needs_capital or (opens and places and change.last <= self.opening):
            return self._following(change, limit, needs_capital)
        return None

    def _following(self, change: Change, limit: int, needs_capital: bool) -> Change | None:
        passage, words = self.passage, self.passage.words
        index = next((at for at in range(change.last, limit) if not is_symbol(words[at].text)), None)
        self.owes_capital = needs_capital and index is None
        if index is None or passage.looks_like_token(index):
            return None
        typed = text = passage.typed(index)
        for parts, _ in find_compounds(passage.source, words):
            if parts.start == index:  # an edit takes all of "e.g.", and "A/B" keeps its capital
                whole = passage.source[words[index].start : words[parts[-1]].end]
                if not (needs_capital and whole.islower() and parts.stop <= limit):
                    return None
                return replace(passage.retyped(parts[-1], _capital(whole)), first=index)
        if needs_capital and typed.islower():
            text = _capital(typed)
        elif not needs_capital and not self.is_heading and index not in self.kept:
            is_common = _is_capitalised(typed) or (
                typed == english.ARTICLES[0].upper() and not passage.text.isupper()
            )
            text = typed.lower() if is_common and not self._opens_name(index) else typed
        if text == typed or word_key(text) != word_key(words[index].text):  # it holds markup
            return None
        return passage.retyped(index, text)

    def _opens_name(self, index: int) -> bool:
        """Whether the sentence has the first word's capital in another place too."""
        typed = self.passage.typed
        return any(typed(other) == typed(index) for other in range(index + 1, len(self.passage.words)))

    def _like(self, text: str, replaced: tuple[int, str] | None) -> str:
        """`text` as the user typed it elsewhere, or like the word that it replaces, or like the heading."""
        index, old = replaced or (self.opening, "")
        if old.isupper() and len(old) >= _SHORTEST_SHOUT and "'" not in word_key(old)[:2]:
            return text.upper()
        if self.is_heading:
            is_minor = len(text) <= english.LONGEST_MINOR_WORD and not _is_capitalised(old)
            has_minor = any(each.islower() for _, each in self._whole_words(0, len(self.passage.words)))
            return text if is_minor and has_minor else _capital(text)
        stem = word_key(text).partition("'")[0]
        for other, word in enumerate(self.passage.words):
            if word_key(word.text) == stem and word_key(typed := self.passage.typed(other)) == stem:
                is_own = other > self.opening or typed[1:] != typed[1:].lower()
                if is_own and not typed.islower() and len(typed) == len(stem) > 1:
                    return typed + text[len(stem) :]
        return _capital(text) if index > self.opening and _is_capitalised(old) else text

    def _whole_words(self, first: int, last: int) -> list[tuple[int, str]]:
        """The places and the typed text of the words that have a case, clitics and markup aside."""
        passage, found = self.passage, []
        for index in range(max(0, first), min(last, len(passage.words))):
            typed, text = passage.typed(index), passage.words[index].text
            if typed.lower() != typed.upper() and text not in self.form.clitics and typed[0] not in "<_":
                found.append((index, typed))
        return found

    def _is_shouted(self, change: Change, old: list[tuple[int, str]]) -> bool:
        """The replaced words tell, or else those on both sides."""
        if old and not all(text.isupper() for _, text in old):
            return False
        if sum(len(text) for _, text in old) >= _SHORTEST_SHOUT:
            return True
        before = self._whole_words(0, change.first)[-1:]
        after = self._whole_words(change.last, len(self.passage.words))[:1]
        around = [text for _, text in before + old + after]
        alone = not (before and after)  # one neighbour may be an acronym, so the whole sentence must shout
        if alone and not all(text.isupper() for _, text in self._whole_words(0, len(self.passage.words))):
            return False
        return all(map(str.isupper, around)) and any(len(text) > 1 for text in around)

    def _is_heading(self) -> bool:
        balance = 0  # capitalised words, less minor ones
        for word in self.passage.words[self.opening + 1 :]:
            typed = self.passage.source[word.start : word.end]
            if typed.islower() and word.text not in self.form.clitics:
                if len(typed) > english.LONGEST_MINOR_WORD:
                    return False
                balance -= 1
            balance += _is_capitalised(typed)
        return balance > 0

    def _is_pronoun(self, text: str) -> bool:
        """The English "I", where the user does not write "i". Italian and Polish have another."""
        if not (english.is_pronoun(text) and self.form.is_english and self.passage.is_cased):
            return False
        return all(self.passage.typed(index) != english.PRONOUN for index in range(len(self.passage.words)))
