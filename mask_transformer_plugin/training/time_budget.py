"""--minutes: sharing the time among a run's stages, and planning training anew by the speed that it gets."""

import logging
import math
import sys
import time
from argparse import Namespace
from dataclasses import asdict
from typing import Any

from torch import nn

from ..methods.budget import BudgetRules, Plan
from ..methods.schedule import Phase, Schedule
from .work_folder import WorkFolder

logger = logging.getLogger(__name__)

_PREPARING_SHARE = 0.25  # of --minutes, for training the classifier and the ranker
_LEAST_TRAINING_SHARE = 0.2  # of --minutes, however long the earlier stages took
_MEMORY_SHARE = 0.05  # of training's time; a speed from so long ago counts 1/e as much as the newest
_FEWEST_REMEMBERED = 8  # updates, since batches differ in length
_TIMED_BEFORE_FORECAST = 4  # updates
_TRANSFER_COST = 2  # of validating a sentence against training on one, until a validation has been timed
_ADVICE_MARGIN = 1.15


class Budget:
    """A run's clock. Earlier attempts count too, up to their last checkpoint or their last stage's start."""

    def __init__(
        self, work: WorkFolder, minutes: float | None, started: float, outer: "Budget | None" = None
    ) -> None:
        """A teacher's run has the `outer` budget of the run that it is a stage of."""
        self.minutes, self.outer, self._work = minutes, outer, work
        self._started = started - work.notes.get("spent", 0)
        self._unshared = 1.0  # of one more second of --minutes, what the stages so far would leave
        self._stage_share, self._stage_start = 1.0, 0.0  # what the newest would get of it, and when it began

    def spent(self) -> float:
        return time.monotonic() - self._started

    def note_spent(self) -> None:
        self._work.note(spent=self.spent())
        if self.outer:
            self.outer.note_spent()

    def seconds_for_preparing(self) -> float:
        self._unshared -= _PREPARING_SHARE
        return _PREPARING_SHARE * 60 * (self.minutes or math.inf)

    def seconds_for(self, stage: str, share: float) -> float | None:
        self._stage_share, self._stage_start = share * self._unshared, self.spent()
        self._unshared -= self._stage_share
        stages = self._work.notes.get("stages", {})
        if stage not in stages:  # a resumed stage keeps its time
            seconds = None if self.minutes is None else share * max(60 * self.minutes - self.spent(), 1)
            self._work.note(stages=(stages := stages | {stage: seconds}), spent=self.spent())
        return stages[stage]

    def training_span(self) -> tuple[float, float]:
        """When training starts, which is now, and when it must end."""
        now, seconds = self.spent(), 60 * (self.minutes or 0)
        end = max(seconds, now + _LEAST_TRAINING_SHARE * seconds)
        if end > seconds and not self.outer:
            message = "the stages before training took %.1f of --minutes %g, so the run will take about %.1f"
            logger.warning(message, now / 60, self.minutes, end / 60)
        return now, end

    def minutes_to_train_until(self, end: float) -> int:
        """The --minutes with which training could go on until `end` on this clock."""
        seconds = 60 * (self.minutes or 0)
        more = max(0, end - seconds) / self._unshared
        if outer := self.outer:
            seconds, more = max(60 * (outer.minutes or 0), outer._stage_start), more / outer._stage_share
        return math.ceil(_ADVICE_MARGIN * (seconds + more) / 60)


class Pacer:
    """It times the run's own updates, and after each one fits the rest of the schedule into the time left."""

    def __init__(self, budget: Budget, rules: BudgetRules, start: float, end: float) -> None:
        self._budget, self._rules, self._start, self._end = budget, rules, start, end
        self._since = budget.spent()  # when the update in hand began
        self._phases: set[Phase] = set()
        self._timed, self._seconds, self._cost = 0, 0.0, 0.0  # the last two are sums that forget
        self._validation_cost: float | None = None
        self._dropouts: list[nn.Dropout] | None = None
        self._has_forecast = self._has_warned = False

    def adjust(self, args: Namespace) -> None:
        """Build the network with dropout, which the plan then turns on and off."""
        if self._rules.dropout:
            args.dropout = self._rules.dropout

    def after_update(self, trainer: Any) -> None:
        done, schedule = trainer.get_num_updates(), Schedule.from_options(trainer.task.cfg)
        now = self._budget.spent()
        self._record(schedule.phase(done - 1), now - self._since)
        self._since = now
        if self._seconds:
            unit, closing = self._seconds / self._cost, self._closing_cost(trainer)
            left, whole = (self._end - now) / unit - closing, (self._end - self._start) / unit - closing
            overhead = closing / trainer.cfg.checkpoint.save_interval_updates
            plan = self._rules.fit(schedule, done, left=left, whole=max(whole, 0), overhead=overhead)
            if self._timed >= _TIMED_BEFORE_FORECAST or plan.max_update == done:
                self._forecast(plan, done, unit, closing, overhead)
        else:  # no update has been timed yet
            plan = self._rules.fit(schedule, done, left=sys.maxsize, whole=sys.maxsize, overhead=0)
        self._follow(plan, trainer)

    def after_saving(self, *, has_validated: bool) -> None:
        """Call it after every attempt at an update, so that the time between updates is not theirs."""
        now = self._budget.spent()
        if has_validated:
            self._budget.note_spent()
            if self._seconds:
                self._validation_cost = (now - self._since) * self._cost / self._seconds
        self._since = now

    def _record(self, phase: Phase, seconds: float) -> None:
        if phase not in self._phases:  # its first update also sets things up
            self._phases.add(phase)
            return
        memory = _MEMORY_SHARE * (self._end - self._start)
        kept = math.exp(-min(seconds / memory, 1 / _FEWEST_REMEMBERED))
        self._seconds = kept * self._seconds + seconds
        self._cost = kept * self._cost + self._rules.cost_of(phase)
        self._timed += 1

    def _closing_cost(self, trainer: Any) -> float:
        """Of validating and saving, with which the run ends."""
        if self._validation_cost is None:
            data = trainer.cfg.dataset
            return _TRANSFER_COST * len(trainer.task.dataset(data.valid_subset)) / data.batch_size
        return self._validation_cost

    def _forecast(self, plan: Plan, done: int, unit: float, closing: float, overhead: float) -> None:
        rules, budget, first_stage = self._rules, self._budget, plan.schedule.reconstruction_updates
        if not self._has_forecast:
            self._has_forecast = True
            logger.info("at this speed there is time for about %d updates", plan.max_update)
        if self._has_warned or first_stage >= rules.fewest_updates or done > first_stage:
            return
        self._has_warned = True
        seconds = budget.spent() - self._start + unit * (rules.fewest_updates - done) * (1 + overhead)
        for_rounds = seconds * rules.rounds_share / (1 - rules.rounds_share)
        seconds += min(for_rounds, unit * rules.rounds_cost(plan.schedule, overhead)) + unit * closing
        logger.warning(
            "--minutes %g is too short for a usable model at this speed: %s needs about %d updates and will "
            "get %d. Start again with --minutes %d and --overwrite, or expect poor outputs",
            (budget.outer or budget).minutes,
            "its teacher" if budget.outer else "it",
            rules.fewest_updates,
            first_stage,
            budget.minutes_to_train_until(self._start + seconds),
        )

    def _follow(self, plan: Plan, trainer: Any) -> None:
        """The task and the scheduler have copies of fairseq's options, which a checkpoint stores."""
        cfg, task = trainer.cfg, trainer.task
        if plan != Plan.from_options(task.cfg):
            for options in (cfg.task, task.cfg, cfg.lr_scheduler):
                for name, value in asdict(plan.schedule).items():
                    if options[name] != value:
                        options[name] = value
            cfg.optimization.max_update = cfg.task.max_update = task.cfg.max_update = plan.max_update
            trainer.lr_scheduler.schedule = plan.schedule
            trainer.lr_step_update()
        if self._rules.dropout:
            if self._dropouts is None:
                layers = [*trainer.get_model().modules(), *trainer.get_criterion().modules()]
                self._dropouts = [each for each in layers if isinstance(each, nn.Dropout) and each.p]
            is_long = plan.schedule.reconstruction_updates > self._rules.most_updates_without_dropout
            for layer in self._dropouts:
                layer.p = self._rules.dropout if is_long else 0.0
