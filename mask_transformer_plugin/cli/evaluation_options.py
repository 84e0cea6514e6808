"""Options that `evaluate`, `baseline` and `ratings` share."""

import argparse
import os
from typing import TYPE_CHECKING, Any

from .options import add_corpus_options, corpus_options, number

if TYPE_CHECKING:
    from ..evaluation.benchmark import Benchmark


class _CollectData(argparse.Action):
    """style=FILE pairs add up. Any other value replaces what came before, as for other options."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, *_: Any, **__: Any
    ) -> None:
        given = [*(namespace.data or ()), values]
        are_pairs = all("=" in each and not os.path.exists(each) for each in given)
        namespace.data = given if are_pairs else [values]


class _ChooseSplit(argparse.Action):
    """A split that is asked for must exist, whereas the default gives way to the valid split."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, *_: Any, **__: Any
    ) -> None:
        namespace.split = namespace.chosen_split = values


def add_benchmark_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        action=_CollectData,
        required=True,
        metavar="CORPUS",
        help="what `train` took: a table, a folder of {train,valid,test}.<style>.txt, a prepared folder, "
        "or style=FILE, with --data before each",
    )
    parser.add_argument(
        "--split",
        action=_ChooseSplit,
        choices=("test", "valid"),
        default="test",
        help="default: test, or where there is none, the rows that `train` held out",
    )
    parser.set_defaults(chosen_split=None)
    parser.add_argument(
        "--train-seed",
        type=number(int, 0, 2**31),
        metavar="N",
        help="the --seed with which `train` or `prepare` held those rows out (default: 1)",
    )
    add_corpus_options(parser)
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
        "fairseq-generate's output (- for standard input), a model folder or yelp, "
        "or ref0 for people's references; NAME=OUTPUTS names the system",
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
    from ..evaluation.splits import CorpusSpec

    spec = CorpusSpec(args.data, corpus_options(args), args.train_seed)
    return Benchmark.load(
        spec, args.chosen_split, sources=args.sources, targets=args.targets, needs_train=needs_train
    )
