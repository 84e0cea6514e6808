"""The masker's settings, and the presets that name a set of them."""

from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError

MASKERS = ("dictionary", "attention", "fusion")


def _setting(default: Any, kind: type, description: str) -> Any:
    return field(default=default, metadata={"type": kind, "help": description})


@dataclass(frozen=True)
class MaskerSettings:
    masker: str = _setting("fusion", str, "one of " + ", ".join(MASKERS))
    mask_share: float = _setting(0.15, float, "the share of a sentence's words that attention masks")
    max_mask_share: float = _setting(0.5, float, "the most that any masker hides of a sentence")
    max_ngram: int = _setting(1, int, "the longest phrase in the dictionary, in words")
    threshold: float | None = _setting(None, float, "the frequency ratio above which a phrase is a marker")
    smoothing: float = _setting(1.0, float, "added to both counts of the frequency ratio")
    classifier_dim: int = _setting(128, int, "the width of the classifier's embeddings and LSTM")
    classifier_layers: int = _setting(1, int, "the classifier's LSTM layers")
    classifier_epochs: int | None = _setting(None, int, "the classifier's passes over the corpus")
    classifier_lr: float = _setting(3e-3, float, "the classifier's learning rate")

    def __post_init__(self) -> None:
        if self.masker not in MASKERS:
            raise InputError(f"unknown masker {self.masker!r}; the maskers are {', '.join(MASKERS)}")
        for name, value in vars(self).items():
            flag = "--" + name.replace("_", "-")
            if name.endswith("share") and not 0 < value <= 1:
                raise InputError(f"{flag} must be above 0 and at most 1; got {value}")
            if isinstance(value, int | float) and not value > 0:
                raise InputError(f"{flag} must be above 0; got {value}")
        if self.mask_share > self.max_mask_share:
            raise InputError(
                f"--mask-share {self.mask_share} is above --max-mask-share {self.max_mask_share}"
            )


MASKER_PRESETS = {
    "default": MaskerSettings(),
    # The paper's threshold of 0.75 is read as a share of a phrase's occurrences, which is a ratio of 3.
    "paper": MaskerSettings(
        max_ngram=2,
        threshold=3.0,
        classifier_dim=256,
        classifier_layers=2,
        classifier_epochs=5,
        classifier_lr=1e-3,
    ),
}
