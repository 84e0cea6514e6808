"""Which network an update trains. It follows from the update count alone, so a resumed run cannot lose it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import Enum
from typing import Any


class Phase(Enum):
    RECONSTRUCTION = "reconstruction"
    DISCRIMINATOR = "discriminator"
    GENERATOR = "generator"


@dataclass(frozen=True)
class Schedule:
    """Algorithm 3, lines 15 to 22, after a warm-up for each network."""

    reconstruction_updates: int
    discriminator_warmup_updates: int
    discriminator_steps: int  # n_d
    generator_steps: int  # n_g

    @classmethod
    def from_options(cls, options: Any) -> "Schedule":
        return cls(*(getattr(options, setting.name) for setting in fields(cls)))

    @property
    def first_round(self) -> int:
        return self.reconstruction_updates + self.discriminator_warmup_updates

    @property
    def round_length(self) -> int:
        return self.discriminator_steps + self.generator_steps

    def phase(self, update: int) -> Phase:
        """The phase of the update that follows `update` finished ones."""
        if update < self.reconstruction_updates:
            return Phase.RECONSTRUCTION
        if (
            update < self.first_round
            or (update - self.first_round) % self.round_length < self.discriminator_steps
        ):
            return Phase.DISCRIMINATOR
        return Phase.GENERATOR

    def steps(self, updates: int) -> dict[Phase, int]:
        """How many of the first `updates` updates each phase has."""
        reconstruction = min(updates, self.reconstruction_updates)
        rounds, rest = divmod(max(0, updates - self.first_round), self.round_length)
        generator = rounds * self.generator_steps + max(0, rest - self.discriminator_steps)
        return {
            Phase.RECONSTRUCTION: reconstruction,
            Phase.DISCRIMINATOR: updates - reconstruction - generator,
            Phase.GENERATOR: generator,
        }

    def cost(self, updates: int, costs: Mapping[Phase, float]) -> float:
        """Of the first `updates` updates, from that of one update in each phase."""
        return sum(costs[phase] * steps for phase, steps in self.steps(updates).items() if steps)


SCHEDULE_OPTIONS = [setting.name for setting in fields(Schedule)]
