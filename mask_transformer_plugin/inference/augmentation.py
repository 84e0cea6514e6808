"""A table's rows, and after them their copies in each other style."""

import logging
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

from ..corpus.row_styles import row_styles
from ..errors import InputError
from ..files.new_column import free_name
from ..files.records import Input, Record
from ..files.writers import Destination, open_writer
from ..search.status import REWRITTEN, STATUSES
from .api import StyleTransfer
from .journal import journal_for
from .results import Result
from .streaming import Batches, Pacing, progress_bar
from .workers import Process, shared_among

logger = logging.getLogger(__name__)

_DIGITS = 3  # of a quality


def augment_table(
    model: StyleTransfer, input: Input, out: Path, options: dict[str, Any], *, overwrite: bool, workers: int
) -> dict[str, int]:
    """`options` are `transfer`'s. Return the counts of the rows, and of the copies by what became of them."""
    with input.open() as stream:
        Destination(out, overwrite=overwrite).check(stream)
        table = input.table(stream, streamed=False)
        if table.format == "lines":
            raise InputError(
                f"{table.name} is plain text; augment needs a table of texts and labels. If it is one, pass "
                "--delimiter"
            )
        records = list(input.records(table))
        table.warn()
        data = [record for record in records if record.text is not None]
        column, styles, labels = row_styles(table, [each.row for each in data], model.styles, input.options)
        meanings = ", ".join(f"{label} is {style}" for style, label in sorted(labels.items()))
        logger.info("%s; style from column %s: %s", table.layout(), table.describe(column), meanings)
        targets = [style for style in model._targets if style in labels]
        wanted = {
            (source, target): [at for at, style in enumerate(styles) if style == source]
            for source, target in permutations(model.styles, 2)
            if target in targets
        }
        columns = {free_name("source_row", table.names): int, free_name("quality", table.names): float}
        identity = ["augment", model._identity, options]
        with journal_for(out, identity) as journal, open_writer(out, table, columns) as writer:
            results = _transferred(partial(model.transfer, **options), data, wanted, journal.around, workers)
            for record in records:
                writer.write(record.row, None if record.text is None else [None, None])
            for (at, target), result in sorted(results.items()):
                if result.status == REWRITTEN:
                    changes = {table.text_column: result.text, column: labels[target]}
                    writer.append(data[at].row, changes, [at + 1, round(result.quality or 0, _DIGITS)])
    return _counts(len(data), styles.count(None), Counter(each.status for each in results.values()))


def _transferred(
    transfer: Callable[..., list[Result]],
    data: list[Record],
    wanted: dict[tuple[str, str], list[int]],
    remembered: Callable[[Process, str], Process],
    workers: int,
) -> dict[tuple[int, str], Result]:
    """By each record's place and its target style."""
    results, pacing = dict[tuple[int, str], Result](), Pacing()
    with progress_bar(sum(map(len, wanted.values())), " copies", pacing) as bar:
        for (source, target), places in wanted.items():
            answers: list[Any] = []
            with shared_among(workers, partial(transfer, to=target, source_style=source)) as process:
                batches = Batches(remembered(process, f"{source} {target}"), answers.extend, bar, pacing)
                for at in places:
                    batches.add(data[at])
                batches.flush()
            results |= {(at, target): result for at, (_, result) in zip(places, answers, strict=True)}
    return results


def _counts(rows: int, unlabelled: int, statuses: Counter[str | None]) -> dict[str, int]:
    if unlabelled:
        logger.warning("%s rows have no label of the model's styles, and got no copy", f"{unlabelled:,}")
    kept, dropped = statuses[REWRITTEN], statuses.total() - statuses[REWRITTEN]
    reasons = ", ".join(f"{statuses[each]:,} {each}" for each in STATUSES[1:] if statuses[each])
    logger.info(
        "%s", f"{rows:,} rows; {kept:,} copies kept, {dropped:,} dropped{f' ({reasons})' * bool(dropped)}"
    )
    return {"rows": rows, "kept": kept, "dropped": dropped}
