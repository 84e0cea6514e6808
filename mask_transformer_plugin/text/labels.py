"""Turning a table's labels or star ratings into styles."""

import re
from collections.abc import Sequence

import regex

from ..errors import InputError
from .rows import fold

STYLE_NAME = regex.compile(r"\w([\w +-]*[\w+-])?|-\d+")  # names become parts of file names
STYLE_NAME_RULE = "a style name has letters, digits, spaces, _, + and -"
_NUMBER = r"-?\d+(?:\.\d+)?"
_RANGE = re.compile(rf"({_NUMBER}) ?[-–] ?({_NUMBER})")
_RATING = re.compile(rf"({_NUMBER})(?: ?/ ?\d+| [^\W\d].*| ?[★*])?")  # 4, 4/5, 4 stars
_STARS = re.compile("([★⭐]+)☆*")


class StyleMap:
    """From rules such as `neg=1,2`, `pos=4-5` or `rude`. With none, each label is a style."""

    def __init__(self, rules: Sequence[str]) -> None:
        self.styles: list[str] = []
        self._labels: list[tuple[str, str]] = []
        self._ranges: list[tuple[float, float, str]] = []
        for rule in rules:
            style, equals, labels = (part.strip() for part in rule.partition("="))
            if not STYLE_NAME.fullmatch(style):
                raise InputError(f"--style {rule}: {STYLE_NAME_RULE}; got {style!r}")
            self.styles.append(style)
            for label in map(fold, (labels if equals else style).split(",")):
                if not label:
                    raise InputError(f"--style {rule}: give STYLE=LABELS, such as neg=1,2 or pos=4-5")
                self._labels.append((label, style))
                if match := _RANGE.fullmatch(label):
                    low, high = sorted(map(float, match.groups()))
                    self._ranges.append((low, high, style))
                elif re.fullmatch(_NUMBER, label):
                    self._ranges.append((float(label), float(label), style))

    def style_of(self, label: str) -> str | None:
        """For a folded label; None if no rule names it."""
        if not self.styles:
            return label
        found = {style for named, style in self._labels if named == label}
        if not found and (rating := _rating(label)) is not None:
            found = {style for low, high, style in self._ranges if low <= rating <= high}
        if len(found) > 1:
            raise InputError(f"--style gives the label {label!r} to {' and '.join(sorted(found))}")
        return found.pop() if found else None


def _rating(label: str) -> float | None:
    if match := _STARS.fullmatch(label.replace("\ufe0f", "")):
        return len(match[1])
    return float(match[1]) if (match := _RATING.fullmatch(label.replace(",", "."))) else None
