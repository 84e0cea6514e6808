"""The one place that turns users' bytes into lines of text."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")


def stream_lines(stream: io.BufferedReader, name: str) -> Iterator[str]:
    """Yield lines without their endings. Only LF, CRLF and CR end a line; U+0085 and U+2028 do not."""
    start = stream.peek(4)
    encoding = next((codec for mark, codec in _BYTE_ORDER_MARKS if start.startswith(mark)), "utf-8")
    # Bad bytes are let through the decoder, so that the message can name their line.
    text = io.TextIOWrapper(stream, encoding=encoding, errors="surrogateescape")
    try:
        for number, line in enumerate(text, start=1):
            if bad := _UNDECODED.search(line):
                byte = ord(bad.group()) - 0xDC00
                raise InputError(f"{name}, line {number}: byte 0x{byte:02X} is not UTF-8; save it as UTF-8")
            if "\0" in line:
                raise InputError(f"{name}, line {number}: a NUL byte, so not UTF-8 text; save it as UTF-8")
            yield line.removesuffix("\n").removeprefix("\ufeff")  # joined files have marks inside too
    except UnicodeError as error:
        raise InputError(f"{name} is not valid {encoding.upper()}: {error}") from error
    finally:
        if not stream.closed:
            text.detach()  # the stream is the caller's to close


def open_binary(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_lines(path: Path) -> list[str]:
    with open_binary(path) as stream:
        return list(stream_lines(stream, str(path)))
