"""The task's options. Those without a default are settled by the preset or by the corpus's size."""

# fairseq reads `Optional[...]` from these annotations, and does not know `... | None`.
# ruff: noqa: UP045

from dataclasses import dataclass
from typing import Optional

from omegaconf import II, MISSING

from ..methods.options import MethodOptions, option
from ..search.options import DEFAULT_STRENGTH, PLAIN

TASK_NAME = "masked_style_transfer"


@dataclass
class MaskedStyleTransferConfig(MethodOptions):
    data: str = option("the folder written by `mask-transformer prepare`", MISSING)

    target_style: Optional[str] = option("the style to transfer into (default: each other style)")
    source_style: Optional[str] = option(
        "the style of the input (default: its label, or the classifier's prediction)"
    )

    mask_share: Optional[float] = option("mask this share of words (default: the checkpoint's, or prepare's)")
    decoding: str = option("plain (one search for each sentence) or guided (ranked candidates)", PLAIN)
    strength: float = option(
        "from 0 to 1: higher changes the style more surely, and keeps less", DEFAULT_STRENGTH
    )
    engine: str = option("for greedy decoding: torch, or ctranslate2 (int8, on the CPU)", "torch")
    keep_file: Optional[str] = option("words, phrases and /patterns/ that must survive, one a line")
    add_file: Optional[str] = option("words, phrases and /patterns/ that are always masked, one a line")
    ban_file: Optional[str] = option(
        "words and phrases that are no markers and are never written, one a line"
    )
    marked: bool = option("fairseq-interactive: mask a line with [[double brackets]] there alone", False)

    valid_transfers: Optional[int] = option("how many transfers of the valid split each validation scores")
    cpu_precision: str = option(
        "of training on a CPU: fp32, bf16, or auto (bf16 where the CPU has it natively)", "auto"
    )

    seed: int = II("common.seed")
    train_subset: str = II("dataset.train_subset")
    patience: int = II("checkpoint.patience")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    max_update: int = II("optimization.max_update")
