"""Rewrite each line, or a table's text column, in another style."""

import argparse
import atexit
import gc
from functools import partial
from typing import Any

from ..errors import InputError
from ..search.options import AUTO, ENGINES
from .filtering import add_filter_options, run_filter
from .options import add_source_style_option, number

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_DETAILS = (("quality", float), ("status", str))  # a table gets these columns after the rewrite's
_API_OPTIONS = (
    "to",
    "source_style",
    "decoding",
    "strength",
    "keep",
    "add",
    "ban",
    "marked",
    "beam",
    "min_quality",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter_options(parser)
    add_transfer_options(parser)
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        default=AUTO,
        help="int8 runs an editor faster, and ctranslate2 a Mask Transformer's --decoding plain "
        "(default: auto, which is int8 where that works, and otherwise torch)",
    )
    parser.add_argument(
        "--nbest", type=number(int, 1, 100), metavar="N", help="with --json: list the next best too"
    )


def add_transfer_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--to", required=True, metavar="STYLE", help="the style to write in")
    add_source_style_option(parser)
    add("--decoding", choices=["guided", "plain"], help="rank candidates (default), or search once")
    add(
        "--strength",
        type=number(float, 0, 1),
        metavar="0..1",
        help="higher changes the style more surely, and keeps less (default: 0.5)",
    )
    for name, description in {
        "--keep": "a word, phrase or /pattern/ that must survive",
        "--add": "a word, phrase or /pattern/ that is always masked",
        "--ban": "a word or phrase that is no marker and is never written",
    }.items():
        add(name, action="append", metavar="WORD", help=f"{description}; may be repeated")
    add("--marked", action="store_true", help="mask a line with [[double brackets]] there alone")
    add(
        "--beam",
        type=number(int, 1, 100),
        metavar="N",
        help="the search's width; higher is slower (default: 1 for plain, up to 5 for guided)",
    )
    add(
        "--min-quality",
        type=number(float, 0, 1),
        metavar="0..1",
        help="leave a text as it is unless a reader would accept its rewrite with this chance (default: 0)",
    )


def transfer_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `StyleTransfer.transfer` that the user gave."""
    return {name: value for name in _API_OPTIONS if (value := getattr(args, name)) is not None}


def run(args: argparse.Namespace) -> None:
    if (args.nbest or 1) > 1 and not args.json:
        raise InputError("--nbest needs --json, since plain output has one line for each line")
    # Looking for cycles among torch's objects would take a second, half at import and half at exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from ..inference.api import StyleTransfer
    from ..search.constraints import UnmatchedEntries

    model = StyleTransfer.load(args.model, device=args.device, engine=args.engine)
    process = partial(model.transfer, nbest=args.nbest or 1, **transfer_options(args))
    has_lists = args.keep or args.add or args.ban
    unmatched = UnmatchedEntries(model._analyser, transfer_options(args)) if has_lists else None
    identity = args.out and [model._identity, args.engine, args.nbest, transfer_options(args)]
    run_filter(args, process, args.to, unmatched.see if unmatched else None, _DETAILS, identity)
    if unmatched:
        unmatched.warn()
