"""Add to a labelled table a copy of each row in every other style. Run it again to resume."""

import argparse
from pathlib import Path

from ..files.records import Input
from .options import (
    add_corpus_options,
    add_device_option,
    add_model_option,
    add_workers_option,
    corpus_options,
    number,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", help="a table of texts and labels")
    add_model_option(parser)
    add("--out", type=Path, required=True, metavar="TABLE", help="the table to write, in the same format")
    add("--overwrite", action="store_true", help="replace an earlier file")
    add(
        "--min-quality",
        type=number(float, 0, 1),
        default=0.0,
        metavar="0..1",
        help="drop a copy unless a reader would accept it with this chance (default: 0)",
    )
    add_device_option(parser)
    add_workers_option(parser)
    add_corpus_options(parser)


def run(args: argparse.Namespace) -> dict[str, int]:
    from ..inference.api import StyleTransfer
    from ..inference.augmentation import augment_table
    from ..inference.workers import worker_count

    table = Input(args.table, corpus_options(args))
    with table.open():  # before a model is loaded, or even downloaded
        pass
    return augment_table(
        StyleTransfer.load(args.model, device=args.device),
        table,
        args.out,
        {"min_quality": args.min_quality},
        overwrite=args.overwrite,
        workers=worker_count(args.workers, args.device),
    )
