"""Rewrite each line in another style."""

import argparse
from functools import partial

from ..errors import InputError
from .line_filter import add_filter_options, filter_lines
from .options import number

_API_OPTIONS = ("source_style", "decoding", "strength", "keep", "add", "ban", "marked", "nbest", "beam")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter_options(parser)
    add = parser.add_argument
    add("--to", required=True, metavar="STYLE", help="the style to write in")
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
    add("--nbest", type=number(int, 1, 100), metavar="N", help="with --json: list the next best too")
    add("--beam", type=number(int, 1, 100), metavar="N", help="plain decoding's beam size (default: 1)")


def run(args: argparse.Namespace) -> None:
    if (args.nbest or 1) > 1 and not args.json:
        raise InputError("--nbest needs --json, since plain output has one line for each line")
    from ..api import StyleTransfer

    model = StyleTransfer.load(args.model, device=args.device)
    given = {name: value for name in _API_OPTIONS if (value := getattr(args, name)) is not None}
    filter_lines(args, partial(model.transfer, to=args.to, **given), marked=args.marked)
