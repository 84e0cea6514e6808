"""Keeping a long run's results beside its output, so that the same command goes on where it stopped."""

import json
import logging
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from ..editing.edits import Edit
from ..files.disk import hidden_beside, naming_destination
from ..files.storage import json_digest
from .results import Result
from .workers import Process

logger = logging.getLogger(__name__)

_WORTH_KEEPING = 5.0  # seconds of work


class Journal:
    """A line that identifies the run, and then one for each text, in order.

    Lines are reused for as long as they match the texts. A line that a kill cut off matches none.
    """

    def __init__(self, path: Path, identity: Any) -> None:
        self.path, self._started = path, time.monotonic()
        self._unwritten = [f"{json_digest(identity)}\n".encode()]
        self._file: IO[bytes] | None = None
        self._is_replaying = False
        if path.is_file():
            self._file = path.open("r+b")
            self._is_replaying = self._file.readline() == self._unwritten[0]
            if self._is_replaying:
                self._unwritten.clear()
                logger.info("going on from the results in %s", path)
            else:
                self._file.seek(0)
                self._file.truncate()

    def around(self, process: Process, name: str = "") -> Process:
        """`name` tells apart the processes of one run."""

        def resumed(texts: list[str]) -> list[Result]:
            keys = [b"%08x " % zlib.crc32(json.dumps([name, text]).encode()) for text in texts]
            known = list(self._replayed(keys))
            new = process(texts[len(known) :]) if len(known) < len(texts) else []
            lines = (json.dumps(asdict(result)).encode() + b"\n" for result in new)
            self._unwritten += map(bytes.__add__, keys[len(known) :], lines)
            self._write()
            return known + new

        return resumed

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _replayed(self, keys: list[bytes]) -> Iterator[Result]:
        for key in keys:
            if not (self._is_replaying and self._file):
                return
            if (line := self._file.readline()).startswith(key) and line.endswith(b"\n"):
                yield _result(json.loads(line[len(key) :]))
            else:
                self._file.seek(-len(line), 1)
                self._file.truncate()
                self._is_replaying = False

    def _write(self) -> None:
        if not self._file and time.monotonic() - self._started >= _WORTH_KEEPING:
            with naming_destination(self.path.parent):
                self._file = self.path.open("wb")
        if self._file and self._unwritten:
            self._file.writelines(self._unwritten)
            self._file.flush()
            self._unwritten.clear()


def _result(fields: dict[str, Any]) -> Result:
    edits, alternatives = [Edit(**each) for each in fields["edits"]], map(_result, fields["alternatives"])
    fields.update(edits=edits, alternatives=list(alternatives))
    return Result(**fields)


@contextmanager
def journal_for(out: Path, identity: Any) -> Iterator[Journal]:
    """`identity` is all that the results depend on but the texts. The file goes if the block ends well."""
    journal = Journal(hidden_beside(out.resolve(), ".progress"), identity)
    try:
        yield journal
    except KeyboardInterrupt:
        if journal.path.exists():
            logger.info("the results so far are kept; repeat the command to go on")
        raise
    finally:
        journal.close()
    journal.path.unlink(missing_ok=True)
