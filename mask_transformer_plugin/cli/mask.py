"""Mask the words that carry each line's style."""

import argparse
from functools import partial

from .line_filter import add_filter_options, filter_lines
from .options import add_source_style_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter_options(parser)
    add_source_style_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..api import StyleTransfer

    model = StyleTransfer.load(args.model, device=args.device)
    filter_lines(args, partial(model.mask, source_style=args.source_style), "masked")
