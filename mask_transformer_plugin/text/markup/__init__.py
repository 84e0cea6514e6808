"""Finding what is no prose in a text, which the models never read and edits never touch."""

import re
from collections.abc import Sequence
from functools import lru_cache

from .html_tags import find_html
from .markdown import find_markdown, spelt
from .spans import CONTROL_TOKEN, NUMBER_PLACEHOLDER, Kind, Markup, blank, outermost

__all__ = ["CONTROL_TOKEN", "NUMBER_PLACEHOLDER", "Kind", "Markup", "blank", "find_markup", "spelt"]

# Most sentences have nothing that a parser could find. A tokenised corpus's `_num_` and quotes are no sign.
_SIGN = re.compile(r"[<&*_`~\[\\/|\n\r]")
_LIKELY_SIGN = re.compile(r"[<*~\[\\|\n\r]|&\S|/\S*/|[~.]/|data:|`[^` ]|[^`\s]`|```|(?<!\w)_")
_BLOCK_MARK = re.compile(r"\s*(?:[-+>#]|\d+[.)](?:\s|$))")

_NAME = r"[\w@%+=~$.-]*[\w@%+=~$]"  # of a file or a folder; a full stop after it is the sentence's
_LITERAL = re.compile(
    rf"""
      (?<![^\s(\["'“‘`*;:>]) (?:
          (?: ~ | \.\.? ) (?: /\.\. )* (?: /{_NAME} )+ /?
        | (?<!:) (?: /{_NAME} ){{2,}} /?
        | (?: [A-Za-z]: | \.\.? | %\w+% | \\\\[\w.-]+(?<!\\n) ) (?! \\n[^a-z] )
          \\{{1,2}} (?: {_NAME} (?: \ {_NAME} | \ \(\w+\) ){{0,2}} \\{{1,2}} )* {_NAME}
        | [\w-]+ (?: \\(?!n[^a-z])[\w-]+ )+ \.[a-z]{{1,4}}\b
        | data: (?: [\w.+-]+ / [\w.+-]+ )? (?: ;[\w=.-]+ )* , [\w+/=%-]+
      )
    | \[\^[\w-]+\] :?                       # a footnote
    | (?P<line_break> (?: \\{{1,2}}r )? \\{{1,2}}n )   # as some tables write one
    """,
    re.VERBOSE,
)
FRONT_MATTER_START = re.compile(r"--- *\r?\n[a-z_][\w-]*:(?!\S)")  # YAML, before a Markdown page
FRONT_MATTER_END = re.compile(r"^(?:---|\.\.\.) *(?=\r?$)", re.MULTILINE)
_PUNCTUATION = ";"  # to Markdown, what has been found is a mark with no meaning
_LONG = 1000  # characters


def find_markup(text: str) -> Sequence[Markup]:
    """HTML, Markdown, paths and the like, in order and not overlapping. A link's own words are prose."""
    has_sign = _SIGN.search(text) and _LIKELY_SIGN.search(text.replace("_num_", "x"))
    if not (has_sign or _BLOCK_MARK.match(text)):
        return ()
    return _in_long_text(text) if len(text) > _LONG else _in_short_text(text)


def _parse(text: str) -> Sequence[Markup]:
    if FRONT_MATTER_START.match(text) and (closing := FRONT_MATTER_END.search(text, 1)):
        front = Markup(0, closing.end(), Kind.BLOCK)
        return (front, *_parse(blank(text, [front], "\n")))
    found = list(find_html(text)) if "<" in text else []
    rest = blank(text, found, _PUNCTUATION)
    literals = [
        Markup(*match.span(), Kind.BLOCK if match["line_break"] else Kind.OTHER)
        for match in _LITERAL.finditer(rest)
    ]
    return tuple(outermost([*found, *literals, *find_markdown(blank(rest, literals, _PUNCTUATION))]))


# Each step from words to edits asks again, for a whole batch or for each sentence of one long text.
_in_short_text, _in_long_text = lru_cache(4096)(_parse), lru_cache(4)(_parse)
