"""From a rewrite's features to the chances that a reader passes its style, meaning and fluency."""

import math
from collections.abc import Mapping

from .features import Features

# Logistic regressions, as scripts/fit_joint.py prints them. docs/evaluation.md describes their data.
WEIGHTS: dict[str, dict[str, float]] = {
    "style": {"bias": 0.95, "margin": 0.12, "worst_clause": 0.56, "residual_style": -0.62},
    "meaning": {"bias": 2.6, "similarity": 2.46, "lost_detail": -0.82, "likelihood_gain": 0.5},
    "fluency": {
        "bias": 2.14,
        "likelihood_gain": 1.36,
        "disruption": -0.27,
        "repetition": -2.62,
        "residual_style": -0.53,
    },
}


def chance(weights: Mapping[str, float], features: Features) -> float:
    values = {"bias": 1.0, **features._asdict()}
    return 1 / (1 + math.exp(-sum(weight * values[name] for name, weight in weights.items())))
