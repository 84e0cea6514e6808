"""Libraries that are installed only on request."""

import logging
from types import ModuleType

from .errors import InputError


def import_transformers(needed_by: str) -> ModuleType:
    try:
        import transformers
        from huggingface_hub import utils as hub
    except ImportError as error:
        raise InputError(
            f"{needed_by} needs transformers; install it with: pip install transformers "
            "(the package's `pretrained` extra)"
        ) from error
    shows_downloads = not hub.are_progress_bars_disabled()
    transformers.logging.disable_progress_bar()  # that of loading weights, but it takes the hub's with it
    if shows_downloads:
        hub.enable_progress_bars()
    for client in ("httpx", "httpx2"):  # fairseq's log would list each request to the hub
        logging.getLogger(client).setLevel(logging.WARNING)
    return transformers
