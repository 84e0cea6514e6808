"""A plot of accuracy against BLEU."""

import importlib.util
import math
import textwrap
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..files.storage import atomic_path
from .metrics import TITLES
from .scoring import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Point = tuple[float, float]

_FORMATS = (".png", ".svg", ".pdf")
_LABEL_ANGLES = (0, 180, 30, 150, -30, -150, 90, -90, 60, 120, -60, -120)
_LABEL_DISTANCES = (5, 12, 20, 30, 42, 56, 72, 90)  # in points
_BLUE, _ORANGE, _GREY = "#1f5fa8", "#d9600a", "#777777"


def check_can_plot(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"cannot plot to {path}: the name must end in {', '.join(_FORMATS)}")
    if importlib.util.find_spec("matplotlib") is None:
        raise InputError(
            "--plot needs matplotlib; install it with: pip install matplotlib (the package's `plot` extra)"
        )


def pareto_front(points: Sequence[Point]) -> list[Point]:
    """The points that no other equals or beats on both axes, from left to right."""
    front: list[Point] = []
    for point in sorted(points, reverse=True):
        if not front or point[1] > front[-1][1]:
            front.append(point)
    return front[::-1]


def write_plot(evaluation: Evaluation, path: Path, bleu: str | None = None, curve: str | None = None) -> None:
    """The systems whose names begin with `curve` are joined by a line, in their order."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    totals = [system.total.estimates for system in evaluation.systems]
    bleu = bleu or ("ref_bleu" if "ref_bleu" in totals[0] else "self_bleu")
    if bleu not in totals[0]:
        raise InputError(f"cannot plot {bleu}: it needs references for every direction; plot self_bleu")
    figure = Figure(figsize=(12, 8.5) if len(totals) > 12 else (8, 6), dpi=130)
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0.08, 0.15, 0.89, 0.8))
    points = [(total[bleu].value, total["acc"].value) for total in totals]
    for (x, y), total in zip(points, totals, strict=True):
        if (across := total[bleu].interval()) and (upward := total["acc"].interval()):
            axes.plot(across, (y, y), (x, x), upward, color=_BLUE, alpha=0.2, linewidth=0.8)
    joined = [bool(curve and system.name.startswith(curve)) for system in evaluation.systems]
    if any(joined):
        line = zip(*compress(points, joined), strict=True)
        axes.plot(*line, "o-", color=_ORANGE, markersize=6, zorder=3, label=f"{curve}…".replace("$", r"\$"))
    others = [point for point, on_curve in zip(points, joined, strict=True) if not on_curve]
    if others:
        front = pareto_front(others)
        axes.plot(
            *zip(*front, strict=True),
            "--",
            color=_GREY,
            linewidth=0.8,
            label="best trade-offs" + " of the others" * any(joined),
        )
        label = "system, with 95% intervals" if totals[0]["acc"].interval() else "system"
        axes.plot(*zip(*others, strict=True), "o", color=_BLUE, markersize=4, label=label)
    axes.set(xlabel=f"{TITLES[bleu]} (content kept)", ylabel="ACC (% in the target style)")
    axes.margins(0.1, 0.08)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="upper right", ncols=3, frameon=False, fontsize=9)
    notes = [
        *textwrap.wrap(f"ACC: {evaluation.checks['acc']}.", 150),
        *textwrap.wrap(evaluation.signature, 150, break_on_hyphens=False),
    ]
    figure.text(0.08, 0.01, "\n".join(notes), fontsize=6, color=_GREY, va="bottom", parse_math=False)
    _label_points(axes, points, [system.name for system in evaluation.systems])
    with atomic_path(path) as partial:
        figure.savefig(partial, format=path.suffix.lower()[1:])


def _label_points(axes: "Axes", points: Sequence[Point], names: Sequence[str]) -> None:
    """Put each name in the nearest free place, with a line to its point if that is not next to it."""
    from matplotlib.transforms import Bbox

    axes.autoscale_view()
    pixels = axes.transData.transform(points)
    taken = [Bbox.from_bounds(x - 4, y - 4, 8, 8) for x, y in pixels]
    crowding = [sum(math.dist(pixel, other) < 100 for other in pixels) for pixel in pixels]
    for index in sorted(range(len(points)), key=lambda index: -crowding[index]):
        text = axes.annotate(
            names[index], points[index], (0, 0), textcoords="offset points", fontsize=7.5, parse_math=False
        )
        options: list[tuple[int, int, dict[str, Any], Bbox]] = []
        for distance, angle in ((d, math.radians(a)) for d in _LABEL_DISTANCES for a in _LABEL_ANGLES):
            x, y = distance * math.cos(angle), distance * math.sin(angle)
            place: dict[str, Any] = {
                "position": (x, y),
                "ha": "left" if x > 1 else "right" if x < -1 else "center",
            }
            place["va"] = "center" if abs(x) > 1 else "bottom" if y > 0 else "top"
            text.set(**place)
            box = text.get_window_extent().padded(1)
            outside = not (axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max))
            options.append((box.count_overlaps(taken) + outside, distance, place, box))
            if options[-1][0] == 0:
                break
        _, distance, place, box = min(options, key=lambda option: option[:2])
        text.set(**place)
        taken.append(box)
        if distance > _LABEL_DISTANCES[0]:
            line = {"arrowstyle": "-", "color": _GREY, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 2}
            axes.annotate("", points[index], place["position"], textcoords="offset points", arrowprops=line)
