"""Lines of the files that are always UTF-8 unless they have a byte-order mark, such as outputs."""

import io
from collections.abc import Iterator
from pathlib import Path

from .source import Source, open_source


def stream_lines(stream: io.BufferedReader, name: str) -> Iterator[str]:
    return Source(stream, name, "utf-8", streamed=True).lines()


def read_lines(path: Path) -> list[str]:
    with open_source(path, "utf-8") as source:
        return list(source.lines())
