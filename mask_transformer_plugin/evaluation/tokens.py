"""The lower-cased tokens that the judges and the paper's BLEU work on."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

from ..text.words import split_words, word_keys

Tokenizer = Callable[[str], list[str]]

_WHOLE_TOKEN = r"(?:\w+(?:-\w+)*|[,.!?:;$%&()]|\.{2,}|--|n't|'(?:s|m|d|ll|re|ve))"
_ALREADY_SPLIT = re.compile(rf"{_WHOLE_TOKEN}(?: {_WHOLE_TOKEN})*")
_CONTRACTION = re.compile("cannot|gimme|gonna|gotta|lemme|wanna", re.IGNORECASE)
_SAMPLE_SIZE = 200
_UNSPACED_RATIO = 3  # words between two spaces, above which a corpus counts as written without spaces


def composed(text: str) -> str:
    """One spelling for each accented letter, since the two that Unicode allows look the same."""
    return unicodedata.normalize("NFC", text)


def nltk_tokens(sentence: str) -> list[str]:
    """The paper's tokens: NLTK's `word_tokenize`."""
    sentence = composed(sentence).lower().strip()
    # NLTK takes minutes over a large corpus, nearly all of it on lines that it leaves as they are.
    if _ALREADY_SPLIT.fullmatch(sentence) and not _CONTRACTION.search(sentence):
        return sentence.split()
    from nltk.tokenize import word_tokenize

    return word_tokenize(sentence, preserve_line=True)  # sentence splitting would need a download


def word_tokens(sentence: str) -> list[str]:
    """The maskers' words, which are single characters in scripts without spaces."""
    return word_keys(split_words(composed(sentence)))


TOKENIZERS: dict[str, Tokenizer] = {"nltk": nltk_tokens, "words": word_tokens}


def choose_tokenizer(train: Mapping[str, Sequence[str]]) -> str:
    """The paper's, unless it would take whole clauses for single tokens, as in Chinese or Thai."""
    sample = [line for lines in train.values() for line in lines[:: max(1, len(lines) // _SAMPLE_SIZE)]]
    words = sum(any(map(str.isalpha, token)) for line in sample for token in word_tokens(line))
    return "words" if words > _UNSPACED_RATIO * sum(len(line.split()) for line in sample) else "nltk"
