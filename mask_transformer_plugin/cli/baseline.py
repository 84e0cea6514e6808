"""Write the outputs of a baseline that needs no training."""

import argparse
import logging

from .evaluation_options import add_benchmark_options, load_benchmark
from .options import add_output_options, number

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        choices=("copy", "retrieve-only", "template"),
        help="the input; the nearest sentence of the target style; the input with that sentence's markers",
    )
    add_benchmark_options(parser)
    add_output_options(parser, "OUTPUTS", "outputs folder")
    parser.add_argument(
        "--threshold",
        type=number(float, 1),
        metavar="RATIO",
        help="how many times commoner in its style a marker is (default: 15, or from a small corpus)",
    )


def run(args: argparse.Namespace) -> None:
    from ..evaluation.baselines import run_baseline
    from ..evaluation.outputs import check_writable, write_outputs

    benchmark = load_benchmark(args, needs_train=args.name != "copy")
    check_writable(args.out, benchmark, overwrite=args.overwrite)
    outputs = run_baseline(args.name, benchmark, args.threshold)
    write_outputs(args.out, benchmark, outputs)
    logger.info("wrote %d outputs to %s", sum(map(len, outputs.values())), args.out)
