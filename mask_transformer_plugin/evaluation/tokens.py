"""The lower-cased tokens that the judges and the paper's BLEU work on."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from ..text.sentences import sentence_spans
from ..text.words import split_words, word_keys

Tokenizer = Callable[[str], list[str]]

_WHOLE_TOKEN = r"(?:\w+(?:-\w+)*|[,.!?:;$%&()]|\.{2,}|--|n't|'(?:s|m|d|ll|re|ve))"
_ALREADY_SPLIT = re.compile(rf"{_WHOLE_TOKEN}(?: {_WHOLE_TOKEN})*")
_CONTRACTION = re.compile("cannot|gimme|gonna|gotta|lemme|wanna", re.IGNORECASE)
# The judges' special tokens. NLTK's tokeniser takes them apart, but they are single words to the maskers.
_ESCAPED = {"<s>": "&lt;s&gt;", "</s>": "&lt;/s&gt;", "<unk>": "&lt;unk&gt;"}
_SAMPLE_SIZE = 200
_UNSPACED_RATIO = 3  # words between two spaces, above which a corpus counts as written without spaces


def composed(text: str) -> str:
    """One spelling for each accented letter, since the two that Unicode allows look the same."""
    return unicodedata.normalize("NFC", text)


def nltk_tokens(text: str) -> list[str]:
    """The paper's tokens: NLTK's `word_tokenize`, a sentence at a time."""
    text = composed(text).strip()
    lowered = text.lower()
    # NLTK takes minutes over a large corpus, nearly all of it on lines that it leaves as they are.
    # Such a line has its full stops apart already, so it does not matter where its sentences end.
    if _ALREADY_SPLIT.fullmatch(lowered) and not _CONTRACTION.search(lowered):
        return lowered.split()
    from nltk.tokenize import word_tokenize

    # It splits off only the last full stop, and its own sentence splitter would need a download.
    cuts = sorted({0, len(text), *(offset for span in sentence_spans(text) for offset in span)})
    parts = (text[start:end].lower() for start, end in pairwise(cuts))  # capitals help to find the cuts
    return [token for part in parts if part.strip() for token in word_tokenize(part, preserve_line=True)]


def word_tokens(text: str) -> list[str]:
    """The maskers' words, which are single characters in scripts without spaces."""
    return [_ESCAPED.get(key, key) for key in word_keys(split_words(composed(text)))]


TOKENIZERS: dict[str, Tokenizer] = {"nltk": nltk_tokens, "words": word_tokens}


def choose_tokenizer(train: Mapping[str, Sequence[str]]) -> str:
    """The paper's, unless it would take whole clauses for single tokens, as in Chinese or Thai."""
    sample = [line for lines in train.values() for line in lines[:: max(1, len(lines) // _SAMPLE_SIZE)]]
    words = sum(any(map(str.isalpha, token)) for line in sample for token in word_tokens(line))
    return "words" if words > _UNSPACED_RATIO * sum(len(line.split()) for line in sample) else "nltk"
