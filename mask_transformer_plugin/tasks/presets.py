"""Named sets of training settings. Keys are fairseq-train's options; the user's flags win over them."""

from typing import Any

from ..errors import InputError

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
}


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
    if name not in presets:
        raise InputError(f"unknown preset {name!r}; the presets are {', '.join(presets)}")
    return presets[name]
