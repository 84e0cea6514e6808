"""Making "a" and "an" agree with the word that follows them after a change."""

from collections.abc import Collection

from ..text.compounds import find_compounds
from ..text.english import ARTICLES, article_for, is_letter
from ..text.words import Word, word_key
from .changes import Change, merged
from .passage import Passage

_SILENT = frozenset(["``", *"\"'“‘«([$£€"])  # they may stand between an article and its word
_LONGEST_ACRONYM = 4


def agree_articles(changes: list[Change], passage: Passage, exceptions: Collection[str]) -> list[Change]:
    """Only an article in a change, or just before one, is looked at."""
    words, added = passage.words, []
    for number, change in enumerate(changes):
        for at, word in enumerate(change.new):
            if word_key(word.text) in ARTICLES:
                article = _article(change.new[at + 1 :], changes[number:], passage, exceptions)
                change.new[at] = word._replace(text=article or word.text)
        before, floor = change.first - 1, changes[number - 1].last if number else 0
        while before >= floor and words[before].text in _SILENT:
            before -= 1
        if before >= floor and word_key(words[before].text) in ARTICLES and not _is_letter(before, passage):
            article = _article(change.new, changes[number:], passage, exceptions)
            if article and article != word_key(words[before].text):
                added.append(passage.retyped(before, article))
    return merged(changes + added) if added else changes


def _is_letter(index: int, passage: Passage) -> bool:
    if any(index in each.words for each in find_compounds(passage.source, passage.words)):  # n/a
        return True
    has_next = 0 < index < len(passage.words) - 1
    return has_next and is_letter(passage.typed(index), passage.typed(index + 1))


def _article(
    rest: list[Word], changes: list[Change], passage: Passage, exceptions: Collection[str]
) -> str | None:
    """For the first word of `rest`, or else the first after `changes[0]`. None if its sound is unknown."""
    for word in rest:
        if word.text not in _SILENT:
            return article_for(word.text, exceptions)
    for index in range(changes[0].last, len(passage.words)):
        if len(changes) > 1 and index == changes[1].first:
            return _article(changes[1].new, changes[1:], passage, exceptions)
        if (word := passage.words[index]).text not in _SILENT:
            typed = passage.typed(index)
            if typed.isupper() and len(typed) <= _LONGEST_ACRONYM and not passage.text.isupper():
                return None  # an MRI, a NASA probe
            return article_for(
                typed if word.text == passage.form.number_placeholder else word.text, exceptions
            )
    return None
