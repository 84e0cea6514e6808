"""Finding HTML, XML and Markdown in text, which the models never read and edits never touch."""

import html
import re
from enum import Enum, auto
from html.entities import html5
from typing import NamedTuple

# What the models' own tokens look like. Typed by a user, they are neither tokens nor tags, but words.
CONTROL_TOKEN = r"<(?:/?s|mask|unk|pad|style:\d+)>"
NUMBER_PLACEHOLDER = r"(?i:_*num(?:ber)?(?:_\w*)?)"

_BLOCK_TAGS = re.compile(
    "address|article|aside|blockquote|body|br|caption|d[dlt]|details|div|figcaption|figure|footer|form|h[1-6r]"
    "|head|header|html|li|main|nav|[ou]l|option|p|pre|section|summary|t[dhr]|table|tbody|tfoot|thead|title"
)
_INLINE_TAGS = re.compile("[abiu]|big|del|em|font|ins|mark|small|span|strong|su[bp]|wbr")
_ATTRIBUTE = r"""[\w:.@-]+ \s*=\s* (?: "[^"<]*" | '[^'<]*' | [^\s"'<>]+(?=[\s>]) )"""
_FLAG = "allowfullscreen|async|autoplay|checked|controls|defer|disabled|hidden|open|required|selected"
# No pattern reads on past the next opening of its own kind, which keeps the search linear.
_MARKUP = re.compile(
    rf"""
      <(?P<code>(?i:script|style))(?:\s[^<>]*)?> (?:(?!<(?i:script|style)).)*? </(?P=code)>
    | (?!{CONTROL_TOKEN}) </?(?P<tag>[A-Za-z][\w:.-]*) (?:\s+(?:{_ATTRIBUTE}|{_FLAG}))* \s*/?>
    | <!--(?:(?!<!--).)*?--> | <[!?][A-Za-z][^<>]*> | <https?://[^\s<>]+>
    | (?P<entity>&(?:[A-Za-z]\w{{1,30}}|\#[0-9]{{1,7}}|\#[xX][0-9A-Fa-f]{{1,6}});)
    | (?<![`\w]) `[^`\s](?:[^`\n]*[^`\s])?` (?![`\w])
    """,
    re.VERBOSE | re.DOTALL,
)
_LINK = re.compile(
    r"""(!?\[) [^\[\]\n]* (\]\( (?:[^\s()\[]|\([^\s()\[]*\))+ (?:\ "[^"\n]*")? \))""", re.VERBOSE
)
_EMPHASIS_DELIMITER = re.compile(rf"(?<!\w)(?=_){NUMBER_PLACEHOLDER}(?!\w)|(\*+|_+|~~+)|\n")
_MAY_HAVE_MARKUP = re.compile(r"[<&*_`~\[]")
# Scripts without spaces have none to put before an emphasis.
_SPACED_LETTER = re.compile(r"[^\W_\u0e00-\u0eff\u3040-\u9fff]")


class Kind(Enum):
    INLINE = auto()  # it may stand inside a word: <b>, **
    BLOCK = auto()  # it ends a sentence: <br />
    LETTER = auto()  # an entity that spells a part of a word: didn&#39;t, caf&eacute;
    OTHER = auto()


class Markup(NamedTuple):
    start: int
    end: int
    kind: Kind


def find_markup(text: str) -> list[Markup]:
    """In order, and not overlapping. The text of a link or an emphasis is no markup."""
    if not _MAY_HAVE_MARKUP.search(text):
        return []
    found = [Markup(*match.span(), kind) for match in _MARKUP.finditer(text) if (kind := _kind(match))]
    if "](" in text:
        links = [link.span(part) for link in _LINK.finditer(blank(text, found, "\0")) for part in (1, 2)]
        found = _outermost([*found, *(Markup(*span, Kind.OTHER) for span in links)])
    return sorted(found + _emphasis(blank(text, found, "\0")))


def blank(text: str, markup: list[Markup], filler: str, block_filler: str | None = None) -> str:
    """`text` with its markup written over, so that offsets stay."""
    parts, position = [], 0
    for start, end, kind in markup:
        parts += [text[position:start], (kind is Kind.BLOCK and block_filler or filler) * (end - start)]
        position = end
    return "".join([*parts, text[position:]])


def _kind(match: re.Match[str]) -> Kind | None:
    if tag := (match["tag"] or "").lower():
        if _BLOCK_TAGS.fullmatch(tag):
            return Kind.BLOCK
        return Kind.INLINE if _INLINE_TAGS.fullmatch(tag) else Kind.OTHER
    if not (entity := match["entity"]):
        return Kind.OTHER
    if entity[1] != "#" and entity[1:] not in html5:  # R&D; is prose
        return None
    character, (start, end) = html.unescape(entity), match.span()
    is_inside = match.string[start - 1 : start].isalpha() and match.string[end : end + 1].isalpha()
    return Kind.LETTER if character.isalpha() or (is_inside and character in ("'", "’")) else Kind.OTHER


def _outermost(markup: list[Markup]) -> list[Markup]:
    kept: list[Markup] = []
    for each in sorted(markup, key=lambda each: each.start):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
    return kept


def _emphasis(text: str) -> list[Markup]:
    """Pairs of delimiters that touch their text on one line, unlike in `2 * 3`, `f**k` and `snake_case`."""
    found: list[Markup] = []
    opened: dict[str, tuple[int, int]] = {}
    for match in _EMPHASIS_DELIMITER.finditer(text):
        if not (delimiter := match[1]) or len(delimiter) > 3:
            if match[0] == "\n":
                opened.clear()
            continue
        start, end = match.span()
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        if delimiter in opened and not before.isspace() and not _SPACED_LETTER.match(after):
            found += [Markup(*opened.pop(delimiter), Kind.INLINE), Markup(start, end, Kind.INLINE)]
        elif not after.isspace() and not _SPACED_LETTER.match(before):
            opened[delimiter] = start, end
    return found
