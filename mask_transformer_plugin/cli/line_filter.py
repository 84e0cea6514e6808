"""What `transfer` and `mask` share: one line out for each line in."""

import argparse
import io
import json
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ..errors import InputError
from ..text.lines import stream_lines
from ..text.marks import take_marks
from ..text.source import open_binary

if TYPE_CHECKING:
    from ..api import Result

logger = logging.getLogger(__name__)

_LINES_PER_BATCH = 1024
# Other programs may take these for line endings, and JSON lets them stand unescaped.
_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="one text a line (default: stdin)"
    )
    parser.add_argument("--model", required=True, help="a model folder")
    parser.add_argument("--json", action="store_true", help="write an object for each line, with its edits")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a CUDA GPU if there is one)")


def filter_lines(
    args: argparse.Namespace, process: Callable[[list[str]], list["Result"]], *, marked: bool = False
) -> None:
    from tqdm import tqdm

    process([])  # bad options are refused before waiting for input
    from_stdin, path = args.file == "-", Path(args.file)
    with (
        nullcontext(cast(io.BufferedReader, sys.stdin.buffer)) if from_stdin else open_binary(path) as stream
    ):
        name = "standard input" if from_stdin else args.file
        total = None
        if stream.seekable():  # a first pass gives the time left, and finds bad bytes before any output
            position = stream.tell()
            total = sum(1 for _ in _lines(stream, name, marked))
            stream.seek(position)
        typed = stream.isatty()
        lines, number = _lines(stream, name, marked), 0
        with tqdm(total=total, unit=" lines", delay=5, mininterval=2, disable=typed) as progress:
            while batch := list(islice(lines, 1 if typed else _LINES_PER_BATCH)):
                for result in process(batch):
                    number += 1
                    print(_as_json(result) if args.json else result.text)
                    if result.flagged and not args.json:
                        logger.warning(
                            "%s, line %d: not transferred (confidence %.2f)", name, number, result.confidence
                        )
                sys.stdout.flush()
                progress.update(len(batch))


def _lines(stream: io.BufferedReader, name: str, marked: bool) -> Iterator[str]:
    for number, line in enumerate(stream_lines(stream, name), start=1):
        try:
            if marked:
                take_marks(line)
        except InputError as error:
            raise InputError(f"{name}, line {number}: {error}") from error
        yield line


def _as_json(result: "Result") -> str:
    return json.dumps(asdict(result), ensure_ascii=False).translate(_ESCAPES)
