"""Making sure that what was written is on the disk, and saying why when it cannot be."""

import errno
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TORCH_WRITE_ERRORS = ("unexpected pos", "PytorchStreamWriter failed", "iostream error")
_LONGEST_STEM = 200  # bytes; most file systems allow 255 in a name


def hidden_beside(path: Path, ending: str) -> Path:
    """A name for a file of our own that belongs to `path`, however long that one's name is."""
    stem = path.name
    if len(encoded := os.fsencode(stem)) > _LONGEST_STEM:
        stem = f"{stem[:40]}-{zlib.crc32(encoded):08x}"
    return path.parent / f".{stem}{ending}"


def sync(path: Path) -> None:
    """A file's contents, or a folder's list of names, which not every system can sync."""
    with suppress(*([OSError] if path.is_dir() else [])):
        # Windows syncs only what is open for writing.
        descriptor = os.open(path, os.O_RDWR if path.is_file() and os.access(path, os.W_OK) else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def durable_rename(source: Path, target: Path) -> None:
    """In this order, not even a power cut gives the new name to half of the contents."""
    sync(source)
    os.replace(source, target)
    sync(target.parent)


@contextmanager
def naming_destination(path: Path) -> Iterator[None]:
    """Around the making of our own temporary files, whose names would tell the user nothing."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise
        raise InputError(f"cannot write to {path}: {error.strerror}") from error


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """torch.save reports it as a RuntimeError about positions in a stream, and Python without the path."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        from_torch = isinstance(error, RuntimeError) and any(
            sign in str(error) for sign in _TORCH_WRITE_ERRORS
        )
        if not from_torch and getattr(error, "errno", None) not in _NO_ROOM:
            raise
        raise OSError(
            f"cannot write {path}: the disk is full, or a quota is used up; make room, and repeat the command"
        ) from error
