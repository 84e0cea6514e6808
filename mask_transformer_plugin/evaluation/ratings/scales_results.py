"""Means and agreement from the filled sheets of a study on scales from 1 to 5."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from ..bootstrap import Estimate, resampling_weights
from ..tables import Cell, Figure, Layout, Table, format_tables
from .agreement import exact_agreement, ordinal_alpha
from .scales_study import ASPECTS, ScalesStudy, read_sheet
from .study import RESAMPLES, check_distinct


@dataclass(frozen=True)
class RatingResults:
    means: dict[str, dict[str, Estimate]]  # system -> aspect, without those that nobody rated
    ratings: dict[str, int]  # how many each system got
    agreement: dict[str, dict[str, float | None]]  # aspect -> measure
    signature: str

    def as_json_lines(self) -> str:
        records = (
            {
                "system": system,
                **dict.fromkeys(ASPECTS),
                **{aspect: mean.value for aspect, mean in means.items()},
                "intervals": {aspect: mean.interval() for aspect, mean in means.items()},
                "ratings": self.ratings[system],
                "agreement": self.agreement,
                "signature": self.signature,
            }
            for system, means in self.means.items()
        )
        return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)

    def as_tables(self, *, layout: Layout) -> str:
        means: list[list[Cell]] = [
            [system, *(Figure.of(own.get(aspect), 2) for aspect in ASPECTS), self.ratings[system]]
            for system, own in self.means.items()
        ]
        agreement: list[list[Cell]] = []
        for measure, title, digits in (
            ("alpha", "Krippendorff's alpha (ordinal)", 2),
            ("exact", "% equal", 1),
        ):
            values = (self.agreement[aspect][measure] for aspect in ASPECTS)
            agreement.append([title, *(None if value is None else Figure(value, digits) for value in values)])
        tables = [
            Table("Mean ratings, 1 to 5; ± is half the 95% interval", ["system", *ASPECTS, "ratings"], means),
            Table("Agreement between raters", ["measure", *ASPECTS], agreement),
        ]
        return format_tables(tables, layout=layout, signature=self.signature)


def summarise_ratings(study: ScalesStudy, paths: Sequence[Path]) -> RatingResults:
    """Each sheet is one rater's. Items weigh the same, however many raters they had."""
    sheets = [read_sheet(path, study) for path in paths]
    check_distinct(paths, sheets)

    means: dict[str, dict[str, Estimate]] = {system: {} for system in study.systems}
    counts = dict.fromkeys(study.systems, 0)
    agreement = {}
    for aspect in ASPECTS:
        units = {name: [s[name, aspect] for s in sheets if (name, aspect) in s] for name in study.items}
        every = list(units.values())
        agreement[aspect] = {"alpha": ordinal_alpha(every), "exact": exact_agreement(every)}
        for system in study.systems:
            if own := [unit for name, unit in units.items() if unit and system in study.items[name].systems]:
                means[system][aspect] = _mean([fmean(unit) for unit in own])
                counts[system] += sum(map(len, own))
    return RatingResults(
        means, counts, agreement, f"{study.signature}|raters:{len(sheets)}|resamples:{RESAMPLES}"
    )


def _mean(values: Sequence[float]) -> Estimate:
    weights = resampling_weights(len(values), RESAMPLES, np.random.default_rng(1))
    means = weights @ np.array(values) / len(values)
    return Estimate(float(means[0]), means[1:])
