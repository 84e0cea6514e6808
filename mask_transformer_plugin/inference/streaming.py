"""Running a model over a whole input, in batches: one line or row out for each one in."""

import logging
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

from tqdm import tqdm

from ..files.answers import Answers, writing_answers
from ..files.records import Input, Record
from ..files.writers import Destination
from ..search.status import FAILED, STATUSES, UNSUPPORTED
from .code_blocks import outside_code
from .journal import journal_for
from .workers import Process, shared_among

logger = logging.getLogger(__name__)

_CHARACTERS_PER_TEXT = 64  # a batch of longer texts has fewer of them
_QUICK_SECONDS = 8
# torch compiles an LSTM kernel for each shape of batch, and would keep 1,024 of them: some 400 MB a process.
_KERNELS_KEPT = 128


@dataclass(frozen=True)
class Pacing:
    """Batches grow while they are answered quickly: a slow model shows progress, and a fast one has work."""

    first_batch: int = 256
    largest_batch: int = 4096
    bar_delay: float = 5  # seconds
    bar_interval: float = 2


def process_file(
    process: Process,
    input: Input,
    destination: Destination,
    workers: int,
    pacing: Pacing | None = None,
    see: Callable[[str], None] | None = None,
    identity: object = None,
) -> None:
    """`see` is shown each text, in this process. With an `identity`, a run into a file keeps a journal."""
    pacing = pacing or Pacing()
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(_KERNELS_KEPT))  # read at the first one
    process([])  # bad options are refused before waiting for input
    with input.open() as stream:
        destination.check(stream)
        total, names, encoding = input.survey(stream)
        table = input.table(stream, encoding)
        if is_table := table.format != "lines":
            logger.info("%s", table.layout())
        out = destination.out if identity else None
        with (
            journal_for(out, identity) if out else nullcontext() as journal,
            shared_among(workers, process) as spread,
            nullcontext(journal.around(spread) if journal else spread) as resumed,
            nullcontext(resumed) if is_table else outside_code(resumed, input.name) as shared,
            writing_answers(destination, table, names) as write,
            progress_bar(total, " rows" if is_table else " lines", pacing, hidden=stream.isatty()) as bar,
        ):
            batches = Batches(shared, write, bar, pacing)
            table.file.before_waiting = batches.flush
            for record in input.records(table):
                if see and record.text:
                    see(record.text)
                batches.add(record)
            batches.flush()
        if total is None:  # or the survey has done so
            table.warn()
    _log_statuses(batches.statuses)


def progress_bar(total: int | None, unit: str, pacing: Pacing, *, hidden: bool = False) -> tqdm:
    return tqdm(
        total=total, unit=unit, disable=hidden, delay=pacing.bar_delay, mininterval=pacing.bar_interval
    )


def _log_statuses(counts: Counter[str]) -> None:
    if counts:
        level = logging.WARNING if counts[FAILED] or counts[UNSUPPORTED] else logging.INFO
        logger.log(level, "%s", ", ".join(f"{counts[each]:,} {each}" for each in STATUSES if counts[each]))


class Batches:
    def __init__(self, process: Process, write: Callable[[Answers], None], bar: tqdm, pacing: Pacing) -> None:
        self._process, self._write, self._bar = process, write, bar
        self.statuses: Counter[str] = Counter()  # of the texts that are not blank
        self._limit, self._largest = pacing.first_batch, pacing.largest_batch
        self._records: list[Record] = []
        self._characters, self._bar_is_drawn = 0, False

    def add(self, record: Record) -> None:
        self._records.append(record)
        self._characters += len(record.row.raw or record.text or "")
        if self._is_full:
            self.flush()

    @property
    def _is_full(self) -> bool:
        return max(len(self._records), self._characters // _CHARACTERS_PER_TEXT) >= self._limit

    def flush(self) -> None:
        if not (records := self._records):
            return
        started = time.monotonic()
        results = iter(self._process([record.text for record in records if record.text is not None]))
        answers = [(record, None if record.text is None else next(results)) for record in records]
        if self._bar_is_drawn:  # or the next output or warning would start on the bar's line
            self._bar.clear()
        self._write(answers)
        self.statuses.update(
            each.status for _, each in answers if each and each.status and each.source.strip()
        )
        if self._is_full and time.monotonic() - started < _QUICK_SECONDS:
            self._limit = min(2 * self._limit, self._largest)
        self._bar_is_drawn = bool(self._bar.update(sum(record.text is not None for record in records)))
        self._records, self._characters = [], 0
