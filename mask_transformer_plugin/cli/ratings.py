"""Write blind sheets for people or a model to rate outputs on, and read the filled sheets."""

import argparse
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import InputError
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
    write.add_argument(
        "--kind",
        choices=("scales", "acceptance"),
        default="scales",
        help="the paper's scales from 1 to 5, or three yes-or-no questions (default: scales)",
    )
    write.add_argument(
        "--reader",
        choices=("people", "model"),
        help="who will read an acceptance study: people get CSV sheets, and a model gets plain text",
    )
    write.add_argument(
        "--keep-case",
        action="store_true",
        help="do not lower-case an acceptance study's text, where case carries the style",
    )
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

    read = steps.add_parser("read", help="print the results and the raters' agreement", allow_abbrev=False)
    read.set_defaults(step=_read)
    read.add_argument(
        "sheets", type=Path, nargs="+", metavar="SHEET", help="each rater's filled sheet or file of answers"
    )
    read.add_argument("--key", type=Path, required=True, help="the study's key.json, or its folder")
    read.add_argument(
        "--against",
        metavar="SYSTEM",
        help="in an acceptance study, the system that the others are tested against (default: the first)",
    )
    read.add_argument(
        "--marks",
        type=Path,
        metavar="FILE",
        help="in an acceptance study, also write each output's marks, as .csv or .jsonl",
    )
    add_format_options(read)


def run(args: argparse.Namespace) -> None:
    args.step(args)


def _write(args: argparse.Namespace) -> None:
    from ..evaluation.outputs import read_systems
    from ..evaluation.ratings.acceptance_sheets import write_acceptance_study
    from ..evaluation.ratings.acceptance_study import blind_study, sample_transfers
    from ..evaluation.ratings.scales_study import draw_scales_study, write_scales_study
    from ..evaluation.ratings.study import KEY, SHEETS, check_new

    if args.kind == "acceptance" and not args.reader:
        raise InputError(
            "--kind acceptance needs --reader people or --reader model: its results say who read"
        )
    if args.kind == "scales" and (args.reader == "model" or args.keep_case):
        raise InputError(f"{'--keep-case' if args.keep_case else '--reader model'} needs --kind acceptance")
    check_new(args.out)  # before any model is run
    benchmark = load_benchmark(args, needs_train=False)
    systems = read_systems(args.outputs, benchmark)
    if args.kind == "scales":
        scales = draw_scales_study(benchmark, systems, sentences=args.sentences, seed=args.seed)
        write_scales_study(scales, args.out, raters=args.raters)
        logger.info("wrote %d sheets of %d rows to %s", args.raters, len(scales.items), args.out)
        logger.info("give each rater a sheet and instructions.txt; keep key.json from them")
        return
    transfers = sample_transfers(benchmark, systems, sentences=args.sentences, seed=args.seed)
    study = blind_study(
        transfers, reader=args.reader, split=benchmark.split, seed=args.seed, keep_case=args.keep_case
    )
    write_acceptance_study(study, args.out, readers=args.raters)
    logger.info(
        "wrote %d rewrites of %d sources to %s", len(study.rewrite_ids), len(transfers), args.out / SHEETS
    )
    logger.info("give each reader a sheet and instructions.txt from there; keep %s from them", args.out / KEY)


def _read(args: argparse.Namespace) -> None:
    from ..evaluation.ratings.acceptance_results import AcceptanceResults, summarise_answers
    from ..evaluation.ratings.acceptance_study import AcceptanceStudy
    from ..evaluation.ratings.answers import read_all_answers
    from ..evaluation.ratings.rated_outputs import rated_outputs, write_rated_outputs
    from ..evaluation.ratings.scales_results import RatingResults, summarise_ratings
    from ..evaluation.ratings.scales_study import ScalesStudy
    from ..evaluation.ratings.study import ACCEPTANCE_VERSION, SCALES_VERSION, read_key

    parsers: dict[int, Callable[[dict[str, Any]], ScalesStudy | AcceptanceStudy]] = {
        SCALES_VERSION: ScalesStudy.from_key,
        ACCEPTANCE_VERSION: AcceptanceStudy.from_key,
    }
    study = read_key(args.key, parsers)
    results: RatingResults | AcceptanceResults
    if isinstance(study, AcceptanceStudy):
        answers = read_all_answers(study, args.sheets)
        results = summarise_answers(study, answers, against=args.against)
        if args.marks:
            write_rated_outputs(args.marks, list(rated_outputs(study, answers)))
    elif args.against or args.marks:
        flag = "--against" if args.against else "--marks"
        raise InputError(f"{flag} is for acceptance studies, and {args.key} has scales from 1 to 5")
    else:
        results = summarise_ratings(study, args.sheets)
    print(results.as_json_lines() if args.json else results.as_tables(layout=args.layout))
