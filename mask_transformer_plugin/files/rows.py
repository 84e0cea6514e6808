"""A table's row, whatever the file's format."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..errors import InputError

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0{1,2}|(?:\.0+)?e\+00)?")


class Nested(str):
    """A cell that holds a list or the like, and so is never the text."""


class Row(NamedTuple):
    number: int  # of its first line, or in its sheet
    cells: list[str]
    raw: str = ""  # as the file has it, with its line ending
    note: str = ""  # what is odd about it, for a warning

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def fold(label: str) -> str:
    """A label or a column's name without its case, spacing, quotes and full stop. `4.0` is `4`."""
    visible = label.replace("\u200b", "").replace("\ufeff", "").replace("\u2212", "-")
    folded = " ".join(unicodedata.normalize("NFKC", visible).lower().split()).strip("\"' ").rstrip(".")
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(folded)) else folded


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """For a library that has no one error for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} is damaged, or is not {kind}: {error}") from error
