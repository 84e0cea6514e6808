"""Reporting how far training has come, and how long it has left."""

import logging
import time

from tqdm import tqdm

from ..criterions.schedule import Phase, Schedule

logger = logging.getLogger(__name__)

# The time of an update against one of reconstruction; measured on Yelp at the paper's sizes.
PHASE_COSTS = {Phase.RECONSTRUCTION: 1.0, Phase.DISCRIMINATOR: 2.2, Phase.GENERATOR: 3.5}
_SOFT_SAMPLING_COST = 1.4  # with two trained layers
_SECONDS_BETWEEN_REPORTS = 15


def work(schedule: Schedule, updates: int) -> float:
    """The cost of the first `updates` updates, in updates of reconstruction."""
    costs = PHASE_COSTS | ({} if schedule.discriminator_steps else {Phase.GENERATOR: _SOFT_SAMPLING_COST})
    return sum(costs[phase] * steps for phase, steps in schedule.steps(updates).items())


class Progress:
    def __init__(self, schedule: Schedule, first_update: int, max_update: int) -> None:
        self._schedule, self._first_update, self._max_update = schedule, first_update, max_update
        self._started = self._reported = time.monotonic()
        logger.info("training from update %d of %d: %s", first_update, max_update, self._stage(first_update))

    def advance(self, update: int) -> None:
        now = time.monotonic()
        if now - self._reported < _SECONDS_BETWEEN_REPORTS or update == self._first_update:
            return
        self._reported = now
        first, done, total = (work(self._schedule, n) for n in (self._first_update, update, self._max_update))
        left = tqdm.format_interval((now - self._started) * max(0, total - done) / (done - first))
        logger.info("update %d of %d: %s; about %s left", update, self._max_update, self._stage(update), left)

    def _stage(self, update: int) -> str:
        if update < self._schedule.reconstruction_updates:
            return "reconstruction"
        if update < self._schedule.first_round:
            return "discriminator warm-up"
        if not self._schedule.discriminator_steps:
            return "soft sampling"
        finished = (update - self._schedule.first_round) // self._schedule.round_length
        return f"round {finished + 1}, {self._schedule.phase(update).value}"
