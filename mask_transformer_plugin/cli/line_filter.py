"""What `transfer` and `mask` share: one line or row out for each one in."""

import argparse
import io
import logging
import os
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ..errors import InputError
from ..text.marks import take_marks
from ..text.source import Source, text_of
from ..text.table import Table, is_table
from .filter_output import Answers, Output, Record, check_destination, open_output
from .inputs import add_input_options, input_options, open_input
from .options import add_device_option, add_model_option, number
from .workers import Process, shared_among, worker_count

logger = logging.getLogger(__name__)

# Batches grow while they are answered quickly, so a slow model shows progress and a fast one has enough work.
_FIRST_BATCH, _LARGEST_BATCH, _QUICK_SECONDS = 256, 4096, 8
_CHARACTERS_PER_BATCH = 1 << 18
_BAR_DELAY, _BAR_INTERVAL = 5, 2  # seconds
# torch compiles an LSTM kernel for each shape of batch, and would keep 1,024 of them: some 400 MB a process.
_KERNELS_KEPT = 128


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    add = parser.add_argument
    add_model_option(parser)
    add("--out", type=Path, metavar="FILE", help="write here, as a workbook needs (default: stdout)")
    add("--overwrite", action="store_true", help="replace an earlier file")
    add("--json", action="store_true", help="write an object for each line or row, with its edits")
    add(
        "--color",
        choices=["auto", "always", "never"],
        default="auto",
        help="colour what changed (default: auto, which is in a terminal unless NO_COLOR is set)",
    )
    add_device_option(parser)
    add("--workers", type=number(int, 1, 256), metavar="N", help="processes (default: one a core, up to 8)")


def filter_lines(args: argparse.Namespace, process: Process, suffix: str, *, marked: bool = False) -> None:
    """`suffix` ends the name of the column that is added to a table."""
    from tqdm import tqdm

    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(_KERNELS_KEPT))  # read at the first one
    process([])  # bad options are refused before waiting for input
    check_destination(args)
    with open_input(args) as (stream, name):
        total, encoding = _first_pass(args, stream, name, marked)
        source, table, records = _read(args, stream, name, encoding, marked)
        if table:
            logger.info("%s", table.layout())
        unit = " rows" if table else " lines"
        with (
            shared_among(worker_count(args.workers, args.device), process) as shared,
            open_output(args, source, table, suffix) as output,
            tqdm(
                total=total, unit=unit, delay=_BAR_DELAY, mininterval=_BAR_INTERVAL, disable=stream.isatty()
            ) as progress,
        ):
            place = None if args.json else f"{name}, {table.unit if table else 'line'}"
            batch: list[Record] = []
            size, limit, is_drawn = 0, _FIRST_BATCH, False

            def answer() -> None:
                nonlocal size, limit, is_drawn
                if batch:
                    started = time.monotonic()
                    answers = _answers(batch, shared)
                    if is_drawn:  # or the next output or warning would start on the bar's line
                        progress.clear()
                    _write(answers, output, place)
                    if len(batch) == limit and time.monotonic() - started < _QUICK_SECONDS:
                        limit = min(2 * limit, _LARGEST_BATCH)
                    is_drawn = bool(progress.update(len(batch)))
                    batch.clear()
                    size = 0

            source.before_waiting = answer
            for record in records:
                batch.append(record)
                size += len(item if isinstance(item := record[2], str) else item.raw or record[1] or "")
                if len(batch) == limit or size >= _CHARACTERS_PER_BATCH:
                    answer()
            answer()


def _answers(batch: list[Record], process: Process) -> Answers:
    results = iter(process([text for _, text, _ in batch if text is not None]))
    return [(record, None if record[1] is None else next(results)) for record in batch]


def _write(answers: Answers, output: Output, place: str | None) -> None:
    output.write(answers)
    for record, result in answers if place else ():
        if result and result.flagged:
            logger.warning("%s %d: not transferred (confidence %.2f)", place, record[0], result.confidence)


def _first_pass(
    args: argparse.Namespace, stream: io.BufferedReader, name: str, marked: bool
) -> tuple[int | None, str | None]:
    """A file's length and encoding. This gives the time left, and finds bad input before any output."""
    if not stream.seekable() or stream.isatty():
        return None, args.encoding
    position, total = stream.tell(), None
    source = Source(stream, name, args.encoding, streamed=True)
    if not source.gzipped and not source.is_workbook:  # unpacking those twice would be slow
        stream.seek(position)
        source, _, records = _read(args, stream, name, args.encoding, marked)
        total = sum(1 for _ in records)
    stream.seek(position)
    return total, args.encoding if total is None else source.encoding


def _read(
    args: argparse.Namespace, stream: io.BufferedReader, name: str, encoding: str | None, marked: bool
) -> tuple[Source, Table | None, Iterator[Record]]:
    source, options = Source(stream, name, encoding, streamed=True), input_options(args)
    table = Table(source, options) if is_table(source, options) else None
    records: Iterator[Record]
    if table:
        rows = ((row.number, table.text_in(row) if table.is_text(row) else None, row) for row in table.rows)
        records = chain(((row.number, None, row) for row in table.above), rows)
    else:
        lines = enumerate(chain.from_iterable(source.blocks()), start=1)
        records = ((number, text_of(line), line) for number, line in lines)
    place = f"{name}, {table.unit if table else 'line'}"
    return source, table, _with_sound_marks(records, place) if marked else records


def _with_sound_marks(records: Iterator[Record], place: str) -> Iterator[Record]:
    for record in records:
        try:
            take_marks(record[1] or "")
        except InputError as error:
            raise InputError(f"{place} {record[0]}: {error}") from error
        yield record
