"""Mask and Infill: a pretrained masked language model fills each mask with one word."""

from ..protocol import Description, Method

ARCHITECTURE = "mask_infill"
DEFAULT_ENCODER = "google-bert/bert-base-uncased"


def _load() -> Method:
    from .method import MaskAndInfill

    return MaskAndInfill()


DESCRIPTION = Description(
    name="infill",
    summary="fill masks with a pretrained encoder",
    model="attribute_mlm",
    architectures=(ARCHITECTURE,),
    criterion="style_discriminator",
    load=_load,
    own_options=("fill_order", "variety", "eta", "tau", "overuse_weight", "train_subset", "sampling"),
    flags={
        "encoder": {"metavar": "NAME", "help": f"a BERT-like hub name or folder (default: {DEFAULT_ENCODER})"}
    },
    fairseq_options=lambda given, preset: {"arch": ARCHITECTURE, "encoder": DEFAULT_ENCODER} | given,
)
