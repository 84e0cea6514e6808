"""The editor: a pretrained encoder-decoder that reads the whole source, taught by given or mined pairs."""

from typing import Any

from ...errors import InputError
from ..protocol import Description, Method, Options, as_options

ARCHITECTURE = "mask_editor"
DEFAULT_BACKBONE = "facebook/bart-base"
DEFAULT_LORA_RANK = 32
DEFAULT_MINED_PAIRS = 4000

# fairseq-train takes these too.
NETWORK_FLAGS: dict[str, dict[str, Any]] = {
    "pairs": {
        "action": "append",
        "metavar": "FILE",
        "help": "a table with a column for each style (repeatable)",
    },
    "backbone": {
        "metavar": "NAME",
        "help": f"a BART- or T5-like hub name or folder (default: {DEFAULT_BACKBONE})",
    },
    "lora_rank": {
        "type": int,
        "metavar": "N",
        "help": f"the adapter's rank; 0 tunes the whole backbone (default: {DEFAULT_LORA_RANK})",
    },
    "init": {"metavar": "MODEL", "help": "go on from this editor's model folder"},
}


def _load() -> Method:
    from .method import EditorMethod

    return EditorMethod()


def _fairseq_options(given: dict[str, Any], preset: str) -> Options:
    if preset != "default":  # fairseq's run would refuse it only after the mining
        raise InputError(f"the editor has no --preset {preset}")
    renamed = {"target_style" if name == "only_to" else name: value for name, value in given.items()}
    return as_options(renamed, preset)


DESCRIPTION = Description(
    name="editor",
    summary="tune a pretrained encoder-decoder on pairs, which it mines if you have none",
    model="style_editor",
    architectures=(ARCHITECTURE,),
    criterion="cross_entropy",
    load=_load,
    flags={
        **NETWORK_FLAGS,
        "mined_pairs": {
            "type": int,
            "metavar": "N",
            "help": f"the most pairs to mine from the corpus; 0 mines none (default: {DEFAULT_MINED_PAIRS})",
        },
        "only_to": {"metavar": "STYLE", "help": "learn to write this style alone, in less time"},
    },
    fairseq_options=_fairseq_options,
)
