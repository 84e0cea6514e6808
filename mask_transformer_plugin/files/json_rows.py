"""Rows of JSON Lines and of JSON arrays. An object's keys are its columns; nested keys are joined by dots."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import InputError
from .input_file import text_of
from .rows import Nested, Row

_STRING = r'"(?:[^"\\\n]|\\.)*"'
JSON_START = re.compile(
    rf"\s*(?:(?:\[\s*)*\{{\s*(?:{_STRING}\s*:|\}}\s*[,\]{{]|$)|(?:\[\s*)+(?:{_STRING}\s*[,\]]|$))"
)
_DECODER = json.JSONDecoder(strict=False)
_OPENING, _COMMA, _CLOSING = map(re.compile, (r"\ufeff?\s*\[\s*", r"\s*,\s*", r"\s*\]\s*\Z"))
_MOST_KEYS = 1000  # some files use their data as keys
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # as left by cutting a text inside an emoji
Keys = tuple[str, ...]  # from the outermost


class JsonRows:
    """Each row has a cell for each of `names`, to which new ones are added as they are met."""

    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self.names: list[str] = []
        self.keys: dict[str, Keys] = {}  # by name

    def of_lines(self, lines: Iterable[str]) -> Iterator[Row]:
        for number, line in enumerate(lines, start=1):
            text = text_of(line)
            yield self._row(text, 0, number, line)[0] if text.strip() else Row(number, [], line)

    def of_array(self, text: str) -> Iterator[Row]:
        """A row's `raw` is its object. What stands between those comes as blank rows."""
        position, number, gap = 0, 1, _OPENING
        while not position or not _CLOSING.match(text, position):
            if not (between := gap.match(text, position)):
                raise InputError(f"{self._file_name}, after object {number - 1}: expected , or a last ]")
            if not position and _CLOSING.match(text, between.end()):
                return
            yield Row(number, [], between[0])
            row, position = self._row(text, between.end(), number)
            yield row
            number, gap = number + 1, _COMMA
        yield Row(number, [], text[position:])

    def _row(self, text: str, start: int, number: int, line: str = "") -> tuple[Row, int]:
        place = f"{self._file_name}, {'line' if line else 'object'} {number}"
        try:
            record, end = (_DECODER.decode(text), 0) if line else _DECODER.raw_decode(text, start)
            if not isinstance(record, dict):
                raise ValueError("this is no object")
            fields = dict(_fields(record, ()))
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{place}: JSON Lines has one whole object on each line, and other JSON must be one array of "
                f"objects ({error})"
            ) from error
        for keys in fields:
            if (name := ".".join(keys)) not in self.keys and len(self.names) < _MOST_KEYS:
                self.keys[name] = keys
                self.names.append(name)
            if self.keys.get(name, keys) != keys:
                raise InputError(f"{place}: {name!r} names both a nested key and one with a dot; rename one")
        return Row(
            number, [fields.get(keys, "") for keys in self.keys.values()], line or text[start:end]
        ), end


def _fields(record: dict[str, Any], outer: Keys) -> Iterator[tuple[Keys, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and not all(map(str.isdecimal, value)):  # numbers as keys make it a list
            yield from _fields(value, (*outer, key))
        elif value is None or value != value:  # NaN is how some writers say "missing"
            yield (*outer, key), ""
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            text = _HALF_CHARACTER.sub("\ufffd", text)
            yield (*outer, key), Nested(text) if isinstance(value, list | dict) else text
