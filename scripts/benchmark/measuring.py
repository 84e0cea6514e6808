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


@contextmanager
def watched(command: Sequence[object], **pipes: Any) -> Iterator[tuple[subprocess.Popen[str], Run]]:
    """Yield the process, and its `Run`, which is complete once the block has ended."""
    run, started, ended = Run(), time.monotonic(), threading.Event()

    def watch(process: psutil.Process) -> None:
        most_resident = 0
        for look in count():
            if ended.wait(_SECONDS_BETWEEN_LOOKS):
                return
            with suppress(psutil.Error):
                own = process.memory_info()
                run.own_megabytes = max(run.own_megabytes, (own.rss - own.shared) / 1e6)
                family = [process, *process.children(recursive=True)]
                sizes = [each.memory_info().rss for each in family]
                if sum(size > 100e6 for size in sizes) > 1 and sum(sizes) / 1e6 > run.megabytes:
                    if look % _LOOKS_BETWEEN_SHARINGS and sum(sizes) <= most_resident:
                        continue
                    most_resident = max(most_resident, sum(sizes))
                    sizes = [each.memory_full_info().pss for each in family]
                run.megabytes = max(run.megabytes, sum(sizes) / 1e6)

    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(list(map(str, command)), stderr=errors, encoding="utf-8", **pipes) as process:
            threading.Thread(target=watch, args=(psutil.Process(process.pid),), daemon=True).start()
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
