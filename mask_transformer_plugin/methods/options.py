"""The methods' options among fairseq's, and helpers for filling them in.

Those of decoding and of the schedule belong to the task, since fairseq-generate parses no others and the
learning rate's scheduler reads them. An option without a default is settled by the method.
"""

# fairseq reads `Optional[...]` from these annotations, and does not know `... | None`.
# ruff: noqa: UP045

from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum, FairseqDataclass

from ..data.datasets import Noise
from ..errors import InputError
from .schedule import SCHEDULE_OPTIONS

STYLE_CRITERION = "style_discriminator"
RUN_BY_TRAIN = "run_by_train"  # `mask-transformer train` sets this among the defaults of fairseq's parser


def option(description: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": description})


@dataclass
class MethodOptions(FairseqDataclass):
    fill_order: Optional[str] = option("mask_infill: one-by-one or together (default: the checkpoint's)")
    variety: Optional[float] = option(
        "mask_infill: from 0 to 1, how far to favour rarer words (default: the checkpoint's)"
    )

    preset: str = option("a named set of training settings: default or paper", "default")
    reconstruction_updates: Optional[int] = option("updates of reconstruction alone, before the rounds")
    discriminator_warmup_updates: Optional[int] = option(
        "updates of the discriminator alone, before the rounds"
    )
    rounds: Optional[int] = option(
        "rounds of alternating updates, unless --max-update or --max-epoch is given"
    )
    discriminator_steps: Optional[int] = option("the discriminator's updates in a round (n_d)")
    generator_steps: Optional[int] = option("the generator's updates in a round (n_g)")
    discriminator_init: Optional[str] = option("encoder (a copy of the generator's) or random")
    init_generator: Optional[str] = option(
        "start from the generator in this checkpoint, with no reconstruction"
    )

    word_dropout: Optional[float] = option("chance of dropping each unmasked word in reconstruction")
    mask_widening: Optional[float] = option(
        "chance of masking one more word in reconstruction, again and again"
    )
    empty_masks: Optional[float] = option("chance of adding a mask that stands for nothing in reconstruction")


def check_method_options(options: MethodOptions) -> None:
    if options.fill_order not in (None, "one-by-one", "together"):
        raise InputError(f"--fill-order must be one-by-one or together; got {options.fill_order!r}")
    if not 0 <= (options.variety or 0) <= 1:
        raise InputError(f"--variety must be from 0 to 1; got {options.variety}")


def noise_of(options: MethodOptions | Namespace) -> Noise:
    return Noise(options.word_dropout or 0, options.mask_widening or 0, options.empty_masks or 0)


@dataclass
class StyleCriterionOptions(FairseqDataclass):
    """`--criterion style_discriminator` is each paper's second stage."""

    discriminator: ChoiceEnum(["multiclass", "conditional"]) = option(  # type: ignore[valid-type]
        "the kind of discriminator", "multiclass"
    )
    reconstruction_weight: float = option(
        "weight of the reconstruction loss against the style loss, in rounds", 0.25
    )
    eta: float = option("mask_infill: weight of the classifier's loss", 8.0)
    tau: float = option("mask_infill: temperature of soft sampling", 1.0)
    overuse_weight: Optional[float] = option(
        "mask_infill: weight of the loss on words that fill too many masks"
    )


def is_stock_command(args: Namespace) -> bool:
    return not getattr(args, RUN_BY_TRAIN, False)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def fill(args: Namespace, **defaults: object) -> None:
    for name, value in defaults.items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)


def apply_preset(args: Namespace, presets: dict[str, dict[str, Any]]) -> None:
    """A preset's keys are fairseq-train's options. The user's flags win over them."""
    if args.preset not in presets:
        raise InputError(f"unknown preset {args.preset!r}; the presets are {', '.join(presets)}")
    settings = dict(presets[args.preset])
    if args.max_tokens is not None:
        del settings["batch_size"]
    fill(args, **settings)
    lowest = dict.fromkeys([*SCHEDULE_OPTIONS, "rounds"], 0) | {"generator_steps": 1, "valid_transfers": 1}
    for name, bound in lowest.items():
        check_at_least(args, name, bound)
    for name in ("word_dropout", "mask_widening", "empty_masks"):
        if not 0 <= (value := getattr(args, name) or 0) <= 1:
            raise InputError(f"{flag_of(name)} must be from 0 to 1; got {value}")
    if args.discriminator_init not in (None, "encoder", "random"):
        raise InputError(f"--discriminator-init must be encoder or random; got {args.discriminator_init!r}")


def check_at_least(args: Namespace, name: str, bound: int) -> None:
    if (value := getattr(args, name)) is not None and value < bound:
        raise InputError(f"{flag_of(name)} must be at least {bound}; got {value}")
