"""Logging how far training has come, and how long it has left."""

import logging
import time

from tqdm import tqdm

from ..methods.objective import Objective

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 15


class Progress:
    def __init__(self, objective: Objective, first_update: int, max_update: int) -> None:
        self._objective, self._first_update = objective, first_update
        self._started = self._logged = time.monotonic()
        logger.info(
            "training from update %d of %d: %s", first_update, max_update, objective.stage(first_update)
        )

    def advance(self, update: int, max_update: int) -> None:
        now = time.monotonic()
        if now - self._logged < _SECONDS_BETWEEN_LINES or update == self._first_update:
            return
        self._logged = now
        first, done, total = map(self._objective.cost, (self._first_update, update, max_update))
        left = tqdm.format_interval((now - self._started) * max(0, total - done) / (done - first))
        stage = self._objective.stage(update)
        logger.info("update %d of %d: %s; about %s left", update, max_update, stage, left)
