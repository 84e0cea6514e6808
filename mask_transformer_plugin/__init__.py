"""Unpaired text style transfer by masking and rewriting, as a fairseq plugin.

The names in `__all__` are the whole Python interface; every submodule is private.
"""

import importlib
import logging
import os
import sys
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

from ._startup_hook import set_thread_defaults as _set_thread_defaults
from ._version import __version__ as __version__
from .errors import InputError

if TYPE_CHECKING:
    from .cli.functions import augment, evaluate, train
    from .editing.edits import Edit
    from .inference.api import StyleTransfer
    from .inference.result_list import Results
    from .inference.results import Result

__all__ = ["Edit", "InputError", "Result", "Results", "StyleTransfer", "augment", "evaluate", "train"]


def __getattr__(name: str) -> Any:
    # Imported on first use: torch takes seconds to load, and --help does not need it.
    if name in ("augment", "evaluate", "train"):
        from .cli import functions

        return getattr(functions, name)
    if name in __all__:
        _set_thread_defaults()
        # Importing fairseq sets up the root logger, unless it has a handler. That is the caller's to do.
        placeholder = logging.NullHandler()
        logging.root.addHandler(placeholder)
        try:
            from .inference import api, results
        finally:
            logging.root.removeHandler(placeholder)
        return next(getattr(home, name) for home in (api, results) if hasattr(home, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _register_with_fairseq() -> None:
    importlib.import_module(".tasks.masked_style_transfer", __name__)


class _PackagePath(list[str]):
    """If the package is imported already, all that fairseq does for --user-dir is to look for that folder
    in this list, by its spelling. So that is where links are followed and the task is registered.
    """

    def __contains__(self, folder: Any) -> bool:
        is_own = os.path.realpath(folder) in map(os.path.realpath, self)
        if is_own:
            _register_with_fairseq()
        return is_own


class _AfterFairseq:
    """Registers the task when the caller imports fairseq. Importing it here would take seconds."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        own_users = (f"{__name__}.{folder}" for folder in ("data", "methods", "tasks", "training"))
        if name != "fairseq" or any(map(sys.modules.get, own_users)):  # they register what they need
            return None
        spec: Any = PathFinder.find_spec(name, path)
        if spec:
            execute = spec.loader.exec_module

            def execute_and_register(module: Any) -> None:
                execute(module)
                _register_with_fairseq()

            spec.loader.exec_module = execute_and_register
        return spec


__path__ = _PackagePath(__path__)
if "fairseq" in sys.modules:
    _register_with_fairseq()
else:
    sys.meta_path.insert(0, _AfterFairseq())
