"""Bootstrap intervals and the paired bootstrap test."""

from dataclasses import dataclass

import numpy as np


def resampling_weights(sentences: int, resamples: int, generator: np.random.Generator) -> np.ndarray:
    """How often each sentence is drawn, (1 + resamples, sentences). The first row is the data as it is."""
    weights = np.ones((1 + resamples, sentences), dtype=np.uint8)
    for row in weights[1:]:
        row[:] = np.bincount(generator.integers(sentences, size=sentences), minlength=sentences)
    return weights


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: np.ndarray

    def interval(self) -> tuple[float, float] | None:
        """The 95% percentile interval."""
        if not len(self.resampled):
            return None
        low, high = np.percentile(self.resampled, [2.5, 97.5])
        return float(low), float(high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference: both must come from the same resamples."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    def p_value(self) -> float:
        """Two-sided, against zero: how often a resample strays from the value by as much as the value."""
        strays = np.abs(self.resampled - self.value) >= abs(self.value) - 1e-9  # ties count, however rounded
        return (1 + int(strays.sum())) / (1 + len(self.resampled))
