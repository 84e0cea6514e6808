"""Train a model on a corpus or a prepared folder. Run it again to resume."""

import argparse
import json
import os
import shlex
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..corpus.corpus import Corpus, corpus_of_pairs, read_corpus
from ..errors import InputError
from ..methods.registry import DEFAULT_METHOD, METHODS
from .options import (
    CORPUS_HELP,
    add_corpus_options,
    add_output_options,
    add_preparation_options,
    corpus_options,
    given_preparation_flags,
    given_reading_flags,
    number,
    preparation_settings,
    reading_options,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        nargs="*",
        metavar="CORPUS",
        help=f"{CORPUS_HELP}, or a prepared folder; optional with --pairs",
    )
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
    started = time.monotonic()  # importing and reading count towards --minutes
    from ..data.prepared import PREPARED_FORMAT, PreparedFolder
    from ..training.run import TrainingSettings, train_model

    method, given = METHODS[args.method], _method_flags(args)
    data: Corpus | PreparedFolder
    if not args.corpus:
        if "pairs" not in given:
            raise InputError("give a CORPUS, or --pairs with a --method that takes them")
        given |= _pairs_reading(args)
        data = corpus_of_pairs([Path(name).expanduser() for name in given["pairs"]], reading_options(args))
    elif len(args.corpus) == 1 and PREPARED_FORMAT.holds(folder := Path(args.corpus[0])):
        if flags := given_preparation_flags(args):
            raise InputError(
                f"{folder} is prepared already, so {flags[0]} has no effect; give it to `prepare`"
            )
        data = PreparedFolder(folder)
    else:
        data = read_corpus(args.corpus, corpus_options(args))
        if data.is_paired and "pairs" in method.flags:
            given |= _pairs_reading(args)
            given["pairs"] = list(dict.fromkeys([*args.corpus, *given.get("pairs", [])]))
    options = {"arch": method.architectures[0], **method.fairseq_options(given, args.preset)}
    train_model(
        data,
        args.out,
        preparation_settings(args),
        TrainingSettings(options, args.preset, args.seed, args.minutes, args.updates),
        overwrite=args.overwrite,
        keep_work=args.keep_work,
        started=started,
        command=_command_line(args, is_prepared=isinstance(data, PreparedFolder)),
    )


def _command_line(args: argparse.Namespace, *, is_prepared: bool) -> str:
    """For the model's card: the options that were given and decide the model, with no folder's name."""
    from ..training.model_card import without_folders

    add_arguments(parser := argparse.ArgumentParser(add_help=False))
    line = ["PREPARED"] if is_prepared else []
    for source in [] if is_prepared else args.corpus:
        style, equals, path = ("", "", source) if os.path.exists(source) else source.partition("=")
        line.append(style + equals + without_folders(path) if path else without_folders(source))
    line += ["--out", "MODEL"]
    for action in parser._actions:
        value = getattr(args, action.dest)
        if action.dest in ("corpus", "out", "overwrite", "keep_work") or value == action.default:
            continue
        if action.nargs == 0:
            line += [action.option_strings[0 if value else -1]] if action.const in (None, value) else []
            continue
        is_path = action.metavar in ("FILE", "MODEL", "NAME")
        for each in map(str, value if isinstance(value, list) else [value]):
            line += [action.option_strings[0], without_folders(each) if is_path else each]
    return shlex.join(["mask-transformer", "train", *line])


def _pairs_reading(args: argparse.Namespace) -> dict[str, str]:
    """The method reads the pairs itself, so it is told how."""
    flags = given_reading_flags(args)
    if wrong := [flag for flag in flags if flag in ("--text-column", "--style-column", "--style")]:
        raise InputError(f"{wrong[0]} does not apply to pairs, which have only a column for each style")
    return {"pairs_reading": json.dumps(asdict(reading_options(args)))} if flags else {}


def _method_flags(args: argparse.Namespace) -> dict[str, Any]:
    method = METHODS[args.method]
    flags = [flag for each in METHODS.values() for flag in each.flags]
    given = {flag: value for flag in flags if (value := getattr(args, flag)) is not None}
    if other := next((flag for flag in given if flag not in method.flags), None):
        raise InputError(f"--{other.replace('_', '-')} has no effect with --method {args.method}")
    return given
