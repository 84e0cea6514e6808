"""Reading the output of `transfer --json` back, without a model."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ..editing.edits import Edit, apply_edits
from ..errors import InputError
from ..files.input_file import text_of
from ..files.rows import Row
from ..files.table import Table
from ..inference.results import Result
from ..search.status import ALREADY, REWRITTEN, STATUSES


def holds_results(table: Table) -> bool:
    return table.format in ("JSON Lines", "JSON") and {"source", "masked", "text", "edits"} <= {*table.names}


def saved_result(table: Table, row: Row) -> Result:
    record = json.loads(text_of(row.raw), strict=False)
    try:
        return _result(record)
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{table.place(row)} is not as transfer --json writes it: {cause}; "
            "to transfer its sources again, pass --text-column source"
        ) from error


def check_target(results: Sequence[Result], to: str, name: str) -> None:
    """Results do not name their target, and a wrong one would put texts under the wrong style."""
    rewritten = [each.source_style for each in results if each.status == REWRITTEN]
    if 2 * rewritten.count(to) > len(rewritten):  # a few may be, since --marked rewrites any sentence
        raise InputError(
            f"{name} was transferred from {to!r}; give --to the style that it was transferred to"
        )
    already = {each.source_style for each in results if each.status == ALREADY}
    if rewritten and len(already) == 1 and already.isdisjoint([to, None, *rewritten]):
        raise InputError(f"{name} was transferred to {already.pop()!r}, not to {to!r}; correct --to")


def _result(record: dict[str, Any]) -> Result:
    if _field(record, "status", str | None) not in STATUSES:
        raise ValueError(f"its status is {json.dumps(record['status'])}")
    source, masked, text = (_field(record, name, str) for name in ("source", "masked", "text"))
    confidence, quality = (_field(record, name, int | float) for name in ("confidence", "quality"))
    if not (0 <= confidence <= 1 and 0 <= quality <= 1):
        raise ValueError("its confidence and quality must be from 0 to 1")
    edits = [
        Edit(_field(each, "start", int), _field(each, "end", int), each["old"], _field(each, "new", str))
        for each in _field(record, "edits", list)
    ]
    offsets = [0, *(offset for edit in edits for offset in (edit.start, edit.end)), len(source)]
    # The page draws the edits and the pairs hold the text, so the two must agree.
    if (
        any(first > second for first, second in pairwise(offsets))
        or any(source[edit.start : edit.end] != edit.old for edit in edits)
        or apply_edits(source, edits) != text
    ):
        raise ValueError("its edits do not turn its source into its text")
    flagged, others = (
        _field(record, "flagged", bool),
        list(map(_result, _field(record, "alternatives", list))),
    )
    style = _field(record, "source_style", str | None) if "source_style" in record else None
    return Result(source, masked, text, edits, confidence, flagged, others, quality, record["status"], style)


def _field(record: dict[str, Any], name: str, kind: Any) -> Any:
    if not isinstance(record[name], kind):
        raise ValueError(f"its {name} is {json.dumps(record[name])[:40]}")
    return record[name]
