"""An evaluation as tables or as JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .bootstrap import Estimate
from .groups import Summary, summarise_runs
from .metrics import TITLES
from .scoring import Evaluation, Scores, SystemScores
from .tables import Cell, Figure, Layout, Table, format_tables

Groups = Mapping[str, Sequence[str]]  # the names of each group's systems


def as_json_lines(evaluation: Evaluation, groups: Groups | None = None) -> str:
    records = [_system_record(evaluation, system) for system in evaluation.systems]
    records += [_group_record(evaluation, name, members) for name, members in (groups or {}).items()]
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def as_tables(evaluation: Evaluation, *, layout: Layout, groups: Groups | None = None) -> str:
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
    if groups:
        rows = _group_rows(evaluation, groups, shown)
        tables.append(
            Table("Mean over runs (lowest–highest)", ["system", "runs", *titles], rows, name="runs")
        )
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
    notes += evaluation.notes
    return format_tables(tables, layout=layout, signature=evaluation.signature, notes=notes)


def _group_rows(evaluation: Evaluation, groups: Groups, metrics: Sequence[str]) -> list[list[Cell]]:
    """A system outside the groups is a single run, so that this table alone can go in a paper."""
    totals = {system.name: system.total for system in evaluation.systems}
    grouped = {name for members in groups.values() for name in members}
    rows: list[list[Cell]] = []
    for name, members in {**groups, **{name: [name] for name in totals if name not in grouped}}.items():
        figures = {
            metric: Figure(mean, range=(lowest, highest) if len(members) > 1 else None)
            for metric, (mean, lowest, highest) in summarise_runs([totals[each] for each in members]).items()
        }
        rows.append([name, len(members), *map(figures.get, metrics)])
    return rows


def _group_record(evaluation: Evaluation, name: str, members: Sequence[str]) -> dict[str, Any]:
    runs = [system for system in evaluation.systems if system.name in members]
    return {
        "group": name,
        "systems": list(members),
        **_summaries_record(summarise_runs([run.total for run in runs])),
        "directions": {
            direction: _summaries_record(summarise_runs([run.directions[direction] for run in runs]))
            for direction in runs[0].directions
        },
        "signature": evaluation.signature,
    }


def _summaries_record(summaries: Mapping[str, Summary]) -> dict[str, Any]:
    return {
        **dict.fromkeys(TITLES),
        **{metric: round(own.mean, 4) for metric, own in summaries.items()},
        "ranges": {
            metric: [round(own.lowest, 4), round(own.highest, 4)] for metric, own in summaries.items()
        },
    }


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
        "notes": list(evaluation.notes),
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
