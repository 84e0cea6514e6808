"""Mask the words that carry each line's style."""

import argparse
from functools import partial

from .filtering import add_filter_options, run_filter
from .options import add_source_style_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter_options(parser)
    add_source_style_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..inference.api import StyleTransfer

    model = StyleTransfer.load(args.model, device=args.device)
    run_filter(args, partial(model.mask, source_style=args.source_style), "masked")
