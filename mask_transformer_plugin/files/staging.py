"""Putting a folder's files in place so that a kill at any moment leaves the old ones or the new.

A new folder is built beside its place and renamed. One that exists may be a mount point or the working
directory, so it stays: its new files are built inside it, and once all are on the disk a plan is written.
From then on, whoever next opens the folder can finish moving them in.
"""

import json
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from .disk import durable_rename, hidden_beside, naming_destination, sync

SCRATCH = ".mask-transformer.partial"
_NEW, _PLAN = "new", "plan.json"
_PATIENCE = 0.3  # seconds; a reader may hold the lock for a moment, to tidy up

_claimed: set[tuple[int, Path]] = set()  # threads and their folders


@contextmanager
def claim(folder: Path, patience: float = _PATIENCE) -> Iterator[None]:
    """Be the folder's only writer. The system frees the lock of a process that dies."""
    folder = folder.resolve()
    if (key := (threading.get_ident(), folder)) in _claimed:
        yield
        return
    lock = FileLock(_lock_file(folder))
    with naming_destination(folder.parent):
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=patience)
        except Timeout:
            message = f"another run is writing {folder}; wait for it, or choose another folder"
            raise InputError(message) from None
    try:
        _claimed.add(key)
        _settle(folder)
        yield
    finally:
        _claimed.discard(key)
        with suppress(OSError):
            _lock_file(folder).unlink()
        lock.release()


def recover(folder: Path) -> None:
    """Finish or clear away what a killed writer left, unless one is at work or the disk is read-only."""
    with suppress(InputError, OSError):
        folder = folder.resolve()
        if any(path.exists() for path in (_lock_file(folder), *_scratches(folder))):
            with claim(folder, patience=0):
                pass


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """An empty folder on the same file system, whose files are thrown away unless they are committed."""
    with claim(folder):
        inside, beside = _scratches(folder)
        try:
            staging = (inside if folder.exists() else beside) / _NEW
            with naming_destination(folder):
                staging.mkdir(parents=True)
            yield staging
        finally:
            _settle(folder)


def commit(staging: Path, folder: Path, *, manifest: str, old: Iterable[str]) -> None:
    """Make the staged files the folder's, in place of those named in `old`."""
    for path in staging.rglob("*"):
        sync(path)
        with suppress(OSError):  # there may be no earlier file, and some disks have no modes
            if path.is_file() and (earlier := folder / path.relative_to(staging)).is_file():
                shutil.copymode(earlier, path)
    if staging.parent != folder / SCRATCH:
        durable_rename(staging, folder)
        return
    sync(staging)
    obsolete = [name for name in old if not (staging / name).exists()]
    draft = staging.with_name("draft.json")
    draft.write_text(json.dumps({"manifest": manifest, "obsolete": obsolete}), encoding="utf-8")
    durable_rename(draft, staging.with_name(_PLAN))
    _follow_plan(folder)


def _follow_plan(folder: Path) -> None:
    """This can be repeated from any point. Without a manifest, no mixture of files passes for whole."""
    plan = json.loads((folder / SCRATCH / _PLAN).read_text(encoding="utf-8"))
    staged = sorted((folder / SCRATCH / _NEW).iterdir(), key=lambda path: path.name == plan["manifest"])
    if staged:
        present = {path.name: path for path in folder.iterdir()}
        # A rename replaces only a file by a file.
        in_the_way = [path.name for path in staged if path.is_dir() or (folder / path.name).is_dir()]
        for name in dict.fromkeys([plan["manifest"], *plan["obsolete"], *in_the_way]):
            if name in present:
                _remove(present[name])
        sync(folder)
    for path in staged:
        durable_rename(path, folder / path.name)
    (folder / SCRATCH / _PLAN).unlink()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def _settle(folder: Path) -> None:
    scratch = folder / SCRATCH
    # A folder from elsewhere must not be able to draw in files by a link.
    if (scratch / _PLAN).exists() and (scratch / _NEW).resolve() == scratch / _NEW:
        _follow_plan(folder)
    for scratch in _scratches(folder):
        if scratch.exists():
            shutil.rmtree(scratch)


def _scratches(folder: Path) -> tuple[Path, Path]:
    return folder / SCRATCH, hidden_beside(folder, SCRATCH)


def _lock_file(folder: Path) -> Path:
    return hidden_beside(folder, ".mask-transformer.lock")
