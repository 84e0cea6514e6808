"""Passing the code blocks of a file through unchanged, though its lines are transferred one by one."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..text.markup.code_lines import CodeLines
from .results import Result
from .workers import Process

logger = logging.getLogger(__name__)


@contextmanager
def outside_code(process: Process, name: str) -> Iterator[Process]:
    """Yield `process` for the batches of the file `name`, in order. Code is answered as an empty line is."""
    code = CodeLines()

    def process_prose(lines: list[str]) -> list[Result]:
        flags = list(map(code.is_code, lines))
        results = process(["" if is_code else line for line, is_code in zip(lines, flags, strict=True)])
        return [
            replace(result, source=line, masked=line, text=line) if is_code else result
            for line, is_code, result in zip(lines, flags, results, strict=True)
        ]

    yield process_prose
    if code.opened_at:
        message = (
            "%s, line %d opens a code block or a tag that is never closed, so the rest was left as it is"
        )
        logger.warning(message, name, code.opened_at)
