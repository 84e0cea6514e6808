"""Making sure that what was written is on the disk, and saying so when it is full."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TORCH_WRITE_ERRORS = ("unexpected pos", "PytorchStreamWriter failed", "iostream error")


def sync(path: Path) -> None:
    """A file's contents, or a folder's list of names, which not every system can sync."""
    with suppress(*([OSError] if path.is_dir() else [])):
        descriptor = os.open(path, os.O_RDONLY)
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
