"""Cutting text into what the generator is trained on: single sentences, no longer than the corpus's."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import regex
import sentencex

from .english import LANGUAGE_CODE, SENTENCE_OPENER
from .markup import Kind, blank, find_markup
from .words import Word, is_symbol, is_unspaced

_WINDOW, _CONTEXT = 2000, 100  # characters; the library's time grows faster than its input
LONGEST_WORD = 64  # characters
_HIDDEN = "\0"  # inline markup

_BREAKS = r"\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_LINE = regex.compile(rf"[^{_BREAKS}]+")
_MAY_END = regex.compile(rf"[\p{{Sentence_Terminal}}…{_BREAKS}\p{{Thai}}\p{{Lao}}]")
# The library never cuts inside quotes or brackets, which may hold a whole review, and refuses surrogates.
_NOT_FOR_LIBRARY = regex.compile(r"""[\0"`\p{Ps}\p{Pe}\p{Cs}]|(?<!\w)['\p{Pi}\p{Pf}]|['\p{Pi}\p{Pf}](?!\w)""")
_GLUED_OPENER = rf"(?:{SENTENCE_OPENER})[ '’]"
# What it misses: the punctuation of tokenised text, the space that ends a sentence in Thai and Lao,
# and a shout or a pronoun that follows with no space.
_OTHER_ENDS = regex.compile(
    r"(?<=\s)(?:\.|[!?]+)(?=\s)|(?<=[\p{Thai}\p{Lao}]{12}) (?=[\p{Thai}\p{Lao}]{12})"
    r"|(?<=\p{Ll}{2})[.!?](?=\p{Lu}{5})"
    rf"|(?<=\p{{Ll}}{{2}})[.!?](?={_GLUED_OPENER})"
)
_LETTER = regex.compile(r"[\p{L}\p{N}_]")
_LAST_LETTER = regex.compile(r"[\p{L}\p{N}_]", regex.REVERSE)
_LAST_SPACE = regex.compile(r"(?<!``|\p{Ps})\s", regex.REVERSE)
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}¿¡]")
_QUOTED_END = regex.compile(r"""[!?.]["'\p{Pe}\p{Pf}]\0* """)
_GLUED_START = regex.compile(
    rf"(?<![/@=]\S{{0,80}})(?:\p{{Lu}}(?:\p{{Ll}}|\s|'|\p{{Lu}}{{4}})|{_GLUED_OPENER})"
)
_PAUSE = regex.compile(r"[\s\0]*(?:\.{2,}|…+|\.(?: \.)+)[\s\0]*")
_LIST_MARK = regex.compile(r"\s*(?:[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})[.)]\s+")
# Bullets, emoji, stars and "a)" before a sentence. Not its own quotes, nor the sign of "$5", "-5" or "#tag".
_ORNAMENT = regex.compile(
    r"""
      (?: [A-Za-z] \. (?=\s) )?
      (?: \(? (?: \d{1,2} | \p{L} ) \) (?=\s) | \(? (?: [ivx]{2,4} | [IVX]{2,4} ) [.)] (?=\s)
        | (?! (?: [\p{Ps}\p{Pi}\p{Sc}"'`¿¡]+ | [#@] ) \s ) [^\w\s]++ (?=\s)
        | (?! [-+.~<>]\d | <\S ) [^\p{L}\p{N}_\s\p{Ps}\p{Pi}\p{Sc}"'`¿¡#@▁]
        | \s
      )*+
    """,
    regex.VERBOSE,
)
_CLAUSE_MARK = regex.compile(r"[\p{Terminal_Punctuation}…–—]+|--+")
_LONGEST_OVERRUN = 3  # words that may follow the limit because they cannot open a part


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The offsets of a document's sentences. Only white space and markup lie between them."""
    markup = [each for each in find_markup(text) if each.kind is not Kind.LETTER]
    spans = []
    for match in _LINE.finditer(blank(text, markup, _HIDDEN, "\n")):
        line = match[0]
        for start, end in pairwise([0, *_sentence_starts(line), len(line)]):
            sentence = line[start:end]
            if sentence.replace(_HIDDEN, "").strip():
                start += match.start() + len(sentence) - len(sentence.lstrip())
                spans.append((start, start + len(sentence.strip())))
    return spans


def split_sentences(
    text: str, words: Sequence[Word], longest: int, clitics: Collection[str] = ()
) -> Iterator[list[Word]]:
    """Yield the sentences among the `words` of `text`. One of over `longest` words is cut further.

    An overlong word, such as a key or a blob, belongs to none, and ends the sentence before it. Nor do a
    line's marks, or the symbols that stand before a sentence, so no word is ever put before them.
    """
    if markup := find_markup(text):
        hidden = blank(text, (each for each in markup if each.kind is Kind.MARK), " ")
        words = [word for word in words if hidden[word.start] == text[word.start]]
    cuts = [0, len(words)] if words else []
    if markup or _MAY_END.search(text.rstrip(".!?。 ")):
        starts = [word.start for word in words]
        cuts = sorted({*cuts, *(bisect_left(starts, start) for start, _ in sentence_spans(text))})
    overlong = {index for index, word in enumerate(words) if len(word.text) > LONGEST_WORD}
    if overlong:
        cuts = sorted({*cuts, *overlong, *(index + 1 for index in overlong)})
    for start, end in pairwise(cuts):
        start = _after_ornament(text, words, start, end)
        while start < end and start not in overlong:
            cut = end if end - start <= longest else _cut(words, start, end, longest, clitics)
            part = list(words[start:cut])
            if not part[0].spaced:
                part[0] = part[0]._replace(spaced=True)
            yield part
            start = cut


def _after_ornament(text: str, words: Sequence[Word], start: int, end: int) -> int:
    """The first word of the sentence itself. Symbols that are all of it stay."""
    ornament = _ORNAMENT.match(text, words[start].start, words[end - 1].end)
    if not ornament or not ornament[0]:
        return start
    return next((at for at in range(start, end) if words[at].start >= ornament.end()), start)


def _sentence_starts(line: str) -> list[int]:
    """Of all sentences but the first. Closing punctuation and emoji stay with the sentence before them."""
    if not _MAY_END.search(line.rstrip(".!?。 ")):
        return []
    starts, letter, is_shouted = [], -1, line.isupper()
    for end in sorted({*_library_ends(line), *(match.end() for match in _OTHER_ENDS.finditer(line))}):
        if end <= letter:
            continue
        if not (following := _LETTER.search(line, end)):
            break
        letter = following.start()
        if not (previous := _LAST_LETTER.search(line, 0, end)) or _LIST_MARK.fullmatch(line, 0, letter):
            continue
        between = previous.end(), letter
        if line[letter].islower() and _QUOTED_END.search(line, *between):  # "Help!" is a film
            continue
        if (line[letter].islower() or is_shouted) and _PAUSE.fullmatch(line, *between):  # never... again
            continue
        if space := _LAST_SPACE.search(line, *between):
            starts.append(space.end())
        elif not (marks := line[slice(*between)]).isascii():
            opening = _OPENING.search(marks)
            starts.append(previous.end() + opening.start() if opening else letter)
        elif _GLUED_START.match(line, letter):  # "bad.We left", but no address
            starts.append(letter)
    return starts


def _library_ends(line: str) -> Iterator[int]:
    line = _NOT_FOR_LIBRARY.sub(" ", line)
    for start in range(0, len(line), _WINDOW):
        offset = max(0, start - _CONTEXT)
        window = line[offset : start + _WINDOW + _CONTEXT]
        for sentence in sentencex.get_sentence_boundaries(LANGUAGE_CODE, window):
            if start < offset + sentence["end_index"] <= start + _WINDOW:
                yield offset + sentence["end_index"]


def _cut(words: Sequence[Word], start: int, end: int, longest: int, clitics: Collection[str]) -> int:
    """Where to end a part that opens at `start`: after a clause if one ends late enough, or at the limit."""

    def can_open(index: int) -> bool:
        word, previous = words[index], words[index - 1]
        was_one_word = word.spaced and word.start == previous.end and not is_symbol(previous.text)
        return not (word.text in clitics or was_one_word or is_symbol(word.text))

    limit = start + max(1, longest)
    for index in range(limit, start + longest // 3, -1):
        previous = words[index - 1].text
        ends_clause = _CLAUSE_MARK.fullmatch(previous) or (words[index].spaced and is_unspaced(previous[-1]))
        if ends_clause and can_open(index):
            return index
    overrun = range(limit, limit + _LONGEST_OVERRUN + 1)
    return next((index for index in overrun if index == end or can_open(index)), limit)
