"""All the rules that hold for English alone: articles, contractions, the pronoun "I", names and headings.

`TextForm.is_english` says whether a corpus follows them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

import regex

ARTICLES = ("a", "an")
# It chooses only the sentence splitter's abbreviations. In another language, a cut too many costs little.
LANGUAGE_CODE = "en"
COMMONEST_WORD, COMMONEST_WORD_SHARE = "the", 0.005  # of all words, at least; prose has ten times that
LONGEST_MINOR_WORD = 3  # "of" and "the" may stay in lower case in a heading

# Contractions as the Penn Treebank splits them. These apply only where the corpus has such clitics.
NOT = "n't"
CLITICS = (NOT, "'t", "'s", "'m", "'d", "'ll", "'re", "'ve")
_BEFORE_NOT = {"can": "ca", "will": "wo", "shall": "sha"}
WITHOUT_NOT = {stem: whole for whole, stem in _BEFORE_NOT.items()} | {"ai": None}
_HOSTS = {
    NOT: re.compile("ai|ca|wo|sha|is|are|was|were|do|does|did|ha(s|ve|d)|(c|w|sh)ould|must|might|need"),
    "'m": re.compile("i"),
    "'re": re.compile("we|you|they|there|who|what"),
    "'ve": re.compile("i|we|you|they|who|(c|w|sh)ould|must|might"),
}
CLAUSE_JOINTS = (" and ", " and ", ", and ", ", ")
PRONOUN = "i"
_LOWER_CASE_PRONOUN = re.compile(r"(?<![^\s(\"])i(?=[\s'’,])")
_PRONOUN = regex.compile(r"i(?: ?['’]\w+)?")

_HEAD = re.compile(r"[a-z]+|[0-9]+")
_VOWEL_NUMBER = re.compile(r"8\d*|1[18](?:\d{3})*")  # eight, eleven, eighteen thousand
# Spellings that often hide their sound. One "an heir" is believed; one "a awful" is a slip.
_OFTEN_IRREGULAR = re.compile(r"h(?:ou|on|ei)|eu|uni(?![mn])|u[^aeioun][aeiou]")
_FEWEST_USES = 3
_AGREEMENT = 0.75  # German "an" stands before a vowel about one time in four
_SHORTEST_STEM = 4  # "hour" speaks for "hourly", but "one" not for "onerous"


def host_for(word: str, clitic: str) -> str | None:
    """The form of `word` before `clitic`, as "ca" is of "can". None if it cannot take that clitic."""
    host = _BEFORE_NOT.get(word.lower(), word) if clitic == NOT else word
    return None if clitic in _HOSTS and not _HOSTS[clitic].fullmatch(host.lower()) else host


def is_pronoun(word: str) -> bool:
    """Whether this is "I" in lower case, perhaps with a contraction."""
    return word[0] == PRONOUN and bool(_PRONOUN.fullmatch(word))


def with_capital_pronoun(text: str) -> str:
    return _LOWER_CASE_PRONOUN.sub("I", text)


def looks_like_name(word: str) -> bool:
    """For a word inside a sentence. German gives every noun a capital, so there it would say nothing."""
    return len(word) > 1 and word[0].isupper() and not word.isupper()


def is_letter(word: str, following: str) -> bool:
    """For a word inside a sentence: whether it only looks like the article, as in "plan A was"."""
    return word == "A" and following.islower()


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
