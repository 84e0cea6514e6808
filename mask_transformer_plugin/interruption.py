"""Ctrl-C and SIGTERM: stopping at once, or when the work in hand allows it."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)

_ECHO = 1.0  # seconds; `timeout` and shells may deliver one signal twice


class Interrupted(KeyboardInterrupt):
    def __init__(self, signal_number: int, message: str = "") -> None:
        super().__init__(message)
        self.signal_number = signal_number


def stop_at_once(signal_number: int, frame: object) -> None:
    raise Interrupted(signal_number)


class StopRequest:
    """A handler that only notes the first signal, and obeys a second."""

    signal_number = 0
    _since = 0.0

    def __call__(self, signal_number: int, frame: object) -> None:
        if not self.signal_number:
            self.signal_number, self._since = signal_number, time.monotonic()
            logger.info("stopping after this update; interrupt again to stop at once")
        elif time.monotonic() - self._since >= _ECHO:
            stop_at_once(signal_number, frame)


@contextmanager
def handling_signals(handler: Callable[[int, object], None]) -> Iterator[None]:
    is_allowed = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_allowed else ()
    earlier = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, other in earlier.items():
            signal.signal(number, other)
