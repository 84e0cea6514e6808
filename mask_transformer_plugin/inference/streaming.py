"""Running a model over a whole input, in batches: one line or row out for each one in."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

from tqdm import tqdm

from ..files.records import Input, Record
from ..files.writers import Destination, Writer, open_writer
from .code_blocks import outside_code
from .workers import Process, shared_among

logger = logging.getLogger(__name__)

_CHARACTERS_PER_BATCH = 1 << 18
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
) -> None:
    """`see` is shown each text, in this process."""
    pacing = pacing or Pacing()
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(_KERNELS_KEPT))  # read at the first one
    process([])  # bad options are refused before waiting for input
    destination.check()
    with input.open() as stream:
        input, total = input.surveyed(stream)
        found = input.read(stream)
        if found.table:
            logger.info("%s", found.table.layout())
        timing = {"delay": pacing.bar_delay, "mininterval": pacing.bar_interval}
        with (
            shared_among(workers, process) as spread,
            nullcontext(spread) if found.table else outside_code(spread, input.name) as shared,
            open_writer(destination, found.file, found.table) as writer,
            tqdm(
                total=total, unit=" rows" if found.table else " lines", disable=stream.isatty(), **timing
            ) as bar,
        ):
            batches = _Batches(shared, writer, None if destination.json else found.place, bar, pacing)
            found.file.before_waiting = batches.flush
            for record in found.records:
                if see and record.text:
                    see(record.text)
                batches.add(record)
            batches.flush()


class _Batches:
    def __init__(
        self, process: Process, writer: Writer, place: str | None, bar: tqdm, pacing: Pacing
    ) -> None:
        """With `place`, each text that was not transferred gets a warning."""
        self._process, self._writer, self._place, self._bar = process, writer, place, bar
        self._limit, self._largest = pacing.first_batch, pacing.largest_batch
        self._records: list[Record] = []
        self._characters, self._bar_is_drawn = 0, False

    def add(self, record: Record) -> None:
        self._records.append(record)
        original = record.original
        self._characters += len(original if isinstance(original, str) else original.raw or record.text or "")
        if len(self._records) == self._limit or self._characters >= _CHARACTERS_PER_BATCH:
            self.flush()

    def flush(self) -> None:
        if not (records := self._records):
            return
        started = time.monotonic()
        results = iter(self._process([record.text for record in records if record.text is not None]))
        answers = [(record, None if record.text is None else next(results)) for record in records]
        if self._bar_is_drawn:  # or the next output or warning would start on the bar's line
            self._bar.clear()
        self._writer.write(answers)
        for record, result in answers if self._place else ():
            if result and result.flagged:
                message = "%s %d: not transferred (confidence %.2f)"
                logger.warning(message, self._place, record.number, result.confidence)
        if len(records) == self._limit and time.monotonic() - started < _QUICK_SECONDS:
            self._limit = min(2 * self._limit, self._largest)
        self._bar_is_drawn = bool(self._bar.update(len(records)))
        self._records, self._characters = [], 0
