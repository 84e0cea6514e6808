"""Planning the rest of a run for the time that is left."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mask_transformer_plugin.methods.budget import BudgetRules, Plan
from mask_transformer_plugin.methods.schedule import Phase, Schedule

COSTS = {Phase.RECONSTRUCTION: 1, Phase.DISCRIMINATOR: 2, Phase.GENERATOR: 3}
RULES = BudgetRules(50, 1000, 10, 20, 0.3, {phase.value: cost for phase, cost in COSTS.items()})
DEFAULT = Schedule(500, 10, discriminator_steps=1, generator_steps=1)


@pytest.mark.parametrize(
    ("affordable", "reconstruction", "warmup", "rounds"),
    [(200, 140, 5, 10), (1000, 880, 10, 20), (5000, 1000, 10, 20), (10, 7, 0, 0)],
)
def test_the_rounds_get_their_share_of_a_short_time(affordable, reconstruction, warmup, rounds):
    """In full they cost 10 x 2 + 20 x (2 + 3) = 120."""
    plan = RULES.fit(DEFAULT, 0, left=affordable, whole=affordable, overhead=0)
    assert plan == Plan(Schedule(reconstruction, warmup, 1, 1), reconstruction + warmup + 2 * rounds)


@given(st.lists(st.floats(-10, 300), min_size=1, max_size=60))
def test_a_new_plan_keeps_what_is_done_and_costs_no_more_than_is_left(times_left):
    schedule, phases = DEFAULT, []
    for done, left in enumerate(times_left, 1):
        phases.append(schedule.phase(done - 1))
        schedule, end = RULES.fit(schedule, done, left=left, whole=300, overhead=0)
        assert list(map(schedule.phase, range(done))) == phases and end >= done
        assert schedule.cost(end, COSTS) - schedule.cost(done, COSTS) <= max(left, 0) + 1e-6
        if end == done:
            break
