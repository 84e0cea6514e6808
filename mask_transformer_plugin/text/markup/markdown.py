"""Markdown, read by markdown-it. Its tokens have no offsets, so its inline rules are wrapped to note them."""

import html
import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import regex
from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from .spans import CONTROL_TOKEN, NUMBER_PLACEHOLDER, Kind, Markup, blank

_Rule = Callable[[StateInline, bool], bool]

_SPACED_LETTER = r"[^\W_\u0e00-\u0eff\u3040-\u9fff]"  # scripts without spaces have none before an emphasis
# What Markdown would take for its own, but people and tokenised corpora mean as text.
_PROSE = regex.compile(
    rf"""
      (?<!\w)(?=_){NUMBER_PLACEHOLDER}(?!\w) | {CONTROL_TOKEN}
    | (?<!\S)``?(?!\S) | (?<!\S)``(?=[^`]{{1,200}}'') | (?<=\w)`(?=\w)       # `` quoted '', don`t
    | (?<={_SPACED_LETTER})(?<!\*\*\w{{1,30}})\*++(?={_SPACED_LETTER})(?!\w{{1,30}}\*\*)   # f**k
    | ~{{5,}} | ~{{3,4}}+(?!\ ?[A-Za-z0-9+-]*\ *(?:\n|\Z))                     # an ornament, and no fence
    """,
    regex.VERBOSE,
)
_PIPE = re.compile(r"(?<!\\)\|")
_TASK_BOX = re.compile(r"\[[ xX]\] ")
_INDENTED = re.compile(r"(?:(?: {4}|\t).*\n?)+")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}[\p{Pf}\"']?\s*\Z", regex.REVERSE)


class _AnyReference(dict[str, Any]):
    """A link's definition may be on a line that is transferred apart from it."""

    def get(self, key: str, default: Any = None) -> dict[str, str]:
        return {"href": "", "title": ""}


def find_markdown(text: str) -> Iterator[Markup]:
    """In no order, and perhaps overlapping."""
    text = text.replace("\r\n", " \n").replace("\r", "\n")
    text = _PROSE.sub(lambda match: "x" * len(match[0]), text)
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    blocks: list[Token] = []
    env: dict[str, Any] = {}
    _PARSER.block.parse(text, _PARSER, env, blocks)
    unread = set(range(len(lines)))
    for definition in [*env.get("references", {}).values(), *env.get("duplicate_refs", ())]:
        blocks.append(Token("definition", "", 0, map=definition["map"]))
    for number, block in enumerate(blocks):
        if not block.map or block.map[0] not in unread:
            continue
        first, last = block.map
        start, end = starts[first], starts[last] - 1
        if block.type in ("fence", "definition") or _is_indented_code(block, text, start, end):
            yield Markup(start, end, Kind.BLOCK)
        elif block.type in ("inline", "tr_open"):
            is_row = block.type == "tr_open"
            is_item = number > 1 and blocks[number - 2].type == "list_item_open"
            marks = [] if is_row else list(_marks(block.content, lines[first:last], is_item))
            prose = blank(text[start:end], marks, " ")
            found = [*marks, *_inline(prose, env.get("references", {})), *_pipes(prose, is_row)]
            yield from (Markup(start + each.start, start + each.end, each.kind) for each in found)
        else:
            continue
        unread.difference_update(range(first, last))
    for at in unread:  # rules, underlines and empty items
        if lines[at].strip():
            yield Markup(starts[at], starts[at + 1] - 1, Kind.MARK)


def _is_indented_code(block: Token, text: str, start: int, end: int) -> bool:
    """People indent paragraphs and HTML too, so the parser's own rule is off."""
    if not (start and block.type == "paragraph_open" and block.level == 0):
        return False
    lines = text[start:end]
    return (
        bool(_INDENTED.fullmatch(lines)) and lines.lstrip()[:1].isalpha() and not _SENTENCE_END.match(lines)
    )


def _marks(content: str, lines: list[str], is_item: bool) -> Iterator[Markup]:
    """What a block's lines have before and after its content."""
    offset, parts = 0, iter(content.split("\n"))
    part = next(parts).strip()
    if is_item and (box := _TASK_BOX.match(part)):
        part = part[box.end() :].strip()
    for line in lines:
        if (at := line.rfind(part)) >= 0:
            for start, end in ((0, at), (at + len(part), len(line))):
                if line[start:end].strip():
                    yield Markup(offset + start, offset + end, Kind.MARK)
            part = next(parts, "").strip()
        offset += len(line) + 1


def _pipes(text: str, is_row: bool) -> Iterator[Markup]:
    """A row that is transferred apart from its table's head shows itself by its outer pipes."""
    if is_row or (text.lstrip().startswith("|") and text.rstrip().endswith("|")):
        yield from (Markup(*match.span(), Kind.BLOCK) for match in _PIPE.finditer(text))


def _inline(text: str, defined: dict[str, Any]) -> list[Markup]:
    found: list[Markup] = []
    env = {"references": _AnyReference(), "defined": defined, "found": found}
    runs: list[Markup] = []
    for token in _PARSER.inline.parse(text, _PARSER, env, []):
        if "span" in token.meta and not token.content:  # a delimiter that found its partner
            start, end = token.meta["span"]
            runs.append(
                Markup(runs.pop().start if runs and runs[-1].end == start else start, end, Kind.INLINE)
            )
    return found + runs


def _noted(rule: _Rule) -> _Rule:
    """For code, autolinks, entities and escapes, of which all is markup."""

    def noted(state: StateInline, silent: bool) -> bool:
        start = state.pos
        if not rule(state, silent):
            return False
        typed = state.src[start : state.pos]
        is_text = not typed.strip("`") or (typed[0] == "\\" and (typed[-1].isalnum() or typed[-1] in " \\"))
        if not silent and not is_text:
            state.env["found"].append(Markup(start, state.pos, _kind(state.src, start, state.pos)))
        return True

    return noted


def _kind(text: str, start: int, end: int) -> Kind:
    character = spelt(text[start:end])
    is_inside = text[start - 1 : start].isalpha() and text[end : end + 1].isalpha()
    return Kind.LETTER if character.isalpha() or (is_inside and character in ("'", "’")) else Kind.OTHER


def spelt(markup: str) -> str:
    """What an entity or an escape stands for."""
    return html.unescape(markup).removeprefix("\\")


def _delimiters(rule: _Rule) -> _Rule:
    """Whether they are markup is known only once all have been paired."""

    def noted(state: StateInline, silent: bool) -> bool:
        start = state.pos
        if not rule(state, silent):
            return False
        end = state.pos
        for token in reversed(state.tokens):
            if end <= start:
                break
            token.meta["span"] = end - len(token.content), end
            end -= len(token.content)
        return True

    return noted


def _link(state: StateInline, silent: bool) -> bool:
    """A link or an image. Its text is prose, unless that is also the name of its definition."""
    start = state.pos
    bracket = start + state.src.startswith("![", start)
    if state.src[bracket] != "[" or bracket >= state.posMax:
        return False
    state.pos = bracket
    is_link, end = rules_inline.link(state, True), state.pos
    if is_link:
        closing = state.md.helpers.parseLinkLabel(state, bracket)
        target, label = state.src[closing + 1 : end], state.src[bracket + 1 : closing]
        is_link = bool(target) or normalizeReference(label) in state.env["defined"]
    if is_link and not silent:
        if target in ("", "[]"):
            spans = [(start, end)]
        else:
            spans, state.pos = [(start, bracket + 1), (closing, end)], bracket
            rules_inline.link(state, False)
        state.env["found"].extend(Markup(*span, Kind.OTHER) for span in spans)
    state.pos = end if is_link else start
    return is_link


class _Parser(MarkdownIt):
    """Nothing is rendered, so every address will do as it is."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False})
        self.enable(["table", "strikethrough"]).disable(["code", "image", "fragments_join"])
        rules = self.inline.ruler
        rules.at("link", _link)
        rules.at("backticks", _noted(rules_inline.backtick))
        for name in ("autolink", "entity", "escape"):
            rules.at(name, _noted(getattr(rules_inline, name)))
        for name in ("emphasis", "strikethrough"):
            rules.at(name, _delimiters(getattr(rules_inline, name).tokenize))

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser()
