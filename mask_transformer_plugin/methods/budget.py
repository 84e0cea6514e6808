"""Fitting a schedule into the time that is left. Costs are in updates of the first stage. No torch."""

import math
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .schedule import Phase, Schedule


class Plan(NamedTuple):
    schedule: Schedule
    max_update: int

    @classmethod
    def from_options(cls, args: Namespace) -> "Plan":
        return cls(Schedule.from_options(args), args.max_update)


@dataclass(frozen=True)
class BudgetRules:
    """How --minutes may shorten or lengthen a method's run. The work folder keeps these plain values."""

    fewest_updates: int  # of the first stage, for a usable model
    most_updates: int  # of the first stage; beyond them, a corpus is only learnt by heart
    # With all the time it wants, the second stage has these, and otherwise at most that share of the time.
    discriminator_warmup_updates: int = 0
    rounds: int = 0
    rounds_share: float = 0.0
    costs: Mapping[str, float] = field(default_factory=dict)  # of an update, by its phase's name; or 1
    # The network's dropout, which is on only while the first stage is planned to be longer than this.
    dropout: float = 0.0
    most_updates_without_dropout: int = 0

    def cost_of(self, phase: Phase) -> float:
        return self.costs.get(phase.value, 1.0)

    def rounds_cost(self, schedule: Schedule, overhead: float) -> float:
        """Of the whole second stage."""
        whole = replace(
            schedule, reconstruction_updates=0, discriminator_warmup_updates=self.discriminator_warmup_updates
        )
        return whole.cost(whole.first_round + self.rounds * whole.round_length, self._with(overhead))

    def fit(self, schedule: Schedule, done: int, *, left: float, whole: float, overhead: float) -> Plan:
        """Plan what follows `done` updates of `schedule`, all of which keep their phases.

        `left` is what the rest may cost, and `whole` what all of training's time would buy at this speed.
        Each update costs `overhead` more, for validating and saving.
        """
        costs, left = self._with(overhead), max(left, 0)
        step, wanted = costs[Phase.RECONSTRUCTION], self.rounds_cost(schedule, overhead)
        if done < schedule.reconstruction_updates:
            for_rounds = min(wanted, self.rounds_share * whole, left)
            more = int(min((left - for_rounds) / step, max(0, self.most_updates - done)))
            schedule = replace(schedule, reconstruction_updates=done + more)
            left -= more * step
        # From here on `left` is for the whole second stage, with what it has cost already.
        begun = max(0, done - schedule.reconstruction_updates)
        first_stage = schedule.reconstruction_updates * step
        left += schedule.cost(schedule.reconstruction_updates + begun, costs) - first_stage
        if not begun or done < schedule.first_round:
            warmup = int(min(1, left / wanted) * self.discriminator_warmup_updates) if wanted else 0
            schedule = replace(schedule, discriminator_warmup_updates=max(begun, warmup))
        before_rounds = schedule.cost(schedule.first_round, costs)
        round_cost = schedule.cost(schedule.first_round + schedule.round_length, costs) - before_rounds
        rounds = math.floor(min(self.rounds, (left - before_rounds + first_stage) / round_cost))
        if rounds < 1 and done <= schedule.first_round:  # a discriminator that nothing uses needs no warm-up
            schedule = replace(schedule, discriminator_warmup_updates=begun)
        return Plan(schedule, max(done, schedule.first_round + max(0, rounds) * schedule.round_length))

    def _with(self, overhead: float) -> dict[Phase, float]:
        return {phase: self.cost_of(phase) + overhead for phase in Phase}
