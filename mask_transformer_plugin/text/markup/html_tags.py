"""HTML and XML, read by the standard library's parser.

The parser gets one possible tag at a time. Given a whole text, it would take all that follows the "<" of
"a<b" for a tag, and on some versions of Python need quadratic time.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from html.parser import HTMLParser
from typing import NamedTuple

from .spans import CONTROL_TOKEN, Kind, Markup

_BLOCK_TAGS = re.compile(
    "address|article|aside|blockquote|body|br|caption|d[dlt]|details|div|figcaption|figure|footer|form|h[1-6r]"
    "|head|header|html|li|main|nav|[ou]l|option|p|pre|section|summary|t[dhr]|table|tbody|tfoot|thead|title"
)
_INLINE_TAGS = re.compile("[abiu]|big|del|em|font|ins|mark|small|span|strong|su[bp]|wbr")
_CODE_TAGS = frozenset(["code", "kbd", "math", "pre", "samp", "script", "style", "svg", "tt", "var"])
_SECTIONS = {"<!--": "-->", "<![CDATA[": r"\]\]>"}  # they may hold any number of brackets

_BRACKET = re.compile("[<>]")
_OPENING = re.compile(rf"(?!{CONTROL_TOKEN})<(?:[/!?]?[A-Za-z]|!--|!\[CDATA\[)")
_NAME = re.compile(r"[\w:.@#-]+")
_TAG_NAME = re.compile(r"[\w.-]+(?::[\w.-]+)?")  # no address, which Markdown writes in the same brackets
_MOST_BRACKETS = 12  # in the values of one tag


class _Tag(NamedTuple):
    name: str  # empty for a declaration
    opens: bool = False
    attributes: tuple[tuple[str, str | None], ...] = ()


class _TagParser(HTMLParser):
    def read(self, text: str) -> _Tag | None:
        """None if `text` is no whole tag."""
        self.reset()
        self._tags: list[_Tag] = []
        with suppress(AssertionError):  # how it refuses a declaration
            self.feed(text)
        return self._tags[0] if self._tags else None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._tags.append(_Tag(tag, True, tuple(attrs)))

    def handle_endtag(self, tag: str) -> None:
        self._tags[:] = [_Tag(tag)]  # of <br /> too

    def handle_decl(self, decl: str) -> None:
        self._tags.append(_Tag(""))

    def handle_pi(self, data: str) -> None:
        self._tags.append(_Tag(""))

    def handle_comment(self, data: str) -> None:
        self._tags.append(_Tag(""))


def find_html(text: str) -> Iterator[Markup]:
    """Tags, comments, and elements that hold code, with all that is in them."""
    brackets = [match.start() for match in _BRACKET.finditer(text)]
    parser, last_match, position = _TagParser(), cache(partial(_last_match, text)), 0
    for number, start in enumerate(brackets):
        if start < position or not (opening := _OPENING.match(text, start)):
            continue
        closing = _SECTIONS.get(opening[0])
        tag, end = _Tag(""), opening.end()
        if not closing:
            ends = (at + 1 for at in brackets[number : number + _MOST_BRACKETS] if text[at] == ">")
            parsed = ((found, at) for at in ends if (found := parser.read(text[start:at])))
            tag, end = next(parsed, (tag, start))
            if end == start or not _is_well_formed(tag):
                continue
            end_tag = rf"(?i)</{re.escape(tag.name)}\s*>"
            if _is_comparison(tag, text[start - 1 : start], text[end : end + 1]) and (
                not _is_known(tag.name) or last_match(end_tag) < end
            ):
                continue
            closing = end_tag if tag.opens and tag.name in _CODE_TAGS else None
        if closing and last_match(closing) >= end:
            end = next(re.compile(closing).finditer(text, end)).end()
        elif closing and _is_in_html_line(text, start):
            end = len(text)  # as a browser has it; but a sentence may just mention a <script>
        yield Markup(start, end, _kind(tag.name))
        position = end


def _last_match(text: str, pattern: str) -> int:
    return max((match.start() for match in re.finditer(pattern, text)), default=-1)


def _is_well_formed(tag: _Tag) -> bool:
    """The parser takes any words between two brackets for attributes."""
    names = [name for name, _ in tag.attributes]
    if (tag.name and not _TAG_NAME.fullmatch(tag.name)) or any("<" in name for name in names):
        return False
    return any(value is not None for _, value in tag.attributes) or all(map(_NAME.fullmatch, names))


def _is_comparison(tag: _Tag, before: str, after: str) -> bool:
    """As in "x<y and z>w"."""
    has_only_words = bool(tag.attributes) and all(value is None for _, value in tag.attributes)
    return has_only_words and before.isalnum() and after.isalnum()


def _is_known(name: str) -> bool:
    return name in _CODE_TAGS or _kind(name) is not Kind.OTHER


def _is_in_html_line(text: str, at: int) -> bool:
    before = text[max(0, at - 200) : at].rpartition("\n")[2].strip()
    return not before or (before[0] == "<" and before[-1] == ">")


def _kind(name: str) -> Kind:
    if _BLOCK_TAGS.fullmatch(name):
        return Kind.BLOCK
    return Kind.INLINE if _INLINE_TAGS.fullmatch(name) else Kind.OTHER
