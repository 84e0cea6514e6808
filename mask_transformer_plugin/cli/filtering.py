"""The options of the commands that read texts, and what `transfer` and `mask` share."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..files.records import STANDARD_INPUT, Input
from ..files.writers import Destination
from ..text.marked_spans import take_marked_spans
from .colour import coloured, wants_colour
from .options import (
    add_device_option,
    add_model_option,
    add_reading_options,
    add_workers_option,
    reading_options,
)

if TYPE_CHECKING:
    from ..inference.workers import Process


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        default=STANDARD_INPUT,
        metavar="FILE",
        help="one text a line, or a table (default: stdin)",
    )
    add_reading_options(parser.add_argument_group("reading the input"))


def input_of(args: argparse.Namespace) -> Input:
    options = replace(reading_options(args), text_column=args.text_column)
    return Input(args.file, options, take_marked_spans if getattr(args, "marked", False) else None)


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    add = parser.add_argument
    add_model_option(parser)
    add("--out", type=Path, metavar="FILE", help="write here, as xlsx and Parquet need (default: stdout)")
    add("--overwrite", action="store_true", help="replace an earlier file")
    add("--json", action="store_true", help="write an object for each line or row, with its edits")
    add(
        "--color",
        choices=["auto", "always", "never"],
        default="auto",
        help="colour what changed (default: auto, which is in a terminal unless NO_COLOR is set)",
    )
    add_device_option(parser)
    add_workers_option(parser)


def run_filter(
    args: argparse.Namespace,
    process: "Process",
    suffix: str,
    see: Callable[[str], None] | None = None,
    details: tuple[tuple[str, type], ...] = (),
    identity: object = None,
) -> None:
    """`suffix` ends the name of the column that is added to a table. `details` get columns after it.

    With the `identity` of the model and its options, an interrupted run can go on.
    """
    from ..inference.streaming import process_file
    from ..inference.workers import worker_count

    colour = wants_colour(args.color, terminal=args.out is None and sys.stdout.isatty())
    destination = Destination(
        args.out, suffix, args.overwrite, args.json, coloured if colour else None, details
    )
    workers = worker_count(args.workers, args.device)
    process_file(process, input_of(args), destination, workers, see=see, identity=identity)
