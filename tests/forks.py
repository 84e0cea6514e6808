"""Commands in processes of their own, forked from one that has spent the ten seconds on imports already.

That one has the libraries alone, so each command still imports the plugin, by --user-dir if it is fairseq's.
The tests of the scripts, of the README and of what is imported start their processes afresh.
"""

import gc
import logging
import multiprocessing
import os
import runpy
import sys
from contextlib import contextmanager, suppress
from functools import cache, wraps
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

BIN = Path(sys.executable).parent
_CONTEXT = multiprocessing.get_context("forkserver")
_SERVER_VARIABLE = "MASK_TRANSFORMER_TEST_SERVER"


def quicken_libraries():
    """A tiny run spends most of its time in collecting garbage, and in copying fairseq's options.

    With each option, omegaconf 2.0 copies its parents and so all the others. From 2.1 on it shares them.
    """
    from omegaconf import DictConfig, ListConfig, ValueNode

    def sharing_the_parent(copy):
        @wraps(copy)
        def deepcopy(node, *arguments, **keywords):
            memo, parent = keywords["memo"] if keywords else arguments[-1], vars(node)["_parent"]
            memo.setdefault(id(parent), parent)
            return copy(node, *arguments, **keywords)

        return deepcopy

    for kind in (DictConfig, ListConfig):
        kind.__deepcopy__ = sharing_the_parent(kind.__deepcopy__)
    ValueNode._deepcopy_impl = sharing_the_parent(ValueNode._deepcopy_impl)
    gc.set_threshold(20_000)


@contextmanager
def started(program, arguments, *, cwd, environment, streams=(os.devnull,) * 3):
    """Yield the process, which ends with the block. `streams` are files for its input, output and errors."""
    _start_server()
    line = [str(BIN / program), *map(str, arguments)]
    if program == "torchrun":
        line[1:1] = ["--start-method", "fork", "--run-path"]
    process = _CONTEXT.Process(target=_become, args=(line, cwd, environment, streams))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


@cache
def _start_server():
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parent)]))
    _CONTEXT.set_forkserver_preload([__name__])
    with patch.dict(os.environ, {_SERVER_VARIABLE: "1", "PYTHONPATH": path, "OMP_NUM_THREADS": "1"}):
        forkserver.ensure_running()


def _import_libraries():
    logging.root.addHandler(placeholder := logging.NullHandler())  # or fairseq would set up the log
    import fairseq  # noqa: F401
    import torch._dynamo  # noqa: F401 (torch's optimizers import it)

    with suppress(ImportError):
        import peft  # noqa: F401 (and with it most of transformers)
    logging.root.removeHandler(placeholder)
    quicken_libraries()
    gc.freeze()


def _become(line, cwd, environment, streams):
    for number, (path, mode) in enumerate(zip(streams, "rww", strict=True)):
        with open(path, mode) as file:
            os.dup2(file.fileno(), number)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.set_start_method(None, force=True)
    if Path(line[0]).name.startswith("fairseq-"):  # as importing fairseq does
        layout = "%(asctime)s | %(levelname)s | %(name)s | %(message)s"
        stream = sys.stdout if line[0].endswith("-train") else sys.stderr
        logging.basicConfig(format=layout, level=logging.INFO, stream=stream)
    sys.argv = line
    runpy.run_path(line[0], run_name="__main__")


if os.environ.pop(_SERVER_VARIABLE, None):
    _import_libraries()
