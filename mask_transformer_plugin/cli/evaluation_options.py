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
        help="a folder of <split>.<source>.txt (<split>.<source>.to-<target>.txt with over two styles), "
        "fairseq-generate's output (- for standard input), or ref0 for people's references; "
        "NAME=OUTPUTS names the system",
    )


class _ChooseLayout(argparse.Action):
    """A flag that sets `layout` to its own name."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, *_: object, **__: object
    ) -> None:
        namespace.layout = self.dest


def add_format_options(parser: argparse.ArgumentParser) -> None:
    """They give `args.json`, and otherwise `args.layout`."""
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print one JSON object for each system")
    for flag, meaning in (
        ("--markdown", "print Markdown tables"),
        ("--csv", "print all the figures as one CSV table"),
        ("--latex", "print LaTeX tables, for the booktabs package"),
    ):
        formats.add_argument(flag, action=_ChooseLayout, nargs=0, default=False, help=meaning)
    parser.set_defaults(layout="text")


def load_benchmark(args: argparse.Namespace, *, needs_train: bool = True) -> "Benchmark":
    from ..evaluation.benchmark import Benchmark

    return Benchmark.load(
        args.data, args.split, sources=args.sources, targets=args.targets, needs_train=needs_train
    )
