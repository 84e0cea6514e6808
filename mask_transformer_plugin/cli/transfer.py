"""Rewrite each line in another style."""

import argparse
from functools import partial

from .line_filter import add_filter_options, filter_lines
from .options import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter_options(parser)
    parser.add_argument("--to", required=True, metavar="STYLE", help="the style to write in")
    parser.add_argument("--decoding", choices=["plain"], default="plain", help="plain: one search a sentence")
    parser.add_argument(
        "--beam", type=number(int, 1, 100), default=1, metavar="N", help="beam size (default: 1)"
    )


def run(args: argparse.Namespace) -> None:
    from ..api import StyleTransfer

    model = StyleTransfer.load(args.model, device=args.device)
    options = {"source_style": args.source_style, "decoding": args.decoding, "beam": args.beam}
    filter_lines(args, partial(model.transfer, to=args.to, **options))
