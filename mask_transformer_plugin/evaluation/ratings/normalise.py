"""One case and tokenisation for every text on a blind sheet, so that its form does not reveal its system.

Only typography changes. No word or punctuation mark is added, dropped or corrected, so faults stay.
"""

import html
import unicodedata

import regex

from ...text.words import is_unspaced

_FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_ENTITY = regex.compile(r"&#?\w+;")
_TOKEN = regex.compile(r"<unk>|\w+|(?!\s)\X")
_AUXILIARY = (
    "do|does|did|is|are|was|were|has|have|had|ca|could|wo|would|sha|should|must|might|need|ai"  # before n't
)
_PRONOUN = "i|you|he|she|it|we|they|that|there|what"
_CLITIC = "s|m|d|ll|re|ve"


def _rules(*rules: tuple[str, str]) -> list[tuple[regex.Pattern[str], str]]:
    return [(regex.compile(pattern, regex.IGNORECASE), replacement) for pattern, replacement in rules]


_BEFORE_SPLITTING = _rules(
    (r"[\u00ad\u200b\u200e\u200f\u2060\ufeff]", ""),  # invisible; the joiners stay, since they spell words
    (r"\p{Cc}", " "),
    (r"` ?`|''|[“”„‟«»「」]", '"'),
    (r"[`´‘’‚ʼ‹›]", "'"),
    (r"' '", '"'),
    (r"…", "..."),
    (r"。", "."),
    (r"-lrb-", "("),
    (r"-rrb-", ")"),
    (r"\p{Pd}(?: ?\p{Pd})*", "-"),
    (r"_ ?num ?_", "_num_"),
    (r"[<\[] ?unk ?[>\]]|\bunk\b", "<unk>"),
)
# By now every punctuation mark stands alone. English tokenisers also cut words, each in its own way.
_AFTER_SPLITTING = _rules(
    (rf"\b({_AUXILIARY}) ?(n) (?:' )?(t)\b", r"\1\2'\3"),
    (r"(n) ' (t)\b", r"\1'\2"),
    (rf"(?<=\w) ' ({_CLITIC})\b", r"'\1"),
    (rf"\b({_PRONOUN}) ({_CLITIC})\b", r"\1'\2"),
    (r"\b(?|(can) (not)|(gon|wan) (na)|(got) (ta))\b(?!')", r"\1\2"),
    (r"(?<=\d) ([.:]|,(?= \d{3}\b)) (?=\d)", r"\1"),
    (r"\. \. \.", "..."),
)


def normalise(text: str, *, keep_case: bool = False) -> str:
    """Lower case, punctuation set apart, contractions whole, and no spaces in scripts that have none."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = unicodedata.normalize("NFC", text if keep_case else text.lower()).translate(_FULL_WIDTH)
    for pattern, replacement in _BEFORE_SPLITTING:
        text = pattern.sub(replacement, text)
    text = _join(_TOKEN.findall(text))
    for pattern, replacement in _AFTER_SPLITTING:
        text = pattern.sub(replacement, text)
    return text


def _join(tokens: list[str]) -> str:
    text = ""
    for token in tokens:
        spaced = text and not (is_unspaced(text[-1]) or is_unspaced(token[0]))
        text += f" {token}" if spaced else token
    return text
