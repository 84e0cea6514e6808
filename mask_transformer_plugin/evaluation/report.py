"""An evaluation as text, Markdown or JSON."""

import json
from collections.abc import Sequence
from typing import Any

from .bootstrap import Estimate
from .metrics import TITLES
from .scoring import Evaluation, Scores, SystemScores
from .tables import format_estimate, format_signature, format_table


def as_json_lines(evaluation: Evaluation) -> str:
    records = (_system_record(evaluation, system) for system in evaluation.systems)
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def as_tables(evaluation: Evaluation, *, markdown: bool) -> str:
    systems = evaluation.systems
    first = systems[0]
    shown = [m for m in TITLES if any(m in scores.estimates for scores in first.directions.values())]
    any_empty = any(system.total.empty for system in systems)
    titles = [TITLES[metric] for metric in shown]

    def figures(scores: Scores) -> list[str]:
        return [format_estimate(scores.estimates.get(m)) for m in shown] + [str(scores.empty)] * any_empty

    def table(caption: str, labels: Sequence[str], columns: Sequence[str], rows: list[list[str]]) -> str:
        return format_table(caption, [[*labels, *columns], *rows], labels=len(labels), markdown=markdown)

    columns = titles + ["empty"] * any_empty
    caption = f"Total over {first.total.sentences} outputs ({', '.join(first.directions)})"
    if first.total.estimates["acc"].interval():
        caption += "; ± is half the 95% interval"
    parts = [table(caption, ["system"], columns, [[s.name, *figures(s.total)] for s in systems])]
    if len(first.directions) > 1:
        rows = [[s.name, name, *figures(scores)] for s in systems for name, scores in s.directions.items()]
        parts.append(table("By direction", ["system", "direction"], columns, rows))
    if evaluation.against:
        rows = [
            [system.name, *(_difference(differences.get(metric)) for metric in shown)]
            for system in systems
            if (differences := evaluation.differences(system))
        ]
        caption = f"Difference from {evaluation.against.name}, with the paired bootstrap's p-value"
        parts.append(table(caption, ["system"], titles, rows))
    notes = [f"{TITLES[metric]}: {check}." for metric, check in evaluation.checks.items()]
    notes.append(format_signature(evaluation.signature, markdown=markdown))
    return "\n\n".join([*parts, ("\n\n" if markdown else "\n").join(notes)])


def _difference(difference: Estimate | None) -> str:
    return "-" if difference is None else f"{difference.value:+.1f} p={max(difference.p_value(), 0.001):.3f}"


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
