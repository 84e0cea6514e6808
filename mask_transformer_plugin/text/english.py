"""All the rules that hold for English alone: articles, contractions, "I", names, amounts and headings.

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
SENTENCE_OPENER = "i|we|he|she|they|the|this"  # after a full stop with no space; "it" may end an address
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
CANNOT = ("can", "not")  # one word, which it splits too
CLAUSE_JOINTS = (" and ", " and ", ", and ", ", ")
PRONOUN = "i"
_LOWER_CASE_PRONOUN = re.compile(r"(?<![^\s(\"])i(?=[\s'’,])")
_PRONOUN = regex.compile(r"i(?: ?['’]\w+)?")

# Patterns for amounts and dates, in lower case.
NUMBER_WORD = (
    "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen"
    "|eighteen|nineteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|dozen"
)
VAGUE_NUMBER_WORD = "zero|one|half"  # numbers only before a unit, unlike in "no one" and "zero flavour"
NUMBER_JOINT = " (?:and a|and|to|or) "
SPAN_OF_TIME = "minute|hour|week|month|year"
AN_AMOUNT = f"(?:half )?an? (?:(?:few|couple(?: of)?) )?(?:{SPAN_OF_TIME})s?(?: and a half)?"
UNIT = (
    "[ -](?:more |whole |full )?(?:"
    "(?:sec|second|min|minute|hr|hour|day|night|week|month|yr|year|time|dollar|buck|cent|euro|pound|lb|ounce"
    "|gram|kilo|kilogram|mile|met(?:er|re)|kilomet(?:er|re)|yard|lit(?:er|re)|gallon|pint|degree|volt|watt)s?"
    r"|percent|per cent|pence|usd|eur|gbp|inch(?:es)?|f(?:oo|ee)?t|oz|[km]?g|[kcm]?m|ml|[kmgt]b|k?m?ph|mah"
    r"|[ap]m|[ap]\.m\.?|o['’]clock|people|may|march)"
)
RATING = (
    r"(?:(?: out)? of (?:5|10|five|ten)(?: stars)?(?! \w)|(?:(?: out)? of \w+)?[ -]stars?| out of (?:5|10))"
)
DATE_WORD = (
    "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
    "|january|february|april|june|july|august|september|october|november|december"
)

# What the words around a capital say of it.
TITLES = frozenset(["mr", "mrs", "ms", "dr", "prof", "st"])
BEFORE_NAME = TITLES | {"at", "from", "named"}
AFTER_PLURAL = frozenset(["are", "were"])
AFTER_SUBJECT = AFTER_PLURAL | {"is", "was", "has", "had", "does", "did"}
POSSESSIVE = "'s"
_NO_NAMES = (
    "i we you he she it they this that these those there here what who how why when where which then let"
    " a an the my our your his her its their no not nothing nobody none everything everyone never ever"
    " am is are was were be been will would do does did can n't 's 'm 're 'll 'd and but or"
    " so very too really just absolutely totally simply such most quite pretty"
    " wtf stfu gtfo ffs bs smh omg lol pos"
)
# These are no names, and a capital after one is often for emphasis: "was Terrible", "I Hate".
FUNCTION_WORDS = frozenset(_NO_NAMES.split())
_VOWEL = re.compile("[AEIOUY]")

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


def is_initialism(word: str) -> bool:
    """Capitals that cannot be read as a word, and so are no shout: "KFC"."""
    return len(word) > 1 and word.isascii() and word.isupper() and not _VOWEL.search(word)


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
