"""Write one HTML page that shows what a transfer changed, and why."""

import argparse
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from ..files.storage import write_text
from ..reporting.checks import checked_destination, texts_for_page
from .filtering import add_input_options, input_of
from .options import add_device_option, add_model_option, number
from .transfer import add_transfer_options, transfer_options

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    add = parser.add_argument
    add_model_option(parser)
    add("--out", type=Path, required=True, metavar="PAGE.html", help="the page to write")
    add("--overwrite", action="store_true", help="replace a file that is not an earlier report")
    add_device_option(parser)
    add_transfer_options(parser)
    add(
        "--nbest", type=number(int, 1, 100), default=4, metavar="N", help="outputs for each text (default: 4)"
    )


def run(args: argparse.Namespace) -> None:
    _destination(args)
    texts = texts_for_page(input_of(args))

    from ..inference.explanation import Explainer
    from ..reporting.page import render_page

    explainer = Explainer(args.model, device=args.device)
    explained = explainer.explain(texts, nbest=args.nbest, **transfer_options(args))
    model_name = Path(os.path.abspath(args.model)).name  # a page gets passed on, so it holds no path
    page = render_page(explained, explainer.overview, to=args.to, model_name=model_name)
    write_text(_destination(args), page)  # checked again, since the work may have taken long
    logger.info("wrote %s", args.out)


def _destination(args: argparse.Namespace) -> Path:
    source = None
    with suppress(OSError):  # an input that cannot be read gets its own message later
        source = os.fstat(sys.stdin.fileno()) if args.file == "-" else Path(args.file).expanduser().stat()
    return checked_destination(args.out.expanduser(), source, overwrite=args.overwrite)
