"""One way to write a text, so that its case and tokenisation cannot change its score."""

import unicodedata

import regex

from ...text.words import is_punctuation, is_unspaced, split_words

_NUMBER_PLACEHOLDER = regex.compile(r"_ ?num ?_")
_APOSTROPHE = regex.compile(r"(?<=\w) ?' ?(?=\p{L}{1,2}\b)")  # it 's, didn ' t
_NEGATION = regex.compile(r"(?<=\p{L}) (?=n't\b)")
_QUOTE = regex.compile(r"``|''|[\"“”„«»]")
_BETWEEN_DIGITS = regex.compile(r"(?<=\d) ([.,:]) (?=\d)")
_SPACE_BEFORE = regex.compile(r" (?=[\p{Terminal_Punctuation}\p{Pe}…%'/-])")
_SPACE_AFTER = regex.compile(r"(?<=[\p{Ps}\p{Sc}¿¡/-]) ")
_ENDED = regex.compile(r"[\p{Sentence_Terminal}…]\p{Pe}*$")
_CLAUSE_END = regex.compile(r"(?<=[\p{Terminal_Punctuation}…])(?![\p{Terminal_Punctuation}…\d])")


def normalise(text: str) -> str:
    """Lower-cased prose with a final mark, which is nearer than tokens to what the judges were trained on."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())
    text = _NUMBER_PLACEHOLDER.sub("5", _QUOTE.sub(" ", text))
    text = _BETWEEN_DIGITS.sub(r"\1", _NEGATION.sub("", _APOSTROPHE.sub("'", text)))
    pieces, previous = [], " "
    for word in split_words(text):
        pieces.append(" " * (not is_unspaced(previous[-1]) and not is_unspaced(word.text[0])) + word.text)
        previous = word.text
    text = _SPACE_AFTER.sub("", _SPACE_BEFORE.sub("", "".join(pieces))).strip()
    return text if not text or _ENDED.search(text) else f"{text}."


def word_spans(text: str) -> list[tuple[int, int]]:
    """The offsets of the words, without punctuation."""
    return [(word.start, word.end) for word in split_words(text) if not is_punctuation(word.text)]


def words_of(text: str) -> list[str]:
    return [text[start:end] for start, end in word_spans(text)]


def clauses_of(text: str) -> list[str]:
    """The stretches between punctuation marks that have any words."""
    return [clause.strip() for clause in _CLAUSE_END.split(text) if words_of(clause)]
