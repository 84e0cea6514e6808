"""Mask Transformer as a `Method`, and its training defaults."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from fairseq import criterions

from ...data.datasets import ReconstructionDataset
from ...data.prepared import PreparedFolder
from ...data.preprocessor import Analyser, load_subwords, save_subwords
from ...data.vocabulary import fairseq_dictionary
from .. import run_length
from ..budget import BudgetRules
from ..checkpoints import Checkpoint
from ..exported import export_network, exported_config, with_exported_weights
from ..objective import Objective
from ..options import STYLE_CRITERION, apply_preset, check_at_least, fill, noise_of
from ..protocol import Method
from . import DESCRIPTION
from .adversarial import PHASE_COSTS, AdversarialObjective
from .config import ARCHITECTURES, GeneratorConfig
from .generator import StyleGenerator, config_from_arguments
from .rewriter import TransformerRewriter

_FEWEST_USABLE = 300  # updates of reconstruction; --minutes warns if it leaves fewer


def presets(*, num_styles: int, embed_dim: int) -> dict[str, dict[str, Any]]:
    default = {
        "batch_size": 64,
        "lr": [0.256 / embed_dim],  # a wider model needs a lower rate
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
    paper = {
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
    }
    return {"default": default, "paper": default | paper}


class MaskTransformer(Method):
    description = DESCRIPTION

    def settle_options(self, args: Namespace, prepared: PreparedFolder, resumed: Checkpoint | None) -> None:
        sizes = asdict(ARCHITECTURES[args.arch])
        del sizes["dropout"]
        fill(args, **sizes)
        if resumed:
            resumed.check_same(args, *sizes)
        run_length.keep_schedule(args, resumed)
        warmup_is_given = args.discriminator_warmup_updates is not None
        check_at_least(args, "discriminator_steps", 1)
        apply_preset(args, presets(num_styles=len(prepared.styles), embed_dim=args.embed_dim))
        per_epoch = run_length.settle_epochs(args, run_length.plain_sentences(args, prepared), resumed)
        # One epoch of a large corpus, and more of a small one.
        updates = max(per_epoch, min(2000, 30 * per_epoch))
        run_length.settle_two_stages(
            args, per_epoch, updates, rounds_share=0.25, warmup_is_given=warmup_is_given
        )
        run_length.settle_intervals(args, per_epoch)

    def budget_rules(self, args: Namespace, prepared: PreparedFolder) -> BudgetRules:
        sentences = sum(prepared.counts(args.train_subset))
        return run_length.two_stage_rules(
            args,
            sentences,
            costs=PHASE_COSTS,
            rounds_share=0.3,
            fewest_updates=_FEWEST_USABLE,
            most_epochs=60,
        )

    def dataset(
        self, network: StyleGenerator, prepared: PreparedFolder, options: Any
    ) -> ReconstructionDataset:
        return ReconstructionDataset(prepared.split(options.train_subset), noise_of(options), options.seed)

    def objective(self, task: Any, network: StyleGenerator, criterion_options: Any) -> Objective:
        criterion = criterions.build_criterion(criterion_options, task)
        if criterion_options._name == STYLE_CRITERION:
            return AdversarialObjective(network, criterion, task.cfg)
        return Objective(network, criterion)

    def rewriter(self, network: StyleGenerator, prepared: PreparedFolder, engine: str) -> TransformerRewriter:
        return TransformerRewriter(network, prepared.preprocessor, engine)

    def export(self, checkpoint: Checkpoint, prepared: PreparedFolder, folder: Path, *, half: bool) -> None:
        subwords, config = prepared.preprocessor.subwords, config_from_arguments(checkpoint.options["model"])
        save_subwords(subwords, folder)
        export_network(StyleGenerator(config, fairseq_dictionary(subwords)), checkpoint, folder, half=half)

    def load(
        self, folder: Path, analyser: Analyser, device: torch.device, engine: str
    ) -> TransformerRewriter:
        subwords = load_subwords(folder)
        network = StyleGenerator(GeneratorConfig(**exported_config(folder)), fairseq_dictionary(subwords))
        network = with_exported_weights(network, folder, device)
        return TransformerRewriter(network, analyser.with_subwords(subwords), engine)
