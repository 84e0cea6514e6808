"""Write one HTML page that shows what a transfer changed, and why."""

import argparse
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..reporting.destination import checked_destination
from ..storage import write_text
from ..text.marks import take_marks
from .inputs import add_input_options, read_texts
from .options import add_device_option, add_model_option, number
from .transfer import add_transfer_options, transfer_options

logger = logging.getLogger(__name__)

# What a browser still opens and filters with ease.
MAX_TEXTS = 5_000
MAX_CHARACTERS = 1_000_000

_TEXTS_PER_BATCH = 256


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
    texts = _texts(args)

    from tqdm import tqdm

    from ..explanation import Explainer
    from ..reporting.page import render_page

    explainer = Explainer(args.model, device=args.device)
    options = {**transfer_options(args), "nbest": args.nbest}
    explained = []
    with tqdm(total=len(texts), unit=" texts", delay=5, mininterval=2) as progress:
        for start in range(0, len(texts), _TEXTS_PER_BATCH):
            explained += explainer.explain(texts[start : start + _TEXTS_PER_BATCH], **options)
            progress.update(len(explained) - progress.n)
    model_name = Path(os.path.abspath(args.model)).name  # a page gets passed on, so it holds no path
    page = render_page(explained, explainer.overview, to=args.to, model_name=model_name)
    write_text(_destination(args), page)  # checked again, since the work may have taken long
    logger.info("wrote %s", args.out)


def _destination(args: argparse.Namespace) -> Path:
    source = None
    with suppress(OSError):  # an input that cannot be read gets its own message later
        source = os.fstat(sys.stdin.fileno()) if args.file == "-" else Path(args.file).expanduser().stat()
    return checked_destination(args.out.expanduser(), source, overwrite=args.overwrite)


def _texts(args: argparse.Namespace) -> list[str]:
    name = "standard input" if args.file == "-" else args.file
    texts: list[str] = []
    characters = 0
    for text in read_texts(args):
        texts.append(text)
        characters += len(text)
        place = f"{name}, text {len(texts):,}"
        if len(texts) > MAX_TEXTS or characters > MAX_CHARACTERS:
            raise InputError(
                f"{place}: a report holds at most {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters; "
                "pass a part of the input, or use transfer --json"
            )
        try:
            if args.marked:
                take_marks(text)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    if not any(text.strip() for text in texts):
        raise InputError(f"{name} has no text to report on")
    return texts
