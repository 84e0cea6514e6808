"""The geometry of the training curves."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_TITLES = {
    "transfer_score": "Transfer score",
    "style": "Style",
    "content": "Content",
    "fluency": "Fluency",
    "loss": "Loss",
}


class Curve(NamedTuple):
    """Positions are percentages of the plot, from its top left corner."""

    title: str
    last: float
    points: list[tuple[float, float]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def training_curves(history: Sequence[Mapping[str, float]]) -> list[Curve]:
    """One for each measure that has a finite value."""
    curves = []
    for key, title in _TITLES.items():
        records = [record for record in history if math.isfinite(record.get(key, math.nan))]
        if records:
            xs, x_ticks = _axis([record["updates"] for record in records])
            ys, y_ticks = _axis([record[key] for record in records])
            points = [(x, round(100 - y, 2)) for x, y in zip(xs, ys, strict=True)]
            y_ticks = [(100 - y, label) for y, label in y_ticks]
            curves.append(Curve(title, records[-1][key], points, x_ticks, y_ticks))
    return curves


def _axis(values: list[float]) -> tuple[list[float], list[tuple[float, str]]]:
    """Where the values lie from 0 to 100, and a few round ticks that enclose them."""
    low, high = min(values), max(values)
    if high - low < 0.01:
        low, high = min(low, 0), max(high, 1)
    unit = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= (high - low) / 4)
    ticks = [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]

    def place(value: float) -> float:
        return round(100 * (value - ticks[0]) / (ticks[-1] - ticks[0]), 2)

    labels = [f"{tick / 1000:g}k" if abs(tick) >= 1000 else f"{tick:g}" for tick in ticks]
    return list(map(place, values)), list(zip(map(place, ticks), labels, strict=True))
