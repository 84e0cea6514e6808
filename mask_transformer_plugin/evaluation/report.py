"""An evaluation as tables or as JSON."""

import json
from typing import Any

from .bootstrap import Estimate
from .metrics import TITLES
from .scoring import Evaluation, Scores, SystemScores
from .tables import Cell, Figure, Layout, Table, format_tables


def as_json_lines(evaluation: Evaluation) -> str:
    records = (_system_record(evaluation, system) for system in evaluation.systems)
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def as_tables(evaluation: Evaluation, *, layout: Layout) -> str:
    systems = evaluation.systems
    first = systems[0]
    shown = [m for m in TITLES if any(m in scores.estimates for scores in first.directions.values())]
    # A program that reads the CSV finds the same columns each time, under the names that JSON has.
    with_empty = layout == "csv" or any(system.total.empty for system in systems)
    titles = shown if layout == "csv" else [TITLES[metric] for metric in shown]
    columns = titles + ["empty"] * with_empty

    def figures(scores: Scores) -> list[Cell]:
        return [*(Figure.of(scores.estimates.get(m)) for m in shown), *[scores.empty] * with_empty]

    caption = f"Total over {first.total.sentences} outputs ({', '.join(first.directions)})"
    if first.total.estimates["acc"].interval():
        caption += "; ± is half the 95% interval"
    rows: list[list[Cell]] = [[system.name, *figures(system.total)] for system in systems]
    tables = [Table(caption, ["system", *columns], rows, name="total")]
    if len(first.directions) > 1:
        rows = [[s.name, name, *figures(scores)] for s in systems for name, scores in s.directions.items()]
        tables.append(Table("By direction", ["system", "direction", *columns], rows, 2, "direction"))
    if evaluation.against:
        rows = [
            [system.name, *(Figure.of_difference(differences.get(metric)) for metric in shown)]
            for system in systems
            if (differences := evaluation.differences(system))
        ]
        caption = f"Difference from {evaluation.against.name}, with the paired bootstrap's p-value"
        tables.append(
            Table(caption, ["system", *titles], rows, name=f"difference from {evaluation.against.name}")
        )
    notes = [f"{TITLES[metric]}: {check}." for metric, check in evaluation.checks.items()]
    return format_tables(tables, layout=layout, signature=evaluation.signature, notes=notes)


def _system_record(evaluation: Evaluation, system: SystemScores) -> dict[str, Any]:
    differences = {
        metric: {
            "difference": round(estimate.value, 4),
            "interval": _interval(estimate),
            "p": estimate.p_value(),
        }
        for metric, estimate in evaluation.differences(system).items()
    }
    against = evaluation.against
    return {
        "system": system.name,
        **_scores_record(system.total),
        "directions": {name: _scores_record(scores) for name, scores in system.directions.items()},
        "paired": {"against": against.name, **differences} if against and differences else None,
        "judges": {
            metric: {"accuracy": check.accuracy, "by_style": check.by_style, "trusted": check.trusted}
            for metric, check in evaluation.checks.items()
        },
        "signature": evaluation.signature,
    }


def _scores_record(scores: Scores) -> dict[str, Any]:
    return {
        **dict.fromkeys(TITLES),
        **{metric: round(estimate.value, 4) for metric, estimate in scores.estimates.items()},
        "sentences": scores.sentences,
        "empty": scores.empty,
        "intervals": {metric: _interval(estimate) for metric, estimate in scores.estimates.items()},
    }


def _interval(estimate: Estimate) -> list[float] | None:
    interval = estimate.interval()
    return [round(end, 4) for end in interval] if interval else None
