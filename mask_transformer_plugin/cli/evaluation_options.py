"""Options that `evaluate`, `baseline` and `ratings` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..evaluation.benchmark import Benchmark


def add_benchmark_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        metavar="CORPUS",
        help="a folder of {train,valid,test}.<style>.txt",
    )
    parser.add_argument("--split", choices=("test", "valid"), default="test", help="default: test")
    for flag, name in (("from", "sources"), ("to", "targets")):
        parser.add_argument(
            f"--{flag}",
            dest=name,
            action="append",
            default=[],
            metavar="STYLE",
            help=f"only the directions {flag} this style (repeatable)",
        )


def add_outputs_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "outputs",
        nargs="+",
        metavar="OUTPUTS",
        help="a folder of <split>.<source>.txt (<split>.<source>.to-<target>.txt with over two styles), or "
        "fairseq-generate's output (- for standard input); NAME=OUTPUTS names the system",
    )


def add_format_options(parser: argparse.ArgumentParser) -> None:
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print one JSON object for each system")
    formats.add_argument("--markdown", action="store_true", help="print Markdown tables")


def load_benchmark(args: argparse.Namespace) -> "Benchmark":
    from ..evaluation.benchmark import Benchmark

    return Benchmark.load(args.data, args.split, sources=args.sources, targets=args.targets)
