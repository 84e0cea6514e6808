"""Mask Transformer: an encoder-decoder that learns from scratch, against a discriminator."""

from typing import Any

from ..protocol import Description, Method
from .config import ARCHITECTURES


def _load() -> Method:
    from .method import MaskTransformer

    return MaskTransformer()


def _fairseq_options(given: dict[str, Any], preset: str) -> dict[str, str]:
    architecture = "mask_transformer" if preset == "paper" else "mask_transformer_small"
    return {"arch": architecture, "discriminator": "multiclass"} | given


DESCRIPTION = Description(
    name="transformer",
    summary="train from scratch",
    model="style_generator",
    architectures=tuple(ARCHITECTURES),
    criterion="style_discriminator",
    load=_load,
    own_options=("reconstruction_weight", "discriminator_init", "train_subset", "ddp_backend"),
    has_fairseq_search=True,
    flags={
        "arch": {
            "choices": ARCHITECTURES,
            "help": "the sizes (default: mask_transformer_small; mask_transformer with --preset paper)",
        },
        "discriminator": {
            "choices": ["multiclass", "conditional"],
            "help": "the kind of discriminator (default: multiclass)",
        },
    },
    fairseq_options=_fairseq_options,
)
