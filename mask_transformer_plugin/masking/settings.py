"""The masker's settings, and the presets that name a set of them."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError

MASKERS = ("dictionary", "attention", "fusion", "attention-mean", "fusion-product")


def _setting(default: Any, kind: type, description: str) -> Any:
    return field(default=default, metadata={"type": kind, "help": description})


@dataclass(frozen=True)
class MaskerSettings:
    masker: str = _setting("fusion", str, "one of " + ", ".join(MASKERS))
    mask_share: float = _setting(0.15, float, "the least share of a sentence's words to mask")
    max_mask_share: float = _setting(0.5, float, "the most that any masker hides of a sentence")
    max_ngram: int = _setting(1, int, "the longest phrase in the dictionary, in words")
    threshold: float | None = _setting(None, float, "the frequency ratio above which a phrase is a marker")
    max_markers: int | None = _setting(None, int, "the most markers that the dictionary keeps for a style")
    smoothing: float = _setting(1.0, float, "added to both counts of the frequency ratio")
    classifier_dim: int = _setting(64, int, "the width of the classifier's embeddings and LSTM")
    classifier_layers: int = _setting(1, int, "the classifier's LSTM layers")
    classifier_epochs: int | None = _setting(None, int, "the classifier's passes over the corpus")
    classifier_lr: float = _setting(3e-3, float, "the classifier's learning rate")

    def __post_init__(self) -> None:
        if self.masker not in MASKERS:
            raise InputError(f"unknown masker {self.masker!r}; the maskers are {', '.join(MASKERS)}")
        for name, value in vars(self).items():
            flag = "--" + name.replace("_", "-")
            if name.endswith("share") and not 0 <= value <= 1:
                raise InputError(f"{flag} must be from 0 to 1; got {value}")
            if name != "mask_share" and isinstance(value, int | float) and not value > 0:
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
_MASK_AND_INFILL_MARKERS = {"max_ngram": 4, "threshold": 15.0, "max_markers": 7000}
# Mask and Infill's own maskers decide for themselves how many words to mask.
_BY_MASKER: dict[str | None, dict[str, Any]] = {
    "attention-mean": {"mask_share": 0.0},
    "fusion-product": {"mask_share": 0.0, **_MASK_AND_INFILL_MARKERS},
}


def masker_settings(preset: str, given: dict[str, Any]) -> MaskerSettings:
    """The preset's settings, then those that come with the masker, then the user's."""
    return replace(MASKER_PRESETS[preset], **_BY_MASKER.get(given.get("masker"), {}) | given)
