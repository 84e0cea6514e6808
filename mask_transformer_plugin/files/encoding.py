"""The rule for a file's encoding: its byte-order mark; else the one named; else UTF-8 or Windows-1252."""

import codecs
import logging
import re

from ..errors import InputError

logger = logging.getLogger(__name__)

BYTE_ORDER_MARK = "\ufeff"
# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
# These forms leave the mark in the text, so that it can be written back.
_PLAIN_FORMS = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
_WINDOWS = "cp1252"
UNDECODED = re.compile("[\udc80-\udcff]")


class TextEncoding:
    """Decodes one file block by block. With no encoding known, its first line beyond ASCII decides."""

    def __init__(self, name: str, start: bytes, encoding: str | None) -> None:
        marked = next((codec for codec in _MARKED if start.startswith(BYTE_ORDER_MARK.encode(codec))), None)
        self.encoding = marked or _codec(encoding or "utf-8")
        self._name, self._free, self._decided = name, not (marked or encoding), False
        # Bad bytes are let through, so that the message can name their line.
        self.decode = codecs.getincrementaldecoder(self.encoding)("surrogateescape").decode

    def checked(self, lines: list[str], first: int) -> list[str]:
        """The decoded lines, numbered from `first`, once they are known to be text in the encoding."""
        whole = "".join(lines)
        if "\0" in whole:
            number = next(number for number, line in enumerate(lines, first) if "\0" in line)
            advice = "; if it is UTF-16, pass --encoding utf-16-le or utf-16-be" if self._free else ""
            raise InputError(f"{self._name}, line {number}: a NUL byte, so not {self._label} text{advice}")
        if whole.isascii():
            return lines
        if self._free and not self._decided:
            self._decide(lines, first)
        if self._free and self.encoding == _WINDOWS:
            lines = [self._as_windows(line, number) for number, line in enumerate(lines, first)]
            whole = "".join(lines)
        if UNDECODED.search(whole):
            raise self._bad_byte(lines, first)
        return lines

    @property
    def _label(self) -> str:
        return self.encoding.upper()

    def _decide(self, lines: list[str], first: int) -> None:
        self._decided = True
        number, line = next(pair for pair in enumerate(lines, first) if not pair[1].isascii())
        if not UNDECODED.search(line):
            return
        from charset_normalizer import from_bytes

        # Windows-1252 decodes nearly any bytes, so the library judges whether that gives text.
        if not from_bytes(_bytes_of("".join(lines)), cp_isolation=[_WINDOWS]):
            raise self._bad_byte(lines, first)
        self.encoding = _WINDOWS
        text = self._as_windows(line, number)
        word = next(word for word in text.split(" ") if not word.isascii()).strip()[:40]
        message = "%s is not UTF-8, and is read as Windows-1252 (line %d has %r); if wrong, pass --encoding"
        logger.warning(message, self._name, number, word)

    def _as_windows(self, line: str, number: int) -> str:
        if not line.isascii() and not UNDECODED.search(line):
            raise InputError(
                f"{self._name}, line {number} is UTF-8, but earlier lines are not; "
                "save it in one encoding, or pass --encoding"
            )
        return _bytes_of(line).decode(_WINDOWS, "surrogateescape")

    def _bad_byte(self, lines: list[str], first: int) -> InputError:
        found = ((number, UNDECODED.search(line)) for number, line in enumerate(lines, first))
        number, byte = next((number, ord(bad[0]) - 0xDC00) for number, bad in found if bad)
        advice = "save it as UTF-8" + (", or pass --encoding" if self._free else "")
        return InputError(f"{self._name}, line {number}: byte 0x{byte:02X} is not {self._label}; {advice}")


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)  # unlike a lookup, this refuses codecs that are not for text
    except (LookupError, UnicodeError) as error:
        raise InputError(f"unknown encoding {encoding!r}; some are utf-8, cp1251 and shift-jis") from error
    name = codecs.lookup(encoding).name
    return _PLAIN_FORMS.get(name, name)


def _bytes_of(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
