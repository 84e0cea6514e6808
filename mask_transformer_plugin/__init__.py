"""Unpaired text style transfer by masking and rewriting, as a fairseq plugin.

The names in `__all__` are the whole Python interface; every submodule is private.
"""

import logging
from typing import TYPE_CHECKING, Any

from ._startup_hook import set_thread_defaults as _set_thread_defaults
from .errors import InputError

if TYPE_CHECKING:
    from .editing.edits import Edit
    from .inference.api import Result, StyleTransfer

__all__ = ["Edit", "InputError", "Result", "StyleTransfer"]


def __getattr__(name: str) -> Any:
    # Imported on first use: torch takes seconds to load, and --help does not need it.
    if name in __all__:
        _set_thread_defaults()
        # Importing fairseq sets up the root logger, unless it has a handler. That is the caller's to do.
        placeholder = logging.NullHandler()
        logging.root.addHandler(placeholder)
        try:
            from .inference import api
        finally:
            logging.root.removeHandler(placeholder)
        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
