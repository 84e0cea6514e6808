"""The texts that a command works on: FILE or standard input, as lines or as a table's column."""

import argparse
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from ..text.source import Source, open_binary
from ..text.table import ReadingOptions, Table, is_table
from .options import add_reading_options


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="one text a line, or a table (default: stdin)"
    )
    add_reading_options(parser.add_argument_group("reading the input"))


def input_options(args: argparse.Namespace) -> ReadingOptions:
    return ReadingOptions(text_column=args.text_column, sheet=args.sheet, encoding=args.encoding)


@contextmanager
def open_input(args: argparse.Namespace) -> Iterator[tuple[io.BufferedReader, str]]:
    """The stream and its name."""
    if args.file == "-":
        yield cast(io.BufferedReader, sys.stdin.buffer), "standard input"
    else:
        with open_binary(Path(args.file).expanduser()) as stream:
            yield stream, args.file


def read_texts(args: argparse.Namespace) -> Iterator[str]:
    """Every line, or the text of every row that is not blank."""
    with open_input(args) as (stream, name):
        source, options = Source(stream, name, args.encoding, streamed=True), input_options(args)
        if is_table(source, options):
            table = Table(source, options)
            yield from map(table.text_in, filter(table.is_text, table.rows))
        else:
            yield from source.lines()
