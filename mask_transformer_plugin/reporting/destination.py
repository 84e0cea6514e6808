"""Where a page may be written."""

import os
import stat
import tempfile
from pathlib import Path

from ..errors import InputError

# Every page begins so, which tells an earlier report from any other file.
SIGNATURE = "<!doctype html>\n<!-- mask-transformer report -->\n"


def checked_destination(out: Path, source: os.stat_result | None, *, overwrite: bool) -> Path:
    """The file that `out` names, through any links, if writing there will work and lose nothing.

    `source` is the status of the input, which is never replaced under any of its names.
    """
    if str(out) == "-":
        raise InputError("a report cannot go to standard output; give --out a name such as report.html")
    try:
        _check_present(out, source, overwrite)
        path = Path(os.path.realpath(out))
        folder = next(parent for parent in path.parents if parent.exists())
        with tempfile.TemporaryFile(dir=folder):  # permissions do not tell of a read-only disk
            return path
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from error


def _check_present(out: Path, source: os.stat_result | None, overwrite: bool) -> None:
    try:
        present = out.stat()
    except FileNotFoundError:
        return
    if not stat.S_ISREG(present.st_mode):
        kind = "a folder" if stat.S_ISDIR(present.st_mode) else "not a plain file"
        raise InputError(f"cannot write to {out}: it is {kind}; give --out a name such as report.html")
    if source and os.path.samestat(present, source):
        raise InputError(f"{out} is the input; choose another --out")
    if not overwrite:
        with out.open("rb") as file:
            if file.read(len(SIGNATURE)) != SIGNATURE.encode():
                raise InputError(f"{out} is not an earlier report; choose another --out, or pass --overwrite")
