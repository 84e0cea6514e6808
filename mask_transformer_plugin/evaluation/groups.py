"""The mean and range over several runs of one system."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from statistics import fmean
from typing import NamedTuple

from ..errors import InputError
from .scoring import Scores


class Summary(NamedTuple):
    mean: float
    lowest: float
    highest: float


def match_groups(patterns: Sequence[tuple[str, str]], systems: Sequence[str]) -> dict[str, list[str]]:
    """The systems of each group, from pairs of a group's name and a shell pattern. A name may recur."""
    members: dict[str, set[str]] = {}
    for group, pattern in patterns:
        if not (found := {name for name in systems if name == pattern or fnmatchcase(name, pattern)}):
            raise InputError(
                f"--group {group}={pattern} matches no system; the systems are {', '.join(systems)}"
            )
        members.setdefault(group, set()).update(found)
    for group in members:
        if group in systems and not any(group in own for own in members.values()):
            raise InputError(f"--group {group}: a system outside the groups has that name; choose another")
    return {group: [name for name in systems if name in own] for group, own in members.items()}


def summarise_runs(runs: Sequence[Scores]) -> dict[str, Summary]:
    """For each metric that all the runs have."""
    shared = [metric for metric in runs[0].estimates if all(metric in run.estimates for run in runs)]
    values = {metric: [run.estimates[metric].value for run in runs] for metric in shared}
    return {metric: Summary(fmean(own), min(own), max(own)) for metric, own in values.items()}
