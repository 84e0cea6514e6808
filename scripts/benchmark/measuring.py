"""Running a command for its time and memory, and scoring what it wrote."""

import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from mask_transformer_plugin.files.storage import write_text

Row = dict[str, Any]
STYLES = {"neg": "pos", "pos": "neg"}  # each source style's target
_SECONDS_BETWEEN_LOOKS = 0.25
_LOOKS_BETWEEN_SHARINGS = 8  # counting shared pages stalls the processes that are being timed


@dataclass
class Run:
    seconds: float = 0.0
    megabytes: float = 0.0  # the peak of the process and its children together; shared pages count once
    own_megabytes: float = 0.0  # the first process's peak without mapped files, which the system can drop
    output: str = ""
    log: str = ""  # its standard error


class _Watcher:
    """It keeps a process's peaks of memory in `run`."""

    def __init__(self, process: psutil.Process, run: Run) -> None:
        self._process, self._run, self._most_resident = process, run, 0

    def until(self, ended: threading.Event) -> None:
        for look in count():
            if ended.wait(_SECONDS_BETWEEN_LOOKS):
                return
            with suppress(psutil.Error):
                self._look(is_due=look % _LOOKS_BETWEEN_SHARINGS == 0)

    def _look(self, *, is_due: bool) -> None:
        run, own = self._run, self._process.memory_info()
        run.own_megabytes = max(run.own_megabytes, (own.rss - own.shared) / 1e6)
        family = [self._process, *self._process.children(recursive=True)]
        sizes = [each.memory_info().rss for each in family]
        if sum(size > 100e6 for size in sizes) > 1 and sum(sizes) / 1e6 > run.megabytes:
            if not is_due and sum(sizes) <= self._most_resident:
                return
            self._most_resident = max(self._most_resident, sum(sizes))
            sizes = [each.memory_full_info().pss for each in family]
        run.megabytes = max(run.megabytes, sum(sizes) / 1e6)


@contextmanager
def watched(command: Sequence[object], **pipes: Any) -> Iterator[tuple[subprocess.Popen[str], Run]]:
    """Yield the process, and its `Run`, which is complete once the block has ended."""
    run, started, ended = Run(), time.monotonic(), threading.Event()
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(list(map(str, command)), stderr=errors, encoding="utf-8", **pipes) as process:
            watcher = _Watcher(psutil.Process(process.pid), run)
            threading.Thread(target=watcher.until, args=(ended,), daemon=True).start()
            yield process, run
        run.seconds = time.monotonic() - started
        ended.set()
        errors.seek(0)
        run.log = errors.read()
        if process.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{run.log[-3000:]}")


def run_command(*command: object) -> Run:
    with watched(command, stdout=subprocess.PIPE) as (process, run):
        run.output = process.communicate()[0]
    return run


def timed(*arguments: object) -> Row:
    run = run_command(sys.executable, Path(__file__).with_name("timed.py"), *arguments)
    return json.loads(run.output) | {"megabytes": run.megabytes}


def as_prose(line: str) -> str:
    """A line of the tokenised corpus as a person would type it."""
    return re.sub(r" (?=[.,!?;:]|n't|'\w)", "", line).replace("_num_", "12").capitalize()


def quality(corpus: Path, folder: Path, outputs: dict[str, list[str]]) -> Row:
    """`outputs` are those of the valid split, by source style."""
    for style, lines in outputs.items():
        write_text(folder / f"valid.{style}.txt", "".join(f"{line}\n" for line in lines))
    scoring = ["evaluate", "--data", corpus, "--split", "valid", "--resamples", 0, "--no-joint"]
    scores = json.loads(run_command("mask-transformer", *scoring, "--json", folder).output)
    return {name: scores[name] for name in ("acc", "self_bleu")}
