"""Showing the package's log, which is its warnings and its progress."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

PACKAGE_LOGGER = logging.getLogger("mask_transformer_plugin")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


@contextmanager
def messages_on_stderr(level: int) -> Iterator[None]:
    """Progress bars follow the level too."""
    handler, earlier = logging.StreamHandler(sys.stderr), PACKAGE_LOGGER.level
    handler.setFormatter(_Formatter())
    PACKAGE_LOGGER.setLevel(level)
    PACKAGE_LOGGER.addHandler(handler)
    try:
        yield
    finally:
        PACKAGE_LOGGER.removeHandler(handler)
        PACKAGE_LOGGER.setLevel(earlier)
