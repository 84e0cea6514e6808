"""Filling in and checking the options that fairseq-train has parsed."""

from argparse import Namespace
from dataclasses import fields

from ..criterions.schedule import Schedule
from ..errors import InputError

SCHEDULE_OPTIONS = [setting.name for setting in fields(Schedule)]


def fill(args: Namespace, **defaults: object) -> None:
    for name, value in defaults.items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)


def refuse_adversarial_options(args: Namespace) -> None:
    for name in ("discriminator_warmup_updates", "discriminator_steps", "discriminator_lr"):
        if getattr(args, name, None):
            raise InputError(f"--{name.replace('_', '-')} is not for {args.arch}, whose classifier is frozen")
    if getattr(args, "discriminator", None) == "conditional":
        raise InputError(f"--discriminator conditional is not for {args.arch}, whose classifier is a CNN")


def check_ranges(args: Namespace, is_infill: bool) -> None:
    lowest = dict.fromkeys([*SCHEDULE_OPTIONS, "rounds"], 0)
    lowest |= {"discriminator_steps": 0 if is_infill else 1, "generator_steps": 1, "valid_transfers": 1}
    for name, bound in lowest.items():
        if (value := getattr(args, name)) is not None and value < bound:
            raise InputError(f"--{name.replace('_', '-')} must be at least {bound}; got {value}")
    for name in ("word_dropout", "mask_widening", "empty_masks"):
        if not 0 <= (value := getattr(args, name)) <= 1:
            raise InputError(f"--{name.replace('_', '-')} must be from 0 to 1; got {value}")
    if args.discriminator_init not in ("encoder", "random"):
        raise InputError(f"--discriminator-init must be encoder or random; got {args.discriminator_init!r}")
