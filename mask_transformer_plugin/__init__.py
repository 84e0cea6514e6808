"""Unpaired text style transfer by masking and rewriting, as a fairseq plugin.

The names in `__all__` are the whole Python interface; every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .api import Edit, Masked, StyleTransfer, Transfer

__all__ = ["Edit", "InputError", "Masked", "StyleTransfer", "Transfer"]


def __getattr__(name: str) -> Any:
    # Imported on first use: torch takes seconds to load, and --help does not need it.
    if name in __all__:
        from . import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
