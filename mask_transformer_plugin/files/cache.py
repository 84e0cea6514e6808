"""Keeping between runs what is slow to make, such as a trained judge or a converted editor."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from ..errors import InputError
from .staging import claim
from .storage import FolderFormat

logger = logging.getLogger(__name__)

Value = TypeVar("Value")


def cache_folder() -> Path:
    if chosen := os.environ.get("MASK_TRANSFORMER_CACHE"):
        return Path(chosen).expanduser()
    return user_cache_path("mask-transformer", appauthor=False)


@dataclass(frozen=True)
class Cache:
    kind: str  # of the things in it, such as "judge"
    making: str  # the verb for making one, such as "training"
    most: int | None = None  # entries; those that were used longest ago go

    def __call__(
        self,
        key: str,
        file_name: str,
        write: Callable[[Path], None],
        read: Callable[[Path], Value],
        in_memory: Callable[[], Value] | None = None,
    ) -> Value:
        """Read the file that is kept under `key`, after writing it if it is missing or damaged.

        Where it cannot be kept, it comes from `in_memory`, or else goes through a temporary folder.
        """
        entry = cache_folder() / f"{self.kind}s" / key
        failure: Exception | None = None

        def write_or_fail(path: Path) -> None:
            nonlocal failure
            try:
                write(path)
            except InputError as error:  # no fault of the cache
                failure = error
                raise

        try:
            # Wait for any process that is making it.
            with nullcontext() if entry.exists() else claim(entry, patience=-1):
                if entry.exists():
                    try:
                        return self._read_kept(entry, file_name, read)
                    except InputError as error:
                        logger.warning("%s; %s it again", error, self.making)
                    shutil.rmtree(entry)
                with self._format.create(entry, overwrite=True) as (staging, _):
                    write_or_fail(staging / file_name)
                    self._drop_oldest(entry.parent)
                    return read(staging / file_name)
        except (InputError, OSError) as error:
            if error is failure:
                raise
            message = "cannot keep the %s (%s); set MASK_TRANSFORMER_CACHE to a writable folder"
            logger.warning(message, self.kind, error)
        if in_memory:
            return in_memory()
        with tempfile.TemporaryDirectory() as scratch:
            write(Path(scratch) / file_name)
            return read(Path(scratch) / file_name)

    @property
    def _format(self) -> FolderFormat:
        return FolderFormat(f"cached {self.kind}", f"{self.kind}.json", version=1)

    def _read_kept(self, entry: Path, file_name: str, read: Callable[[Path], Value]) -> Value:
        # The digests matter: fastText can hang on a file that was cut off.
        if file_name not in self._format.read(entry)["files"]:
            raise InputError(f"{entry} lacks {file_name}")
        with suppress(OSError):
            os.utime(entry)
        return read(entry / file_name)

    def _drop_oldest(self, folder: Path) -> None:
        """To make room for one more."""
        if self.most:
            with suppress(OSError):  # another process may be doing the same
                kept = [path.parent for path in folder.glob(f"*/{self._format.manifest_name}")]
                for entry in sorted(kept, key=os.path.getmtime, reverse=True)[self.most - 1 :]:
                    shutil.rmtree(entry)


cached_judge = Cache("judge", "training")
