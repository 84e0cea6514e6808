"""Train a model on a corpus or a prepared folder. Run it again to resume."""

import argparse
from pathlib import Path

from ..corpus.corpus import read_corpus
from ..errors import InputError
from ..methods.registry import DEFAULT_METHOD, METHODS
from .options import (
    CORPUS_HELP,
    add_corpus_options,
    add_output_options,
    add_preparation_options,
    corpus_options,
    given_preparation_flags,
    number,
    preparation_settings,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=f"{CORPUS_HELP}, or a prepared folder")
    add_output_options(parser, "MODEL", "model folder")
    summaries = "; ".join(f"{name}: {method.summary}" for name, method in METHODS.items())
    parser.add_argument(
        "--method", choices=METHODS, default=DEFAULT_METHOD, help=f"{summaries} (default: {DEFAULT_METHOD})"
    )
    for name, method in METHODS.items():
        group = parser.add_argument_group(f"--method {name}")
        for flag, keywords in method.flags.items():
            group.add_argument("--" + flag.replace("_", "-"), **keywords)
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--minutes", type=number(float, 0.01), metavar="N", help="fit the run into this time")
    length.add_argument("--updates", type=number(int, 1), metavar="N", help="train for this many updates")
    parser.add_argument(
        "--keep-work", action="store_true", help="keep MODEL.work, with checkpoints and the log"
    )
    add_corpus_options(parser)
    add_preparation_options(parser)


def run(args: argparse.Namespace) -> None:
    from ..data.prepared import PREPARED_FORMAT, PreparedFolder
    from ..training.run import TrainingSettings, train_model

    folder = Path(args.corpus[0])
    is_prepared = len(args.corpus) == 1 and PREPARED_FORMAT.holds(folder)
    if is_prepared and (flags := given_preparation_flags(args)):
        raise InputError(f"{folder} is prepared already, so {flags[0]} has no effect; give it to `prepare`")
    train_model(
        PreparedFolder(folder) if is_prepared else read_corpus(args.corpus, corpus_options(args)),
        args.out,
        preparation_settings(args),
        TrainingSettings(_model_options(args), args.preset, args.seed, args.minutes, args.updates),
        overwrite=args.overwrite,
        keep_work=args.keep_work,
    )


def _model_options(args: argparse.Namespace) -> dict[str, str]:
    """fairseq-train's options for the method."""
    method = METHODS[args.method]
    flags = [flag for each in METHODS.values() for flag in each.flags]
    given = {flag: value for flag in flags if (value := getattr(args, flag)) is not None}
    if other := next((flag for flag in given if flag not in method.flags), None):
        raise InputError(f"--{other.replace('_', '-')} has no effect with --method {args.method}")
    return {"arch": method.architectures[0]} | method.fairseq_options(given, args.preset)
