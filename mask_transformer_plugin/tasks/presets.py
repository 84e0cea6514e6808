"""Named sets of training settings. Keys are fairseq-train's options; the user's flags win over them."""

from typing import Any

from ..errors import InputError
from ..models.config import DEFAULT_ENCODER

_DEFAULT: dict[str, Any] = {
    "batch_size": 64,
    "generator_lr": 1e-4,
    "discriminator_lr": 3e-4,
    "warmup_updates": 200,
    "discriminator_init": "encoder",
    "discriminator_warmup_updates": 80,
    "rounds": 60,
    "discriminator_steps": 1,
    "generator_steps": 1,
    "word_dropout": 0.02,
    "mask_widening": 0.35,
    "empty_masks": 0.1,
    "valid_transfers": 1000,
}
# Its classifier is frozen, so a round is one update of soft sampling.
_INFILL: dict[str, Any] = {
    "encoder": DEFAULT_ENCODER,
    "frozen_layers": None,  # by the encoder's depth
    "batch_size": 32,
    "lr": [3e-4],
    "generator_lr": 1e-4,
    "discriminator_lr": 0.0,
    "warmup_updates": 30,
    "discriminator_init": "encoder",
    "discriminator_warmup_updates": 0,
    "rounds": 200,
    "discriminator_steps": 0,
    "generator_steps": 1,
    "word_dropout": 0.0,
    "mask_widening": 0.0,
    "empty_masks": 0.3,
    "valid_transfers": 200,
    "fill_order": "one-by-one",
    "variety": 0.0,
    "overuse_weight": 1.0,
}
INFILL_RECONSTRUCTION_UPDATES = 300
SLIDES_EPOCHS = (10, 6)  # without and with soft sampling


def preset_settings(name: str, *, num_styles: int, embed_dim: int) -> dict[str, Any]:
    presets = {
        "default": {**_DEFAULT, "lr": [0.256 / embed_dim]},  # a wider model needs a lower rate
        "paper": {
            **_DEFAULT,
            "batch_size": 64 * num_styles,
            "lr": [1e-4],
            "discriminator_lr": 1e-4,
            "warmup_updates": 0,
            "discriminator_init": "random",
            "discriminator_warmup_updates": 0,
            "rounds": 500,
            "discriminator_steps": 10,
            "generator_steps": 5,
            "word_dropout": 0.1,
            "mask_widening": 0.0,
            "empty_masks": 0.0,
        },
    }
    return _named(name, presets)


def infill_settings(name: str) -> dict[str, Any]:
    slides = {
        "frozen_layers": 0,
        "lr": [2e-5],
        "generator_lr": 2e-5,
        "rounds": None,
        "empty_masks": 0.0,
        "fill_order": "together",
        "overuse_weight": 0.0,
    }
    return _named(name, {"default": dict(_INFILL), "paper": _INFILL | slides})


def _named(name: str, presets: dict[str, dict[str, Any]]) -> dict[str, Any]:
    if name not in presets:
        raise InputError(f"unknown preset {name!r}; the presets are {', '.join(presets)}")
    return presets[name]
