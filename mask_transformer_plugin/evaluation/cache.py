"""Keeping trained judges between runs."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from ..errors import InputError
from ..files.storage import FolderFormat

logger = logging.getLogger(__name__)

Judge = TypeVar("Judge")
_ENTRY = FolderFormat("cached judge", "judge.json", version=1)


def cache_folder() -> Path:
    if chosen := os.environ.get("MASK_TRANSFORMER_CACHE"):
        return Path(chosen).expanduser()
    return user_cache_path("mask-transformer", appauthor=False)


def cached(key: str, file_name: str, write: Callable[[Path], None], read: Callable[[Path], Judge]) -> Judge:
    """Read the file that is kept under `key`, after writing it if it is missing or damaged."""
    entry = cache_folder() / "judges" / key
    try:
        if entry.exists():
            try:
                # The digests matter: fastText can hang on a file that was cut off.
                if file_name in _ENTRY.read(entry)["files"]:
                    return read(entry / file_name)
            except InputError as error:
                logger.warning("%s; training it again", error)
            shutil.rmtree(entry)
        with _ENTRY.create(entry, overwrite=True) as (staging, _):
            write(staging / file_name)
            return read(staging / file_name)
    except (InputError, OSError) as error:
        logger.warning("cannot keep the judge (%s); set MASK_TRANSFORMER_CACHE to a writable folder", error)
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch) / file_name)
        return read(Path(scratch) / file_name)
