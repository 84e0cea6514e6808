"""The words that survive without being asked for: addresses, names, dates, amounts and rare words."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

import regex

from ..data.preprocessor import Analyser
from ..text import english
from ..text.compounds import find_compounds, is_disguised
from ..text.marked_spans import Span
from ..text.markup import NUMBER_PLACEHOLDER, blank, find_markup
from ..text.quantities import find_quantities
from ..text.words import is_punctuation, is_symbol, word_key
from .candidates import Request

_ADDRESS = regex.compile(
    r"""
      (?<!\S) \S*? (?: :// | www\. | (?<!\b\p{L}{1,2}(?=[@\#]\p{L}+(?![\w.]*\.\w))) [@\#] ) \w\S*
    | (?<![\w./-]) (?: [\w-]+ / )*+ [\w-]+ (?: \.[\w-]+ )* \.
      (?: (?i:com|org|net|info|edu|gov)\b | [a-z]+(?=/) | (?P<ending>[a-z][a-z0-9]{1,3})\b ) (?: /\S* )?
    """,
    regex.VERBOSE,
)
_MAY_HAVE_ADDRESS = re.compile(r"[@#\[{%/]|[.:]\w|--\w|[^\W_]_[^\W_]")
# What a program reads, though no parser of ours finds it.
_IDENTIFIER = regex.compile(
    rf"""
      \[ (?!\s) [^\[\]\n\p{{Sentence_Terminal}}]{{1,80}} \]  # a link that another line may define; [b]
    | \$? \{{ [^\s{{}}]{{1,80}} \}} | \{{[{{%] .{{1,80}}? [%}}]\}} | (?<![\w%]) % (?: \(\w+\) | \d\$ )? [sd]\b
    | (?<![\w:]) :[a-z][\w+-]*+: (?!\w)                   # an emoji's name
    | (?<!\S) (?: --[a-z][\w-]*+ (?<!--) | (?: [\w.-]++ / ){{2,}}+ (?!\w) )  # an option; a folder
    | \b (?!{NUMBER_PLACEHOLDER}\b) [A-Za-z\d]++ (?: _[A-Za-z\d]++ )+
    """,
    regex.VERBOSE,
)
_TWO_WORDS = regex.compile(r"(\p{L}+)\.(\p{L}+)")
_MIXED_CASE = regex.compile(r"\p{Lu}?\p{Ll}+\p{Lu}\p{Ll}+")  # McCoy, iPhone
_RARE = -9.0  # the log of a word's share of the corpus: about one in 8,000
# The log of how much commoner a word is in the source style than in the target.
_NO_STYLE, _STRONG_STYLE = 1.0, 2.5
_LONGEST_ACRONYM = 5


class Protection:
    def __init__(self, analyser: Analyser) -> None:
        self._analyser, self._statistics = analyser, analyser.scorers.statistics
        # A small corpus may show too few articles for its form to tell.
        share = math.exp(max(self._statistics.log_frequencies(english.COMMONEST_WORD)))
        is_common = self._statistics.knows(english.COMMONEST_WORD) and share > english.COMMONEST_WORD_SHARE
        self._is_english = analyser.form.is_english or is_common

    def addresses(self, text: str) -> list[Span]:
        """Web and e-mail addresses, file names, @handles, #tags, {placeholders} and other identifiers."""
        if not _MAY_HAVE_ADDRESS.search(text):
            return []
        # An address in a tag does not reach the word after the tag.
        prose = blank(text, (each for each in find_markup(text) if text[each.start] not in "*_~&"), " ")
        addresses = (match for match in _ADDRESS.finditer(prose) if not self._lacks_space(match))
        return [match.span() for match in (*addresses, *_IDENTIFIER.finditer(prose))]

    def facts(self, request: Request, *, with_ratings: bool) -> set[int]:
        """Names, abbreviations, dates, and amounts with their units."""
        sentence, found = _Sentence(request, self._analyser), set[int]()
        for words, is_rating, lacks_unit in find_quantities(
            request.document, request.words, self._is_english
        ):
            if not is_rating:
                found.update(words)
            elif with_ratings:
                found.update(at for at in words if not sentence.typed[at].replace("-", "").isalpha())
            if lacks_unit and not sentence.has_style(words.stop):
                found.add(words.stop)
        for words, is_abbreviation in find_compounds(request.document, request.words):
            found.update(words if is_abbreviation else ())
        if not request.text.islower() and (self._is_english or not request.text[1:].islower()):
            found.update(sentence.names() if self._is_english else sentence.names_by_spelling())
        return found | {
            at for at, key in enumerate(request.keys) if key == english.POSSESSIVE and at - 1 in found
        }

    def without_style(self, request: Request) -> Iterator[int]:
        """Capitalised and rare words that the corpus does not tie to the source style."""
        sentence = _Sentence(request, self._analyser)
        compounds = find_compounds(request.document, request.words)
        parts = {at for compound in compounds for at in compound.words}
        for at, typed in enumerate(sentence.typed):
            is_name = at > 0 and self._is_english and english.looks_like_name(typed)
            is_word = not (is_punctuation(request.keys[at]) or is_disguised(typed) or at in parts)
            if is_word and (is_name or sentence.is_rare(at)) and not sentence.has_style(at):
                yield at

    def _lacks_space(self, match: regex.Match[str]) -> bool:
        """Whether it is two words, as "terrible.we" is and "error.log" is not."""
        if not (match["ending"] and _TWO_WORDS.fullmatch(match[0])):
            return False
        statistics, ending = self._statistics, match["ending"]
        is_common = statistics.knows(ending) and max(statistics.log_frequencies(ending)) > _RARE
        return is_common or (self._is_english and ending in english.FUNCTION_WORDS)


class _Sentence:
    """A request's words as they were typed, and what the corpus says of them."""

    def __init__(self, request: Request, analyser: Analyser) -> None:
        self._request, self._analyser, self._keys = request, analyser, request.keys
        self._statistics = analyser.scorers.statistics

    @cached_property
    def typed(self) -> list[str]:
        return [self._request.document[word.start : word.end] for word in self._request.words]

    @cached_property
    def _markers(self) -> list[float]:
        style = self._analyser.styles[self._request.source]
        return self._analyser.masker.dictionary.word_scores(self._keys, style)

    def is_rare(self, at: int) -> bool:
        key = self._keys[at]
        return max(self._statistics.log_frequencies(key)) < _RARE or not self._statistics.knows(key)

    def has_style(self, at: int) -> bool:
        return bool(self._markers[at]) or self._log_ratio(at) > _NO_STYLE

    def _has_strong_style(self, at: int) -> bool:
        return self._log_ratio(at) > _STRONG_STYLE and not self.is_rare(at)

    def _log_ratio(self, at: int) -> float:
        frequencies = self._statistics.log_frequencies(self._keys[at])
        return frequencies[self._request.source] - frequencies[self._request.target]

    def names_by_spelling(self) -> Iterator[int]:
        """Those that show in any place: "KFC", "McCoy"."""
        for at, typed in enumerate(self.typed):
            stem = typed.replace("’", "'").partition("'")[0]
            if not stem.islower() and (english.is_initialism(stem) or _MIXED_CASE.fullmatch(stem)):
                is_word = self._stem(at) in english.FUNCTION_WORDS or self._is_clitic(at)
                if not is_word and not self._has_strong_style(at) and not is_disguised(stem):
                    yield at

    def names(self) -> Iterator[int]:
        """In English, where a capital marks a name, unless it is a heading's or is there for emphasis."""
        if self._request.text[1:].islower():
            yield from [0] if self._is_subject(range(1)) else []
            return
        yield from self.names_by_spelling()
        is_heading = self._is_heading()
        for is_capitalised, group in groupby(range(len(self._keys)), self._is_capitalised):
            if not is_capitalised:
                continue
            places = list(group)
            run = range(places[0], places[-1] + 1)
            if is_heading:
                yield from (at for at in run if self._is_possessive(at) or self._follows_title(at))
            elif self._is_name(run):
                yield from run
            elif run.start == 0 and len(run) > 1 and self._is_name(run[1:]):
                yield from run[1:]

    def _is_name(self, run: range) -> bool:
        texts = [self.typed[at] for at in run]
        if any(text.isupper() and len(text) > _LONGEST_ACRONYM for text in texts):
            return False
        before = self._stem(run.start - 1) if run.start else None
        if self._follows_title(run.start) or self._is_subject(run):
            return True
        is_shout = all(map(str.isupper, texts))
        if before in english.BEFORE_NAME:  # but not "at ALL"
            return not is_shout or all(map(self.is_rare, run))
        if self._is_possessive(run[-1]) and (run.start or len(run) > 1 or self.is_rare(0)):
            return True
        if before is None or is_shout:
            return False
        if before in english.FUNCTION_WORDS or is_symbol(before):
            # An unknown word here may be a style word, and so may one of several.
            return all(self._statistics.knows(self._keys[at]) and not self.has_style(at) for at in run)
        return not any(map(self._has_strong_style, run))

    def _is_subject(self, run: range) -> bool:
        """Whether it opens the sentence, before a verb. "Bill was" cannot be told from "Soup was"."""
        following = self._keys[run.stop] if run.stop < len(self._keys) else ""
        if run.start or following.removesuffix(english.NOT) not in english.AFTER_SUBJECT:
            return False
        if not self._is_capitalised(0) or any(map(self._has_strong_style, run)):
            return False
        is_plural = following.removesuffix(english.NOT) in english.AFTER_PLURAL  # "Idiots are"
        return len(run) > 1 or not is_plural

    def _is_capitalised(self, at: int) -> bool:
        typed = self.typed[at]
        is_word = self._stem(at) in english.FUNCTION_WORDS or self._is_clitic(at) or is_disguised(typed)
        return typed[0].isupper() and len(typed) > 1 and not is_word

    def _is_heading(self) -> bool:
        """Or a shout: no long word is in lower case, and nor are most of the short ones."""
        cased = [
            typed for at, typed in enumerate(self.typed) if typed[0].isalpha() and not self._is_clitic(at)
        ]
        lower = [typed for typed in cased if typed.islower()]
        is_minor = (
            len(each) <= english.LONGEST_MINOR_WORD and each not in english.AFTER_SUBJECT for each in lower
        )
        return all(is_minor) and 2 * len(lower) < len(cased) - 1

    def _is_possessive(self, at: int) -> bool:
        return any(
            key.endswith(english.POSSESSIVE) for key in self._keys[at : at + 1 + self._is_clitic(at + 1)]
        )

    def _follows_title(self, at: int) -> bool:
        before = [key for key in self._keys[max(0, at - 2) : at] if key != "."]
        return self._keys[at] in english.TITLES or (bool(before) and before[-1] in english.TITLES)

    def _is_clitic(self, at: int) -> bool:
        return at < len(self._keys) and self._keys[at] in english.CLITICS

    def _stem(self, at: int) -> str:
        """Without a contraction."""
        key = word_key(self.typed[at])
        if self._is_clitic(at + 1) and self._keys[at + 1] == english.NOT or key.endswith(english.NOT):
            return english.NOT
        return key.partition("'")[0] or key
