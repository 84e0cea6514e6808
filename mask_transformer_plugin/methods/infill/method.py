"""Mask and Infill as a `Method`, and its training defaults."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from fairseq import criterions

from ...data.datasets import SizedDataset
from ...data.prepared import PreparedFolder
from ...data.preprocessor import Analyser, load_subwords, save_subwords
from ...errors import InputError
from .. import run_length
from ..budget import BudgetRules
from ..checkpoints import Checkpoint, read_checkpoint
from ..exported import export_network, exported_config, with_exported_weights
from ..objective import Objective
from ..options import STYLE_CRITERION, apply_preset, fill, flag_of, noise_of
from ..protocol import Method, Options
from . import DEFAULT_ENCODER, DESCRIPTION
from .encoder import load_encoder
from .infiller import InfillConfig, Infiller
from .lexicon import InfillDataset, Lexicon
from .rewriter import InfillRewriter
from .soft_sampling import PHASE_COSTS, InfillObjective, SoftSamplingCriterion

# Its classifier is frozen, so a round is one update of soft sampling.
_DEFAULT: dict[str, Any] = {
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
_PAPER = {
    "frozen_layers": 0,
    "lr": [2e-5],
    "generator_lr": 2e-5,
    "rounds": None,
    "empty_masks": 0.0,
    "fill_order": "together",
    "overuse_weight": 0.0,
}
PRESETS = {"default": _DEFAULT, "paper": _DEFAULT | _PAPER}
_RECONSTRUCTION_UPDATES = 300
_FEWEST_USABLE = 30  # updates of reconstruction; --minutes warns if it leaves fewer
_PAPER_EPOCHS = (10, 6)  # without and with soft sampling


class MaskAndInfill(Method):
    description = DESCRIPTION

    def check_options(self, options: Options) -> None:
        load_encoder(str(options["encoder"]))

    def settle_options(self, args: Namespace, prepared: PreparedFolder, resumed: Checkpoint | None) -> None:
        _refuse_adversarial_options(args)
        run_length.keep_schedule(args, resumed)
        start = resumed
        if args.init_generator:
            start = read_checkpoint(Path(args.init_generator), prepared, weights=False)
        if start:
            _follow(args, start)
        apply_preset(args, PRESETS)
        per_epoch = run_length.settle_epochs(args, _examples_to_count(args, prepared, start), resumed)
        if args.preset == "paper":
            updates, rounds_share = _PAPER_EPOCHS[0] * per_epoch, _PAPER_EPOCHS[1] / sum(_PAPER_EPOCHS)
            fill(args, rounds=_PAPER_EPOCHS[1] * per_epoch)
        else:
            updates = min(_RECONSTRUCTION_UPDATES, run_length.EPOCHS_WITHOUT_DROPOUT * per_epoch)
            rounds_share = 0.5
        run_length.settle_two_stages(
            args, per_epoch, updates, rounds_share=rounds_share, warmup_is_given=True
        )
        run_length.settle_intervals(args, per_epoch, least=150)
        if resumed:  # it holds the whole encoder, so the hub is not asked
            args.init_generator = str(resumed.path)

    def budget_rules(self, args: Namespace, prepared: PreparedFolder) -> BudgetRules:
        sentences = sum(prepared.counts(args.train_subset))
        return run_length.two_stage_rules(
            args,
            sentences,
            costs=PHASE_COSTS,
            rounds_share=0.6,
            fewest_updates=_FEWEST_USABLE,
            most_epochs=_PAPER_EPOCHS[0],
        )

    def dataset(self, network: Infiller, prepared: PreparedFolder, options: Any) -> InfillDataset:
        split = prepared.split(options.train_subset)
        return InfillDataset(split, noise_of(options), options.seed, network.lexicon)

    def objective(self, task: Any, network: Infiller, criterion_options: Any) -> Objective:
        given = criterion_options
        if given._name == STYLE_CRITERION:
            criterion = SoftSamplingCriterion(
                task, network, eta=given.eta, temperature=given.tau, overuse=given.overuse_weight
            )
        else:
            criterion = criterions.build_criterion(given, task)
        return InfillObjective(network, criterion, task.cfg)

    def rewriter(self, network: Infiller, prepared: PreparedFolder, engine: str) -> InfillRewriter:
        return InfillRewriter(network, prepared.preprocessor, engine)

    def export(self, checkpoint: Checkpoint, prepared: PreparedFolder, folder: Path, *, half: bool) -> None:
        save_subwords(prepared.preprocessor.subwords, folder)
        network = Infiller(InfillConfig.from_dict(checkpoint.config), prepared.preprocessor)
        export_network(network, checkpoint, folder, half=half)

    def load(self, folder: Path, analyser: Analyser, device: torch.device, engine: str) -> InfillRewriter:
        preprocessor = analyser.with_subwords(load_subwords(folder))
        network = Infiller(InfillConfig.from_dict(exported_config(folder)), preprocessor)
        return InfillRewriter(with_exported_weights(network, folder, device), preprocessor, engine)


def _examples_to_count(args: Namespace, prepared: PreparedFolder, start: Checkpoint | None) -> SizedDataset:
    """Only --max-tokens needs their real sizes, which are in the encoder's pieces."""
    if args.max_tokens is None:
        return run_length.plain_sentences(args, prepared)
    scheme = InfillConfig.from_dict(start.config).scheme if start else load_encoder(args.encoder)[1]
    lexicon = Lexicon(scheme, [], prepared.preprocessor)
    return InfillDataset(prepared.split(args.train_subset), noise_of(args), args.seed, lexicon)


def _refuse_adversarial_options(args: Namespace) -> None:
    for name in ("discriminator_warmup_updates", "discriminator_steps", "discriminator_lr"):
        if getattr(args, name, None):
            raise InputError(f"{flag_of(name)} is not for {args.arch}, whose classifier is frozen")
    if getattr(args, "discriminator", None) == "conditional":
        raise InputError(f"--discriminator conditional is not for {args.arch}, whose classifier is a CNN")


def _follow(args: Namespace, start: Checkpoint) -> None:
    """Take the encoder and its settings from the checkpoint that the run starts from."""
    start.check_method(DESCRIPTION.name)
    saved = start.config
    fill(args, **{name: saved[name] for name in ("encoder", "frozen_layers", "fill_order", "variety")})
    for name in ("encoder", "frozen_layers"):
        if (given := getattr(args, name)) != saved[name]:
            raise InputError(f"{start.path} has {flag_of(name)} {saved[name]}, not {given}")
