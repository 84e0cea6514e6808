"""Times the thread defaults against torch's own on an idle machine, and against one thread on a busy one.

Run it on an idle Linux machine. It keeps every core busy itself, and takes under three minutes.
"""

import argparse
import io
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import median

from mask_transformer_plugin._startup_hook import set_thread_defaults
from mask_transformer_plugin.cli.main import main as command

Process = subprocess.Popen[str]

_SETTINGS = {
    "defaults": {},
    "torch's own": {"GOMP_SPINCOUNT": "300000", "KMP_BLOCKTIME": "200"},
    "one thread": {"OMP_NUM_THREADS": "1"},
}
_JOBS = {
    "prepare": "corpus --out prepared --overwrite --classifier-epochs 5 --ranker-epochs 5",
    "train": "prepared --out model --overwrite --updates 15",
    "transfer": "--model yelp --to pos corpus/test.negative.txt",
}
_SECONDS = 160  # in all


def serve() -> None:
    """Run each job that standard input names, and print its seconds. Importing is not timed."""
    set_thread_defaults()
    logging.root.addHandler(logging.NullHandler())  # or importing fairseq would print the log
    import torch._dynamo  # noqa: F401 (torch's optimizers import it)

    import mask_transformer_plugin.training.run  # noqa: F401

    print("ready", flush=True)
    for job in map(str.strip, sys.stdin):
        started = time.monotonic()
        with (
            open(os.devnull, "w") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(log := io.StringIO()),
        ):
            status = command([job, *_JOBS[job].split()])
        if status:
            raise SystemExit(log.getvalue())
        print(time.monotonic() - started, flush=True)


def start(running: ExitStack, arguments: list[str], folder: Path, setting: str) -> Process:
    """A Python that ends with `running`, and has none of the caller's own settings for threads."""
    own = ("OMP_", "GOMP_", "KMP_", "MKL_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    environment |= {"CUDA_VISIBLE_DEVICES": "", **_SETTINGS[setting]}
    line, pipe = [sys.executable, *arguments], subprocess.PIPE
    process = subprocess.Popen(line, cwd=folder, env=environment, stdin=pipe, stdout=pipe, text=True)
    running.enter_context(process)
    running.callback(process.kill)
    return process


def answer(server: Process) -> str:
    assert server.stdout
    return server.stdout.readline() or sys.exit("a job failed")


def compare(machine: str, servers: dict[str, Process], rival: str, end: float) -> None:
    """The two settings take turns, since a machine's speed drifts, while there is time for another round."""
    seconds, order, longest = defaultdict(list), ["defaults", rival], 0.0
    while not seconds or time.monotonic() + longest < end:
        started = time.monotonic()
        for job in _JOBS:
            for setting in order:
                print(job, file=servers[setting].stdin, flush=True)
                seconds[job, setting].append(float(answer(servers[setting])))
        order.reverse()
        longest = max(longest, time.monotonic() - started)
    for job in _JOBS:
        ours, theirs = seconds[job, "defaults"], seconds[job, rival]
        ratios = [first / second for first, second in zip(ours, theirs, strict=True)]
        print(
            f"| {machine} | `{job}` | {median(ours):.2f} | {median(theirs):.2f} with {rival} | "
            f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f} in {len(ratios)}) |",
            flush=True,
        )


def measure() -> None:
    from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus

    end, cores = time.monotonic() + _SECONDS, len(os.sched_getaffinity(0))
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        write_synthetic_corpus(folder / "corpus", train=400, valid=20, test=128)
        line = [str(Path(__file__).resolve()), "--serve"]
        servers = {setting: start(running, line, folder, setting) for setting in _SETTINGS}
        for server in servers.values():
            answer(server)
        print(f"| {cores} cores | work | seconds by default | otherwise | ratio (its range in N runs) |")
        print("|---|---|---:|---:|---:|")
        compare("idle", servers, "torch's own", (time.monotonic() + end) / 2)
        for _ in range(cores):
            start(
                running, ["-c", f"import os\nwhile os.getppid() == {os.getpid()}: pass"], folder, "defaults"
            )
        compare("busy", servers, "one thread", end)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    (serve if parser.parse_args().serve else measure)()
