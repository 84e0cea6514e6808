"""Numbers, dates and amounts with their units, and the words that only look like them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from . import english
from .compounds import is_disguised
from .markup import NUMBER_PLACEHOLDER
from .words import Word

# Chinese, Japanese and Thai have no spaces to show where a unit ends.
_HAN_NUMERALS = "〇零一二两兩三四五六七八九十百千万萬亿億半几幾"
_UNSPACED_UNITS = (
    "小时|小時|分钟|分鐘|钟头|時間|星期|公里|公斤|厘米|毫升|块钱|ヶ月|か月|キロ|グラム|メートル|นาที|ชั่วโมง|วัน|เดือน|ปี|บาท"
    "|[秒分点點時天周週月年日号號元块塊円毛角份次回斤克米升杯碗瓶盒张張件人位岁歲度折楼层倍]"
)
# Numerals that count nothing: "a little", "very", "by all means", "just in case", "not at all".
_HAN_IDIOMS = "一[点點](?![半钟鐘多]|[\\d十二三四五])|十分(?![钟鐘])|千万|万一|一分[钱錢]|一塊|一块儿"
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{N}_]"
_DIGITS = rf"(?:{_LETTER}*\p{{N}}{_LETTER}*+|(?=_){NUMBER_PLACEHOLDER})"
_NUMBER = rf"[-+~]?(?:\p{{Sc}} ?)?{_DIGITS}(?:[-–/.,:]{_DIGITS})*(?: ?(?:[%‰\p{{Sc}}]|°[cf]?))?"
_IN_ANY_SCRIPT = (
    rf"(?P<idiom>{_HAN_IDIOMS})"
    rf"|[{_HAN_NUMERALS}\d]+(?:[.,]\d+)? ?多?(?:[个個]半?多?(?:{_UNSPACED_UNITS})?|(?:{_UNSPACED_UNITS})半?)"
    rf"|[{_HAN_NUMERALS}]{{2,}}"
)
_SCALE = r"(?<![\w/.]|\bon )\d+(?:[.,]\d)?/(?:5|10)(?![\w/]| of)|\d(?:[.,]\d)? ?[星★⭐]"
_START = rf"(?<!{_LETTER})"
_OTHER = regex.compile(rf"(?P<rating>{_SCALE})|{_IN_ANY_SCRIPT}|{_START}{_NUMBER}(?P<then> (?=\p{{L}}))?")
_COUNT = rf"(?:{_NUMBER}|(?:{english.NUMBER_WORD}|{english.VAGUE_NUMBER_WORD})\b)"
_ENGLISH = regex.compile(
    rf"(?P<rating>{_SCALE}|{_START}{_COUNT}{english.RATING}\b)|{_IN_ANY_SCRIPT}|{_START}(?:"
    rf"(?:{english.DATE_WORD}|{english.AN_AMOUNT})\b"
    rf"|{_COUNT}(?:(?:[ -]|{english.NUMBER_JOINT}){_COUNT}){{0,8}}{english.UNIT}(?!\w)"
    rf"|{_NUMBER}|(?:{english.NUMBER_WORD})\b)"
)
_SIGN = re.compile(r"[\d_\xb2-\xbe\u2150-\u218f\u3007\u4e00-\u9fff]")
_LATIN = re.compile("[a-z]+")
_ENGLISH_SIGNS = frozenset(
    "|".join([english.NUMBER_WORD, english.VAGUE_NUMBER_WORD, english.DATE_WORD]).split("|")
).union(unit + ending for unit in english.SPAN_OF_TIME.split("|") for ending in ("", "s"))


class Quantity(NamedTuple):
    words: range
    is_rating: bool  # "1 star", "2/5"
    lacks_unit: bool  # in a language whose units are not known, the next word may be one


def find_quantities(text: str, words: Sequence[Word], is_english: bool) -> Iterator[Quantity]:
    """Among `words`, a sentence of `text`."""
    if not words:
        return
    sentence = text[words[0].start : words[-1].end].lower()
    if not _SIGN.search(sentence) and (not is_english or _ENGLISH_SIGNS.isdisjoint(_LATIN.findall(sentence))):
        return
    line, starts = "", []  # without markup
    for before, word in zip([words[0], *words], words, strict=False):
        line += " " * (word.start > before.end)
        starts.append(len(line))
        typed = text[word.start : word.end]
        line += "x" if is_disguised(typed) else typed.lower()
    for match in (_ENGLISH if is_english else _OTHER).finditer(line):
        if not match["idiom"]:
            span = range(bisect_right(starts, match.start()) - 1, bisect_left(starts, match.end()))
            yield Quantity(span, bool(match["rating"]), not is_english and bool(match["then"]))
