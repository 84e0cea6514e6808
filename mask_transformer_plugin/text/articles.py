"""Whether a corpus chooses between "a" and "an" by the next word, and which of them a word takes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

ARTICLES = ("a", "an")

_HEAD = re.compile(r"[a-z]+|[0-9]+")
_VOWEL_NUMBER = re.compile(r"8\d*|1[18](?:\d{3})*")  # eight, eleven, eighteen thousand
# Spellings that often hide their sound. One "an heir" is believed; one "a awful" is a slip.
_OFTEN_IRREGULAR = re.compile(r"h(?:ou|on|ei)|eu|uni(?![mn])|u[^aeioun][aeiou]")
_FEWEST_USES = 3
_AGREEMENT = 0.75  # German "an" stands before a vowel about one time in four
_SHORTEST_STEM = 4  # "hour" speaks for "hourly", but "one" not for "onerous"


def learn_articles(pairs: Counter[tuple[str, str]]) -> list[str] | None:
    """From counts of an article and the next word: the words that break the rule. None without the habit."""
    regular: Counter[str] = Counter()
    irregular: Counter[str] = Counter()
    uses: Counter[tuple[str, bool]] = Counter()  # by word, or French "un an et" would weigh too much
    for (article, word), count in pairs.items():
        if (head := _head(word)).isalpha():
            agrees = article == _by_spelling(head)
            (regular if agrees else irregular)[head] += count
            uses[article, agrees] += 1
    for article in ARTICLES:
        if uses[article, True] < max(_FEWEST_USES, _AGREEMENT * (uses[article, True] + uses[article, False])):
            return None
    return sorted(
        head
        for head, count in irregular.items()
        if count > 2 * regular[head] and (count > 1 or _OFTEN_IRREGULAR.match(head))
    )


def article_for(word: str, exceptions: Collection[str]) -> str | None:
    """None for a word that starts with no Latin letter or digit."""
    if not (head := _head(word)):
        return None
    if head.isdigit():
        return ARTICLES[bool(_VOWEL_NUMBER.fullmatch(head))]
    stems = [head, *(head[:size] for size in range(_SHORTEST_STEM, min(len(head), 20)))]
    is_exception = any(stem in exceptions for stem in stems)
    return ARTICLES[(_by_spelling(head) == "an") != is_exception]


def _head(word: str) -> str:
    """Its first run of letters or digits, without accents."""
    letters = unicodedata.normalize("NFD", word.lower())
    match = _HEAD.match("".join(each for each in letters if not unicodedata.combining(each)))
    return match[0] if match else ""


def _by_spelling(head: str) -> str:
    return ARTICLES[head[0] in "aeiou"]
