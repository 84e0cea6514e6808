"""The answers for each output, a row for each reader, and the `--marks` file that holds them."""

import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...files.storage import atomic_path
from .acceptance_study import AcceptanceStudy
from .answers import Answer, Answers

_EMPTY_OUTPUT = Answer(0, 0, 0)
_SUFFIXES = (".csv", ".jsonl")


class RatedOutput(NamedTuple):
    study: str
    reader_kind: str
    labels: str
    reader: str
    system: str
    split: str
    direction: str
    source_style: str
    target_style: str
    line: int
    source: str
    output: str
    rewrite_id: str  # shared by equal outputs; empty if the output was, and so nobody was asked
    style: int
    meaning: int
    fluency: int
    accepted: int


def rated_outputs(study: AcceptanceStudy, answers: Mapping[str, Answers]) -> Iterator[RatedOutput]:
    """By system, direction, line and reader."""
    groups = sorted(
        study.groups, key=lambda g: (g.transfer.source_style, g.transfer.target_style, g.transfer.line)
    )
    for system in study.systems:
        for group in groups:
            transfer, rewrite_id = group.transfer, group.ids.get(system, "")
            if system not in transfer.outputs:
                continue
            for reader, own in answers.items():
                answer = own[rewrite_id] if rewrite_id else _EMPTY_OUTPUT
                yield RatedOutput(
                    study=study.digest,
                    reader_kind=study.reader,
                    labels=study.label,
                    reader=reader,
                    system=system,
                    split=study.split,
                    direction=f"{transfer.source_style}->{transfer.target_style}",
                    source_style=transfer.source_style,
                    target_style=transfer.target_style,
                    line=transfer.line,
                    source=transfer.source,
                    output=transfer.outputs[system],
                    rewrite_id=rewrite_id,
                    accepted=answer.accepted,
                    **answer._asdict(),
                )


def write_rated_outputs(path: Path, rows: Sequence[RatedOutput]) -> None:
    """This file is for programs, so its text is exact: unlike a sheet, it has no guard against formulas."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"--marks must end in {' or '.join(_SUFFIXES)}; got {path}")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as old:
            if b"reader_kind" not in old.read(100):  # it may be a filled sheet, which cannot be made again
                raise InputError(f"{path} exists, and is not a file of marks; choose another for --marks")
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        if suffix == ".csv":
            csv.writer(file).writerows([RatedOutput._fields, *rows])
        else:
            file.writelines(json.dumps(row._asdict()) + "\n" for row in rows)
