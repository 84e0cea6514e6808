"""Turning the generator's output into edits of the user's own text."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ..text.form import TextForm
from ..text.markup import Kind, blank, find_markup
from ..text.subwords import MASK_TEXT
from ..text.words import Word, is_symbol, is_unspaced
from .articles import agree_articles
from .casing import fit_case
from .changes import Change, find_changes
from .passage import Passage, fixed_spans, gaps_between, may_have_fixed_parts
from .repair import repair, with_typed_ending
from .splicing import fill_emphasis, splice
from .tidying import with_whole_pairs, with_whole_words, without_debris

_NEARBY = 300  # characters around a sentence, in which its edits could change what is markup
_HTML_BLOCK = re.compile(r"<(?:[!?]|script|style|textarea)", re.IGNORECASE)


@dataclass(frozen=True)
class Edit:
    """`source[start:end]`, which is `old`, became `new`."""

    start: int
    end: int
    old: str
    new: str


def apply_edits(source: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """`source[start:end]`, in which the edits lie, with them applied."""
    parts, position = [], start
    for edit in edits:
        parts += [source[position : edit.start], edit.new]
        position = edit.end
    return "".join([*parts, source[position:end]])


def mask_edits(
    source: str, words: Sequence[Word], flags: Sequence[bool], gaps: Iterable[int] = ()
) -> list[Edit]:
    """One mask for each run of flagged words, and one before each word of `gaps`. Markup parts a run."""
    edits, first = [], None
    for index, masked in enumerate([*flags, False]):
        if masked and first is None:
            first = index
        elif not masked and first is not None:
            edits += _masks(source, words[first:index])
            first = None
    for gap in gaps:
        if not any(flags[max(0, gap - 1) : gap + 1]):
            text, start, end, _ = words[min(gap, len(words) - 1)]
            space = " " * (not is_unspaced(text[0]))
            if gap == len(words):
                edits.append(Edit(end, end, "", space + MASK_TEXT))
            elif gap and words[gap - 1].end == start:  # before punctuation that has no space before it
                edits.append(Edit(start, start, "", space + MASK_TEXT))
            else:
                edits.append(Edit(start, start, "", MASK_TEXT + space))
            edits.sort(key=lambda edit: edit.start)
    return edits


def _masks(source: str, run: Sequence[Word]) -> list[Edit]:
    start, end = run[0].start, run[-1].end
    if not may_have_fixed_parts(old := source[start:end]):
        return [Edit(start, end, old, MASK_TEXT)]
    edits = []
    for before, after in gaps_between(fixed_spans(source, run, start, end), start, end):
        if old := source[before:after].strip():
            at = source.index(old, before)
            edits.append(Edit(at, at + len(old), old, MASK_TEXT))
    return edits


def output_edits(
    source: str, words: Sequence[Word], output: str, form: TextForm, kept: Collection[int] = ()
) -> list[Edit]:
    """The edits that make `words`, a sentence of `source` in the corpus's form, say `output`.

    The words `kept`, which the output must have in their order, stay as typed. A change that cannot be
    written as well-formed text is left out.
    """
    written = form.splitter.plain(output)
    if not words or is_symbol(output):
        return []
    if not (changes := find_changes(words, with_typed_ending(written, words), kept, form.clitics)):
        return []
    passage = Passage(source, words, form)
    changes = [change for change in changes if repair(change, passage)]
    changes = with_whole_pairs(with_whole_words(changes, passage, kept), passage)
    if _keeps_markup(passage, edits := _edits_of(changes, passage, kept)):
        return edits
    edits, harmless = [], list[Change]()
    for change in changes:
        if _keeps_markup(passage, more := _edits_of([*harmless, change], passage, kept)):
            edits, harmless = more, [*harmless, change]
    return edits


def _keeps_markup(passage: Passage, edits: list[Edit]) -> bool:
    """An edit beside markup can undo it, and one can make new markup, as by leaving "- " first on a line."""
    if not edits:
        return True
    source = passage.source
    start, end = max(0, passage.words[0].start - _NEARBY), passage.words[-1].end + _NEARBY
    everywhere = find_markup(source)
    # Cut in two, a code block's closing fence would open one.
    first, last = (bisect_left(everywhere, at, key=lambda each: each.start) for at in (start, end))
    if first and start < everywhere[first - 1].end <= passage.words[0].start:
        start = everywhere[first - 1].end
    if last:
        end = max(end, everywhere[last - 1].end)
    return _structure(source[start:end]) == _structure(apply_edits(source, edits, start, end))


def _structure(text: str) -> list[tuple[str, bool]]:
    """Each piece of markup, and whether it would make its line HTML to Markdown, by standing first."""
    markup = [each for each in find_markup(text) if each.kind is not Kind.LETTER]
    unmarked = blank(text, (each for each in markup if each.kind is Kind.MARK), " ")

    def opens_block(start: int) -> bool:
        return bool(_HTML_BLOCK.match(text, start)) and not unmarked[:start].rpartition("\n")[2].strip()

    return [(text[start:end].strip(), opens_block(start)) for start, end, _ in markup]


def _edits_of(changes: list[Change], passage: Passage, kept: Collection[int]) -> list[Edit]:
    source, exceptions = passage.source, passage.form.article_exceptions
    changes = [Change(each.first, each.last, [*each.new], each.then_spaced) for each in changes]  # to alter
    if passage.has_fixed_parts:
        changes = fill_emphasis(changes, passage)
    changes = without_debris(changes, passage, kept)
    if exceptions is not None:
        changes = agree_articles(changes, passage, exceptions)
    changes = fit_case(changes, passage, kept)
    return [
        _trimmed(start, source[start:end], new)
        for change in changes
        for start, end, new in splice(change, passage)
        if source[start:end] != new
    ]


def _trimmed(start: int, old: str, new: str) -> Edit:
    """Without the spaces that both have at their ends."""
    while old and new and old[0] == new[0] and old[0].isspace():
        start, old, new = start + 1, old[1:], new[1:]
    while old and new and old[-1] == new[-1] and old[-1].isspace():
        old, new = old[:-1], new[:-1]
    return Edit(start, start + len(old), old, new)
