"""The one place that turns users' bytes into lines: from a file or a pipe, gzipped or not."""

import gzip
import io
import select
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from ..errors import InputError
from . import limits
from .encoding import BYTE_ORDER_MARK, TextEncoding

_BLOCK = 1 << 16
_GZIP, _ZIP, _OLD_OFFICE = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class InputFile:
    """One pass over a stream. Only LF, CRLF and CR end a line; U+0085 and U+2028 do not.

    Unless it is `streamed`, its reader holds it in memory, and its size is limited.
    """

    def __init__(
        self, stream: io.BufferedReader, name: str, encoding: str | None = None, *, streamed: bool = False
    ) -> None:
        self.name = name
        self.before_waiting: Callable[[], None] = lambda: None  # called when a pipe has run dry
        self._stream, self.streamed, self._piped = stream, streamed, stream.isatty() or not stream.seekable()
        self.gzipped = stream.peek(2).startswith(_GZIP)
        if not streamed and not self._piped:  # a quick pass over the bytes, before any is kept
            position = stream.tell()
            for _ in self._read():
                pass
            stream.seek(position)
        chunks, start = self._read(), b""
        while len(start) < 4 and not start.endswith(b"\n") and (chunk := next(chunks, b"")):
            start += chunk
        if start.startswith(_OLD_OFFICE):
            raise InputError(f"{name} is an old or password-protected Office file; save it as xlsx or CSV")
        self.is_workbook = start.startswith(_ZIP)
        self.chunks: Iterator[bytes] = chain([start] if start else [], chunks)
        self._encoding = TextEncoding(name, start, encoding)

    @property
    def encoding(self) -> str:
        """That of the lines read so far."""
        return self._encoding.encoding

    def is_idle(self, seconds: float = 0) -> bool:
        """Whether this is a pipe in which nothing arrives within that time."""
        try:
            return self._piped and not select.select([self._stream], [], [], seconds)[0]
        except (OSError, ValueError):  # not every system can watch a pipe
            return True

    def blocks(self) -> Iterator[list[str]]:
        """The lines as they arrive, with their endings and any byte-order mark."""
        if self.is_workbook:
            raise InputError(f"{self.name} is a workbook or a zip archive, not text")
        rest, number = "", 1
        for chunk in chain(self.chunks, [b""]):
            try:
                text = rest + self._encoding.decode(chunk, not chunk)
            except UnicodeError as error:
                raise InputError(f"{self.name} is not valid {self.encoding.upper()}: {error}") from error
            lines = io.StringIO(text, newline="").readlines()
            if len(text) > limits.LONGEST_LINE:
                self._check_lengths(lines, number)
            # A last CR waits too, since LF may follow.
            rest = lines.pop() if chunk and lines and not text.endswith("\n") else ""
            if lines:
                yield self._encoding.checked(lines, number)
                number += len(lines)

    def lines(self) -> Iterator[str]:
        """The lines' text alone."""
        return map(text_of, chain.from_iterable(self.blocks()))

    def _check_lengths(self, lines: list[str], first: int) -> None:
        for number, line in enumerate(lines, first):
            if len(text_of(line)) > limits.LONGEST_LINE:
                raise InputError(
                    f"{self.name}, line {number} is over the limit of {limits.LONGEST_LINE:,} characters"
                )

    def _read(self) -> Iterator[bytes]:
        reader = gzip.GzipFile(fileobj=self._stream) if self.gzipped else self._stream
        size = lines = 0
        while True:
            try:
                chunk = reader.read1(_BLOCK)
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(f"{self.name} is a damaged or cut-off gzip file: {error}") from error
            if not chunk:
                return
            if not self.streamed:
                size, lines = size + len(chunk), lines + (chunk.count(b"\n") or chunk.count(b"\r"))
                if size > limits.LARGEST_FILE or lines > limits.MOST_LINES:
                    raise InputError(
                        f"{self.name} is over the limit of {limits.LARGEST_FILE >> 20:,} MiB unpacked or "
                        f"{limits.MOST_LINES:,} lines; use a part of it"
                    )
            yield chunk
            if self.is_idle():
                self.before_waiting()


def text_of(line: str) -> str:
    return line.rstrip("\r\n").removeprefix(BYTE_ORDER_MARK)  # joined files have it inside too


def open_binary(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


@contextmanager
def open_file(path: Path, encoding: str | None = None) -> Iterator[InputFile]:
    with open_binary(path) as stream:
        yield InputFile(stream, str(path), encoding)


def stream_lines(stream: io.BufferedReader, name: str) -> Iterator[str]:
    return InputFile(stream, name, "utf-8", streamed=True).lines()


def read_lines(path: Path) -> list[str]:
    """For the files that are always UTF-8 unless they have a byte-order mark, such as outputs."""
    with open_file(path, "utf-8") as file:
        return list(file.lines())
