"""Making whole, real words of what the generator wrote, which in plain decoding can be anything."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import regex

from ..text import english
from ..text.markup import CONTROL_TOKEN
from ..text.words import CACHED_WORDS, Word, is_symbol, word_key
from .changes import Change
from .passage import Passage

_NO_WORD = regex.compile(rf"{CONTROL_TOKEN}|(?i:^_*unk_*$|_num|num_)|[▁⁇\ufffd\p{{Cc}}\p{{Cs}}]|^\p{{M}}|^`$")
_STOP = regex.compile(r"[\p{Terminal_Punctuation}…]+")
_MARK = regex.compile(r"[\p{P}\p{Sk}\p{Sm}]")  # emoji and "$" are repeated on purpose
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}")


def with_typed_ending(output: list[Word], words: Sequence[Word]) -> list[Word]:
    """Generators end everything with one punctuation mark. The user's "!!!", comma or open end stays."""
    typed, written = _ending(words), _ending(output)
    if typed == written:
        return output
    body = output[: len(output) - len(written)]
    if typed and _SENTENCE_END.match(typed[-1]) and not set(written) <= set(typed):
        return output
    if not typed and is_symbol(words[-1].text) and body[-1].text != words[-1].text:
        return output  # the user's mark may be inside a quote
    return [*body, *words[len(words) - len(typed) :]]


def _ending(words: Sequence[Word]) -> list[str]:
    marks: list[str] = []
    for word in reversed(words):
        if not _is_stop(word.text):
            break
        marks.append(word.text)
    return marks[::-1]


@lru_cache(CACHED_WORDS)
def _is_stop(text: str) -> bool:
    return bool(_STOP.fullmatch(text))


def repair(change: Change, passage: Passage) -> bool:
    """Repair `change.new`, in which a word and its clitics become one. False if that cannot be done."""
    placeholder, clitics = passage.form.number_placeholder, passage.form.clitics
    if passage.has_fixed_parts and not _leave_tokens_alone(change, passage):
        return False
    new: list[Word] = []
    numbers, has_stem = None, False
    for word in change.new:
        if word.text == placeholder:
            numbers = _numbers(change, passage) if numbers is None else numbers
            if not numbers and word.text not in passage.text:
                return False
            word = word._replace(text=numbers.pop(0)) if numbers else word
        elif _is_no_word(word.text):
            return False
        elif word.text in clitics:
            if not new or not (joined := _with_clitic(new[-1].text, word.text, passage)):
                return False
            word = new.pop()._replace(text=joined)
        has_stem = has_stem or word_key(word.text) in english.WITHOUT_NOT
        new.append(word)
    if has_stem and english.NOT in clitics and not _restore_stems(new, change, passage):
        return False
    change.new = new
    return len(new) < 3 or not _repeats_mark(new, passage)


def _repeats_mark(new: list[Word], passage: Passage) -> bool:
    """As in "////", which a network writes that has lost its place."""
    texts = (word.text for word in new)
    runs = ("".join(run) for text, run in groupby(texts) if _MARK.fullmatch(text) and not _is_stop(text))
    return any(len(run) > 2 and len(set(run)) == 1 and run not in passage.text for run in runs)


@lru_cache(CACHED_WORDS)
def _is_no_word(text: str) -> bool:
    return bool(_NO_WORD.search(text))


def _leave_tokens_alone(change: Change, passage: Passage) -> bool:
    """The user's look-alike tokens stay where they are. False if they are all that would be replaced."""
    indices = range(change.first, change.last)
    tokens = [passage.words[index].text for index in indices if passage.looks_like_token(index)]
    if tokens and len(tokens) == len(indices):
        return False
    change.new = [word for word in change.new if word.text not in tokens]
    return True


def _numbers(change: Change, passage: Passage) -> list[str]:
    """A placeholder takes a number that the same change removes."""
    indices, placeholder = range(change.first, change.last), passage.form.number_placeholder
    return [passage.typed(index) for index in indices if passage.words[index].text == placeholder]


def _with_clitic(word: str, clitic: str, passage: Passage) -> str | None:
    if is_symbol(word) or "'" in word[-3:] or not (host := english.host_for(word, clitic)):
        return None
    return host + " " * passage.is_tokenised() + clitic


def _restore_stems(new: list[Word], change: Change, passage: Passage) -> bool:
    """A "ca" without its "n't" is "can", unless the user wrote it so, as in "Fresno, CA"."""
    for at, word in enumerate(new):
        if (key := word_key(word.text)) in english.WITHOUT_NOT:
            old = [word_key(each.text) for each in passage.words[change.first : change.last]]
            if key in old and english.NOT not in old:
                continue
            if not (whole := english.WITHOUT_NOT[key]):
                return False
            new[at] = word._replace(text=whole)
    return True
