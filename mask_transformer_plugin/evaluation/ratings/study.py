"""What both kinds of study share: the sample of sources, the folder with the key, and a file to a reader."""

import json
import logging
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Any, TypeVar

from ...corpus.directions import Direction
from ...errors import InputError
from ...files.input_file import read_lines
from ...files.storage import FolderFormat

logger = logging.getLogger(__name__)

KEY = "key.json"
SHEETS = "sheets"
RESAMPLES = 1000
# Each kind has its own version, so that a release that knows only the first refuses the second.
SCALES_VERSION, ACCEPTANCE_VERSION = 1, 2

AnyStudy = TypeVar("AnyStudy")


def sample_sources(
    directions: Sequence[Direction], sentences: int, generator: random.Random
) -> list[tuple[Direction, int]]:
    """Draw `sentences` for each target style, as directions and indices into their sources."""
    sample = []
    for target in sorted({direction.target for direction in directions}):
        pool = [(d, index) for d in directions if d.target == target for index in range(len(d.ids))]
        if len(pool) < sentences:
            logger.warning("only %d sentences go to %s, not %d: taking all", len(pool), target, sentences)
        sample += generator.sample(pool, min(sentences, len(pool)))
    return sample


def check_new(folder: Path) -> None:
    if _format(ACCEPTANCE_VERSION).holds(folder):
        raise InputError(f"{folder} is already a rating study, whose sheets may be filled in; choose another")
    _format(ACCEPTANCE_VERSION).check_writable(folder, overwrite=False)


@contextmanager
def create_study(folder: Path, key: Mapping[str, Any], *, version: int) -> Iterator[Path]:
    """Yield a folder to write the sheets in. With the key, it becomes `folder` if the block ends well."""
    check_new(folder)
    with _format(version).create(folder, overwrite=False) as (staging, manifest):
        manifest.update(key)
        yield staging


def read_key(path: Path, parsers: Mapping[int, Callable[[dict[str, Any]], AnyStudy]]) -> AnyStudy:
    """Read a study's key, or the key in its folder, with the parser for its format version."""
    path = path / KEY if path.is_dir() else path
    text = "\n".join(read_lines(path))
    try:
        key = json.loads(text)
        if key["format_version"] <= ACCEPTANCE_VERSION:
            return parsers[key["format_version"]](key)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not the key that `ratings write` made: {error}") from error
    raise InputError(f"{path} was written by a later release; upgrade mask-transformer")


def check_distinct(paths: Sequence[Path], ratings: Sequence[object]) -> None:
    """A reader counted twice would inflate the agreement."""
    for (path, own), (other_path, other) in combinations(zip(paths, ratings, strict=True), 2):
        if path.samefile(other_path):
            raise InputError(f"{path} is given twice; each sheet counts as one rater")
        if own == other:
            logger.warning("%s and %s have the very same ratings; is one a copy?", path, other_path)


def _format(version: int) -> FolderFormat:
    return FolderFormat("rating study", KEY, version=version, editable=(SHEETS,))
