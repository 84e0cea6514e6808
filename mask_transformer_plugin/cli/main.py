"""Entry point: parsing, logging and exit statuses."""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from .._startup_hook import set_thread_defaults
from .._version import __version__
from ..errors import InputError
from ..interruption import Interrupted, handling_signals, stop_at_once
from .messages import messages_on_stderr

# Each is a module of this folder, with a docstring, `add_arguments(parser)` and `run(args)`.
COMMANDS: tuple[str, ...] = (
    "prepare",
    "train",
    "export",
    "transfer",
    "augment",
    "mask",
    "report",
    "evaluate",
    "baseline",
    "ratings",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mask-transformer", description="Rewrite text in another style, learnt from unpaired examples."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"{__package__}.{name}")
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    set_thread_defaults()
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # fairseq prints its own log when imported, unless the root logger already has a handler.
    logging.basicConfig(level=logging.INFO, handlers=[logging.NullHandler()])
    try:
        with messages_on_stderr(logging.INFO), handling_signals(stop_at_once):
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interrupt:
        print(str(interrupt) or "interrupted", file=sys.stderr)
        return 128 + (interrupt.signal_number if isinstance(interrupt, Interrupted) else signal.SIGINT)
    return 0
