"""Write blind sheets for people to rate outputs on, and read the filled sheets."""

import argparse
import logging
from pathlib import Path

from .evaluation_options import (
    add_benchmark_options,
    add_format_options,
    add_outputs_argument,
    load_benchmark,
)
from .options import number

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(required=True, metavar="STEP")
    write = steps.add_parser("write", help="write shuffled, blind sheets and their key", allow_abbrev=False)
    write.set_defaults(step=_write)
    add_outputs_argument(write)
    add_benchmark_options(write)
    write.add_argument("--out", type=Path, required=True, metavar="STUDY", help="a new folder")
    for flag, lowest, default, meaning in (
        ("--sentences", 1, 100, "sentences for each target style"),
        ("--raters", 1, 3, "sheets, each in its own order"),
        ("--seed", 0, 1, "random seed"),
    ):
        write.add_argument(
            flag,
            type=number(int, lowest),
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default})",
        )

    read = steps.add_parser("read", help="print means and the raters' agreement", allow_abbrev=False)
    read.set_defaults(step=_read)
    read.add_argument("sheets", type=Path, nargs="+", metavar="SHEET", help="one filled sheet for each rater")
    read.add_argument("--key", type=Path, required=True, help="the study's key.json, or its folder")
    add_format_options(read)


def run(args: argparse.Namespace) -> None:
    args.step(args)


def _write(args: argparse.Namespace) -> None:
    from ..evaluation.outputs import read_systems
    from ..evaluation.rating_study import draw_study, write_study

    benchmark = load_benchmark(args, needs_train=False)
    study = draw_study(
        benchmark, read_systems(args.outputs, benchmark), sentences=args.sentences, seed=args.seed
    )
    write_study(study, args.out, raters=args.raters)
    logger.info("wrote %d sheets of %d rows to %s", args.raters, len(study.items), args.out)
    logger.info("give each rater a sheet and instructions.txt; keep key.json from them")


def _read(args: argparse.Namespace) -> None:
    from ..evaluation.rating_results import summarise_ratings
    from ..evaluation.rating_study import read_study

    results = summarise_ratings(read_study(args.key), args.sheets)
    print(results.as_json_lines() if args.json else results.as_tables(layout=args.layout))
