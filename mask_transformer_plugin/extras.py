"""Libraries that are installed only on request."""

import logging
from types import ModuleType

from .errors import InputError


def import_transformers(needed_by: str) -> ModuleType:
    try:
        import transformers
    except ImportError as error:
        raise InputError(
            f"{needed_by} needs transformers; install it with: pip install transformers "
            "(the package's `pretrained` extra)"
        ) from error
    transformers.logging.disable_progress_bar()
    for client in ("httpx", "httpx2"):  # fairseq's log would list each request to the hub
        logging.getLogger(client).setLevel(logging.WARNING)
    return transformers
