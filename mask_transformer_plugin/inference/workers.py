"""Sharing a batch of texts among processes. Small networks gain far more from that than from threads."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain

import torch

from ..errors import InputError
from ..nn.devices import default_device
from .results import Result

Process = Callable[[list[str]], list[Result]]

_MOST_BY_DEFAULT = 8
_LEAST_SHARE, _LEAST_CHARACTERS = 32, 4000  # of texts; less is not worth a process
_inherited: list[Process] = []  # a forked worker finds the loaded model here


def worker_count(wanted: int | None, device: str | None) -> int:
    """Workers are forked, which is safe only on Linux, and only without a GPU."""
    can_fork = sys.platform == "linux" and torch.device(device or default_device()).type == "cpu"
    if (wanted or 1) > 1 and not can_fork:
        raise InputError("--workers above 1 needs Linux and --device cpu")
    return wanted or (min(torch.get_num_threads(), _MOST_BY_DEFAULT) if can_fork else 1)


@contextmanager
def shared_among(workers: int, process: Process) -> Iterator[Process]:
    """Yield `process`, spread over `workers` processes. This one is the first; the others start on demand."""
    if workers == 1:
        yield process
        return
    threads = torch.get_num_threads()

    def spread(texts: list[str]) -> list[Result]:
        worthwhile = max(len(texts) // _LEAST_SHARE, sum(map(len, texts)) // _LEAST_CHARACTERS)
        count = min(workers, worthwhile, len(texts))
        if count < 2:
            return process(texts)
        # Dealt out by length, the shares take about as long as each other.
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        places = [order[first::count] for first in range(count)]
        own, *given = ([texts[at] for at in share] for share in places)
        torch.set_num_threads(1)  # before any fork, since a child has none of OpenMP's threads
        try:
            others = [pool.submit(_work, share) for share in given]
            shares = [process(own), *(future.result() for future in others)]
        except BrokenExecutor as error:
            raise InputError("a worker was killed, perhaps for lack of memory; try --workers 1") from error
        finally:
            torch.set_num_threads(threads)
        found = dict(zip(chain(*places), chain(*shares), strict=True))
        return [found[at] for at in range(len(texts))]

    _inherited[:] = [process]
    gc.freeze()  # or each collection would visit all of torch's objects, and copy their pages in a worker
    try:
        with ProcessPoolExecutor(workers - 1, multiprocessing.get_context("fork"), _start_worker) as pool:
            yield spread
    finally:
        gc.unfreeze()
        _inherited.clear()


def _start_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):  # the parent reports these, and no traceback is wanted
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(texts: list[str]) -> list[Result]:
    return _inherited[0](texts)
