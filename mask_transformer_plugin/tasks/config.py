"""The task's options. Those without a default are settled by the preset or by the corpus's size."""

# fairseq reads `Optional[...]` from these annotations, and does not know `... | None`.
# ruff: noqa: UP045

from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.dataclass import FairseqDataclass
from omegaconf import II, MISSING

from ..decoding.controls import DEFAULT_STRENGTH, PLAIN

TASK_NAME = "masked_style_transfer"


def _option(description: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": description})


@dataclass
class MaskedStyleTransferConfig(FairseqDataclass):
    data: str = _option("the folder written by `mask-transformer prepare`", MISSING)

    target_style: Optional[str] = _option("the style to transfer into (default: each other style)")
    source_style: Optional[str] = _option(
        "the style of the input (default: its label, or the classifier's guess)"
    )

    mask_share: Optional[float] = _option(
        "mask this share of words (default: the checkpoint's, or prepare's)"
    )
    decoding: str = _option("plain (one search for each sentence) or guided (ranked candidates)", PLAIN)
    strength: float = _option(
        "from 0 to 1: higher changes the style more surely, and keeps less", DEFAULT_STRENGTH
    )
    engine: str = _option("for greedy decoding: torch, or ctranslate2 (int8, on the CPU)", "torch")
    keep_file: Optional[str] = _option("words, phrases and /patterns/ that must survive, one a line")
    add_file: Optional[str] = _option("words, phrases and /patterns/ that are always masked, one a line")
    ban_file: Optional[str] = _option(
        "words and phrases that are no markers and are never written, one a line"
    )
    marked: bool = _option("fairseq-interactive: mask a line with [[double brackets]] there alone", False)
    fill_order: Optional[str] = _option("mask_infill: one-by-one or together (default: the checkpoint's)")
    variety: Optional[float] = _option(
        "mask_infill: from 0 to 1, how far to favour rarer words (default: the checkpoint's)"
    )

    preset: str = _option("a named set of training settings: default or paper", "default")
    reconstruction_updates: Optional[int] = _option("updates of reconstruction alone, before the rounds")
    discriminator_warmup_updates: Optional[int] = _option(
        "updates of the discriminator alone, before the rounds"
    )
    rounds: Optional[int] = _option(
        "rounds of alternating updates, unless --max-update or --max-epoch is given"
    )
    discriminator_steps: Optional[int] = _option("the discriminator's updates in a round (n_d)")
    generator_steps: Optional[int] = _option("the generator's updates in a round (n_g)")
    discriminator_init: Optional[str] = _option("encoder (a copy of the generator's) or random")
    init_generator: Optional[str] = _option(
        "start from the generator in this checkpoint, with no reconstruction"
    )

    word_dropout: Optional[float] = _option("chance of dropping each unmasked word in reconstruction")
    mask_widening: Optional[float] = _option(
        "chance of masking one more word in reconstruction, again and again"
    )
    empty_masks: Optional[float] = _option(
        "chance of adding a mask that stands for nothing in reconstruction"
    )
    valid_transfers: Optional[int] = _option("how many transfers of the valid split each validation scores")
    cpu_precision: str = _option(
        "of training on a CPU: fp32, bf16, or auto (bf16 where the CPU has it natively)", "auto"
    )

    seed: int = II("common.seed")
    train_subset: str = II("dataset.train_subset")
    patience: int = II("checkpoint.patience")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    max_update: int = II("optimization.max_update")
