"""Rows of JSON Lines. An object's keys are its columns, and nested keys are joined by dots."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import InputError
from .input_file import text_of
from .rows import Row

_MOST_KEYS = 1000  # some files use their data as keys
_START = re.compile(r'\s*(\{\s*["}]|\[\s*\{|[\[{]\s*$)')
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # as left by cutting a text inside an emoji


def looks_like_json(lines: Iterable[str]) -> bool:
    return bool(_START.match(next((text for text in map(text_of, lines) if text.strip()), "")))


def read_objects(lines: Iterable[str], keys: list[str], name: str) -> Iterator[Row]:
    """Each row has a cell for each of `keys`, to which new ones are added as they are met."""
    known = set(keys)
    for number, line in enumerate(lines, start=1):
        if not (text := text_of(line)).strip():
            yield Row(number, [], line)
            continue
        try:
            record = json.loads(text, strict=False)
            if not isinstance(record, dict):
                raise ValueError("it is not an object")
            fields = dict(_fields(record, ""))
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{name}, line {number}: JSON Lines has one whole object on each line ({cause})"
            ) from error
        if len(keys) < _MOST_KEYS:
            keys += [key for key in fields if key not in known]
            known.update(fields)
        yield Row(number, [fields.get(key, "") for key in keys], line)


def _fields(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif value is None or value != value:  # NaN is how some writers say "missing"
            yield prefix + key, ""
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + key, _HALF_CHARACTER.sub("\ufffd", text)
