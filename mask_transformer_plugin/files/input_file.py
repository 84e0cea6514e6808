"""The one place that turns users' bytes into lines: from a file or a pipe, packed or not."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import os
import re
import select
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any

import charset_normalizer

from ..errors import InputError
from . import limits

logger = logging.getLogger(__name__)

BYTE_ORDER_MARK = "\ufeff"
PACKED_ENDING = r"\.(?:gz|bz2|xz|zip)"
UNDECODED = re.compile("[\udc80-\udcff]")
_BLOCK = 1 << 16
_WINDOWS = "cp1252"  # of Excel's plain "CSV" in western Europe and the Americas
_LEAST_SAMPLE = 80  # characters; alone, a short line such as `1,£5` looks like noise
_ZIP, _OLD_OFFICE, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip, rb"BZh\d(1AY&SY|\x17rE8P)": bz2, b"\xfd7zXZ": lzma}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
# These forms leave the mark in the text, so that it can be written back.
_PLAIN_FORMS = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


class InputFile:
    """One pass over a stream. Only LF, CRLF and CR end a line; U+0085 and U+2028 do not.

    Unless it is `streamed`, its reader holds it in memory, and its size is limited.
    """

    def __init__(
        self, stream: io.BufferedReader, name: str, encoding: str | None = None, *, streamed: bool = False
    ) -> None:
        self.name, self.ending, self.streamed = name, ending_of(name), streamed
        self.before_waiting: Callable[[], None] = lambda: None  # called when a pipe has run dry
        self.errors = "surrogateescape"  # bad bytes are let through, so that a message can name their line
        self._stream: IO[bytes] = stream
        self._piped, start = is_pipe(stream), stream.peek(16)
        self._unpack = next((kind.open for sign, kind in _PACKINGS.items() if re.match(sign, start)), None)
        if start.startswith(_ZIP):
            self._chunks = self._read()
            self._stream, self._piped = self.whole(), False
            self._open_archive()
        if not streamed and not self._piped:  # a quick pass over the bytes, before any is kept
            position = self._stream.tell()
            sum(1 for _ in self._read())
            self._stream.seek(position)
        chunks, start = self._read(), b""
        while len(start) < len(_PARQUET) and not start.endswith(b"\n") and (chunk := next(chunks, b"")):
            start += chunk
        if start.startswith(_OLD_OFFICE):
            raise InputError(f"{name} is an old or password-protected Office file; save it as xlsx or CSV")
        self.is_workbook, self.is_parquet = start.startswith(_ZIP), start.startswith(_PARQUET)
        self._chunks = chain([start] if start else [], chunks)
        marked = next((codec for codec in _MARKED if start.startswith(BYTE_ORDER_MARK.encode(codec))), None)
        self.encoding, self._is_assumed = marked or _codec(encoding or "utf-8"), not (marked or encoding)
        self._first_word = ""  # beyond ASCII, in a file whose encoding is assumed
        # The format is told by this.
        self.start = start.decode(self.encoding, "ignore").removeprefix(BYTE_ORDER_MARK)

    def is_idle(self, seconds: float = 0) -> bool:
        """Whether this is a pipe in which nothing arrives within that time."""
        try:
            return self._piped and not select.select([self._stream], [], [], seconds)[0]
        except (OSError, ValueError):  # not every system can watch a pipe
            return True

    def whole(self) -> IO[bytes]:
        """The unpacked bytes, for a format that is not read from start to end."""
        if not self._piped and not self._unpack:
            self._stream.seek(0)
            return self._stream
        self.streamed, content = False, io.BytesIO()
        content.writelines(self._chunks)
        content.seek(0)
        return content

    def blocks(self, *, cut_lines: bool = False) -> Iterator[list[str]]:
        """The lines as they arrive, with their endings and any byte-order mark.

        With `cut_lines`, a line may come in parts, and so have any length.
        """
        if self.is_workbook or self.is_parquet:
            raise InputError(f"{self.name} is a workbook or a Parquet file, not text")
        decode = codecs.getincrementaldecoder(self.encoding)(self.errors).decode
        rest, number = "", 1
        for chunk in chain(self._chunks, [b""]):
            try:
                text = rest + decode(chunk, not chunk)
            except UnicodeError as error:
                raise InputError(f"{self.name} is not valid {self.encoding.upper()}: {error}") from error
            lines = io.StringIO(text, newline="").readlines()
            # A last CR waits too, since LF may follow.
            rest = lines.pop() if chunk and lines and not text.endswith("\n") and not cut_lines else ""
            if self._is_assumed and not text.isascii():
                lines = self._in_assumed_encoding(lines)
            checked = lines + [rest] * (len(rest) > limits.LONGEST_LINE)
            text = "".join(checked)
            if (len(text) > limits.LONGEST_LINE and not cut_lines) or "\0" in text or UNDECODED.search(text):
                for at, line in enumerate(checked, number):
                    self._check(line, f"{self.name}, line {at}")
            if lines:
                yield lines
                number += len(lines) - (not lines[-1].endswith(("\n", "\r")))

    def lines(self) -> Iterator[str]:
        """The lines' text alone."""
        return map(text_of, chain.from_iterable(self.blocks()))

    def warn(self) -> None:
        if self._is_assumed and self.encoding == _WINDOWS:
            message = "%s is not UTF-8, and was read as Windows-1252, as in %r; if wrong, pass --encoding"
            logger.warning(message, self.name, _as_windows(self._first_word))

    def _in_assumed_encoding(self, lines: list[str]) -> list[str]:
        """UTF-8 or Windows-1252, as the first lines beyond ASCII have it. A line in the other is refused."""
        if not self._first_word and (odd := "".join(line for line in lines if not line.isascii())):
            self._first_word = next(word for word in odd.split(" ") if not word.isascii())[:40]
            # The library would pass UTF-8 that has a damaged byte.
            if 2 * len(UNDECODED.findall(odd)) > len(odd) - len(odd.encode("ascii", "ignore")):
                padded = odd + f" {self.start:{_LEAST_SAMPLE}}"[: max(0, _LEAST_SAMPLE - len(odd))]
                sample = padded.encode("utf-8", self.errors)
                if charset_normalizer.from_bytes(sample, cp_isolation=[_WINDOWS]):
                    self.encoding = _WINDOWS
        return list(map(_as_windows, lines)) if self.encoding == _WINDOWS else lines

    def _check(self, line: str, place: str) -> None:
        if "\0" not in line and len(text_of(line)) > limits.LONGEST_LINE:
            raise InputError(f"{place} is over the limit of {limits.LONGEST_LINE:,} characters")
        if bad := re.search("\0", line) or UNDECODED.search(line):
            likely = "utf-16-le" if bad[0] == "\0" else "cp1252, cp1251 or shift-jis"
            raise InputError(
                f"{place}: byte 0x{ord(bad[0]) & 0xFF:02X} is not {self.encoding.upper()} text; save all of "
                "it as UTF-8" + f", or name its encoding, such as --encoding {likely}" * self._is_assumed
            )

    def _open_archive(self) -> None:
        with self._unpacking():
            archive = zipfile.ZipFile(self._stream)
        files = [
            each for each in archive.infolist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", each.filename)
        ]
        # zipfile does not bound what the other methods unpack in one step.
        is_usual = {each.compress_type for each in archive.infolist()} <= {0, zipfile.ZIP_DEFLATED}
        if "mimetype" in archive.namelist():
            raise InputError(f"{self.name} is an OpenDocument file; save it as xlsx or CSV")
        if is_usual and "[Content_Types].xml" in archive.namelist():
            self._stream.seek(0)
        elif is_usual and len(files) == 1:
            self.ending, self._unpack = ending_of(files[0].filename), lambda _: archive.open(files[0])
        else:
            cause = f"holds {len(files)} files" if is_usual else "is packed by an unusual method"
            raise InputError(f"the zip archive {self.name} {cause}; unpack it, and give what it holds")

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise InputError(f"{self.name} is damaged, cut off or encrypted: {error}") from error

    def _read(self) -> Iterator[bytes]:
        with self._unpacking():
            reader: Any = self._unpack(self._stream) if self._unpack else self._stream
        size = lines = 0
        while True:
            with self._unpacking():
                if not (chunk := reader.read1(_BLOCK)):
                    return
            size, lines = size + len(chunk), lines + (chunk.count(b"\n") or chunk.count(b"\r"))
            if not self.streamed:
                check_size(self.name, size, lines)
            yield chunk
            if self.is_idle():
                self.before_waiting()


def check_size(name: str, size: int, lines: int) -> None:
    if size > limits.LARGEST_FILE or lines > limits.MOST_LINES:
        raise InputError(
            f"{name} is over the limit of {limits.LARGEST_FILE >> 20:,} MiB unpacked or "
            f"{limits.MOST_LINES:,} lines; use a part of it"
        )


def is_pipe(stream: IO[bytes]) -> bool:
    try:
        return not stat.S_ISREG(os.fstat(stream.fileno()).st_mode)  # on Windows a pipe claims to be seekable
    except OSError:
        return not stream.seekable()


def ending_of(name: str) -> str:
    return PurePath(re.sub(f"{PACKED_ENDING}$", "", name.lower())).suffix


def text_of(line: str) -> str:
    return line.rstrip("\r\n").removeprefix(BYTE_ORDER_MARK)  # joined files have it inside too


def _as_windows(text: str) -> str:
    """Of text that was decoded as UTF-8. If that went well, its bytes are left undecoded."""
    codec = _WINDOWS if UNDECODED.search(text) else "ascii"
    return text.encode("utf-8", "surrogateescape").decode(codec, "surrogateescape")


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)  # unlike a lookup, this refuses codecs that are not for text
    except (LookupError, UnicodeError) as error:
        raise InputError(f"unknown encoding {encoding!r}; some are utf-8, cp1251 and shift-jis") from error
    name = codecs.lookup(encoding).name
    return _PLAIN_FORMS.get(name, name)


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
