"""Acceptance and its three parts for each system, paired tests, and the agreement between readers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ..bootstrap import Estimate, resampling_weights
from ..tables import Cell, Figure, Layout, Table, format_tables
from .acceptance_study import QUESTIONS, AcceptanceStudy
from .agreement import exact_agreement, mean_kappa, ordinal_alpha
from .answers import Answers
from .rated_outputs import RatedOutput, rated_outputs
from .study import RESAMPLES

_FIELDS = {**{question: question for question in QUESTIONS}, "acceptance": "accepted"}  # of a row
MEASURES = tuple(_FIELDS)
_AGREEMENT = (("exact", "% equal", 1), ("kappa", "Cohen's kappa", 2), ("alpha", "Krippendorff's alpha", 2))


@dataclass(frozen=True)
class Shares:
    """A system's results on some of its outputs."""

    estimates: dict[str, Estimate]  # by measure, in percent
    sentences: int
    empty: int

    def cells(self) -> list[Cell]:
        return [*map(Figure.of, self.estimates.values()), self.sentences, self.empty]

    def record(self) -> dict[str, Any]:
        return {
            **{measure: estimate.value for measure, estimate in self.estimates.items()},
            "sentences": self.sentences,
            "empty": self.empty,
            "intervals": {measure: estimate.interval() for measure, estimate in self.estimates.items()},
        }


@dataclass(frozen=True)
class AcceptanceResults:
    study: AcceptanceStudy
    readers: int
    totals: dict[str, Shares]
    directions: dict[str, dict[str, Shares]]  # system -> direction
    against: str
    agreement: dict[str, dict[str, float | None]]  # measure -> statistic

    @property
    def signature(self) -> str:
        return f"{self.study.signature}|readers:{self.readers}|resamples:{RESAMPLES}"

    def differences(self, system: str) -> dict[str, Estimate]:
        own, other = self.totals[system].estimates, self.totals[self.against].estimates
        return {} if system == self.against else {m: own[m] - other[m] for m in MEASURES}

    def as_json_lines(self) -> str:
        return "\n".join(json.dumps(self._record(system), ensure_ascii=False) for system in self.totals)

    def as_tables(self, *, layout: Layout) -> str:
        def table(
            name: str, caption: str, header: list[str], rows: list[list[Cell]], labels: int = 1
        ) -> Table:
            label = self.study.label  # on each table, since any of them may be copied alone
            return Table(f"{caption} ({label})", header, rows, labels, f"{name} ({label})")

        columns = [*MEASURES, "sentences", "empty"]
        rows: list[list[Cell]] = [[system, *shares.cells()] for system, shares in self.totals.items()]
        caption = "Blind reading, % of outputs; ± is half the 95% interval"
        tables = [table("total", caption, ["system", *columns], rows)]
        if any(len(own) > 1 for own in self.directions.values()):
            rows = [
                [s, name, *shares.cells()]
                for s, own in self.directions.items()
                for name, shares in own.items()
            ]
            tables.append(table("direction", "By direction", ["system", "direction", *columns], rows, 2))
        if len(self.totals) > 1:
            rows = [
                [system, *map(Figure.of_difference, differences.values())]
                for system in self.totals
                if (differences := self.differences(system))
            ]
            caption = f"Difference from {self.against}, with the paired bootstrap's p-value"
            tables.append(table(f"difference from {self.against}", caption, ["system", *MEASURES], rows))
        if self.readers > 1:
            rows = []
            for statistic, title, digits in _AGREEMENT:
                values = (self.agreement[measure][statistic] for measure in MEASURES)
                rows.append([title, *(None if value is None else Figure(value, digits) for value in values)])
            caption = f"Agreement between {self.readers} readers"
            tables.append(table("agreement", caption, ["measure", *MEASURES], rows))
        return format_tables(tables, layout=layout, signature=self.signature)

    def _record(self, system: str) -> dict[str, Any]:
        differences = {
            measure: {"difference": estimate.value, "interval": estimate.interval(), "p": estimate.p_value()}
            for measure, estimate in self.differences(system).items()
        }
        return {
            "system": system,
            "reader_kind": self.study.reader,
            "labels": self.study.label,
            **self.totals[system].record(),
            "directions": {name: shares.record() for name, shares in self.directions[system].items()},
            "paired": {"against": self.against, **differences} if differences else None,
            "readers": self.readers,
            "agreement": self.agreement,
            "signature": self.signature,
        }


def summarise_answers(
    study: AcceptanceStudy, answers: Mapping[str, Answers], *, against: str | None = None
) -> AcceptanceResults:
    """Each reader accepts an output or not, and the output's score is the mean over the readers."""
    if against is not None and against not in study.systems:
        raise InputError(
            f"--against must be one of the study's systems ({', '.join(study.systems)}); got {against}"
        )
    rows = list(rated_outputs(study, answers))
    totals = _shares(rows, len(answers))
    directions: dict[str, dict[str, Shares]] = {system: {} for system in totals}
    for direction in sorted({row.direction for row in rows}):
        for system, shares in _shares([r for r in rows if r.direction == direction], len(answers)).items():
            directions[system][direction] = shares
    agreement = {}
    for measure, field in _FIELDS.items():
        units = [[getattr(own[name], field) for own in answers.values()] for name in study.rewrite_ids]
        # With only two values, ordinal and nominal alpha are the same.
        agreement[measure] = {
            "exact": exact_agreement(units),
            "kappa": mean_kappa(units),
            "alpha": ordinal_alpha(units),
        }
    return AcceptanceResults(study, len(answers), totals, directions, against or study.systems[0], agreement)


def _shares(rows: Sequence[RatedOutput], readers: int) -> dict[str, Shares]:
    """Sources are resampled, the same for every system. Each takes all its transfers with it."""
    sources = {source: place for place, source in enumerate(sorted({(r.source_style, r.line) for r in rows}))}
    weights = resampling_weights(len(sources), RESAMPLES, np.random.default_rng(1)).astype(float)
    shares = {}
    for system in dict.fromkeys(row.system for row in rows):
        own = [row for row in rows if row.system == system]
        places = [sources[row.source_style, row.line] for row in own]
        counts = weights @ np.bincount(places, minlength=len(sources))
        estimates = {}
        for measure, field in _FIELDS.items():
            sums = weights @ np.bincount(places, [getattr(row, field) for row in own], len(sources))
            percent = 100 * sums / np.maximum(counts, 1)
            estimates[measure] = Estimate(float(percent[0]), percent[1:])
        shares[system] = Shares(estimates, len(own) // readers, sum(not r.rewrite_id for r in own) // readers)
    return shares
