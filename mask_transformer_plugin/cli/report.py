"""Write one HTML page that shows what a transfer changed and why, and on which it can be corrected."""

import argparse
import logging
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..corpus.corpus import style_index
from ..errors import InputError
from ..files.storage import write_text
from ..inference.explained import Explained, Overview
from ..inference.results import Result
from ..reporting.destination import checked_destination
from ..reporting.reading import read_page_input
from ..reporting.saved import check_target
from .filtering import add_input_options, input_of
from .options import add_device_option, add_model_option, number
from .transfer import add_transfer_options, transfer_options

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "FILE may be the output of transfer --json, which is shown as it is and needs no --model."
    add_input_options(parser)
    add = parser.add_argument
    add("--id-column", metavar="COLUMN", help="a table's ids, by name or number (default: one named like id)")
    add_model_option(parser, required=False)
    add("--out", type=Path, required=True, metavar="PAGE.html", help="the page to write")
    add("--overwrite", action="store_true", help="replace a file that is not an earlier report")
    add_device_option(parser)
    add_transfer_options(parser)
    add(
        "--nbest", type=number(int, 1, 100), default=4, metavar="N", help="outputs for each text (default: 4)"
    )


def run(args: argparse.Namespace) -> None:
    from ..reporting.page import render_page

    _destination(args)
    input = input_of(args)
    texts, ids, saved = read_page_input(input, args.id_column)
    if saved:
        explained, overview = _opened(saved, input.name, args)
    elif args.model is None:
        raise InputError(f"pass --model, since {input.name} is not the output of transfer --json")
    else:
        from ..inference.explanation import Explainer

        explainer = Explainer(args.model, device=args.device)
        explained = explainer.explain(texts, nbest=args.nbest, **transfer_options(args))
        overview = explainer.overview
    # A page gets passed on, so it holds no path.
    model_name = args.model and Path(os.path.abspath(args.model)).name
    page = render_page(explained, overview, to=args.to, model_name=model_name, ids=ids)
    write_text(_destination(args), page)  # checked again, since the work may have taken long
    logger.info("wrote %s", args.out)


def _opened(saved: list[Result], name: str, args: argparse.Namespace) -> tuple[list[Explained], Overview]:
    """Saved results as they are. A model only adds its styles, markers and training."""
    for option, value in transfer_options(args).items():
        if option not in ("to", "source_style") and value is not False:
            raise InputError(
                f"{name} is the output of transfer --json, so --{option.replace('_', '-')} has no effect; "
                "to transfer its sources again, pass --text-column source"
            )
    check_target(saved, args.to, name)
    styles = sorted({args.to, *filter(None, [args.source_style, *(each.source_style for each in saved)])})
    if args.model is not None:
        from ..inference.explanation import Explainer

        overview = Explainer(args.model, device=args.device).overview
        for style in styles:
            style_index(overview.styles, style)
    elif len(styles) < 2:
        raise InputError(f"{name} names no style but {args.to!r}; pass --from or --model")
    else:
        overview = Overview(styles, "", {}, [])
    logger.info("%s: saved results, shown as they are; the styles are %s", name, ", ".join(overview.styles))
    shown = (
        replace(
            each,
            alternatives=each.alternatives[: args.nbest - 1],
            source_style=args.source_style or each.source_style,
        )
        for each in saved
    )
    return [Explained(each, []) for each in shown], overview


def _destination(args: argparse.Namespace) -> Path:
    source = None
    with suppress(OSError):  # an input that cannot be read gets its own message later
        source = os.fstat(sys.stdin.fileno()) if args.file == "-" else Path(args.file).expanduser().stat()
    return checked_destination(args.out.expanduser(), source, overwrite=args.overwrite)
