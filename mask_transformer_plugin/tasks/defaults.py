"""Sound settings for whatever the fairseq-train line leaves out.

fairseq offers two hooks for this. The task's `add_args` changes the parser's defaults. The architecture's
function then sees all the parsed options, and settles those that depend on the corpus or on each other.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fairseq.models import register_model_architecture

from ..data.prepared import PreparedFolder
from ..models import generator, infiller
from ..models.config import ARCHITECTURES, INFILL_ARCHITECTURE, GeneratorConfig
from .arguments import check_ranges, fill, refuse_adversarial_options
from .earlier_runs import continue_earlier_run, follow_saved_infill
from .optimization import OPTIMIZER_NAME, SCHEDULER_NAME, PhasedRate, TorchAdam
from .presets import infill_settings, preset_settings
from .run_length import settle_run_length
from .validation import SCORE


def set_parser_defaults(parser: ArgumentParser) -> None:
    parser.set_defaults(num_workers=0)  # batches are cheap, and a worker would take a core from torch
    if parser.get_default("max_update") is None:  # not fairseq-train
        return
    # fairseq adds these only if the command line names them.
    TorchAdam.add_args(parser)
    PhasedRate.add_args(parser)
    parser._optionals.conflict_handler = "resolve"  # those that the line does name then replace these flags
    parser.set_defaults(
        optimizer=OPTIMIZER_NAME,
        lr_scheduler=SCHEDULER_NAME,
        adam_betas="(0.9, 0.98)",
        clip_norm=5.0,
        ddp_backend="legacy_ddp",  # the only one that lets a network sit out an update
        fp16_no_flatten_grads=True,  # likewise
        load_checkpoint_on_all_dp_ranks=True,  # fairseq's broadcast of it fails under `weights_only`
        keep_interval_updates=1,
        keep_last_epochs=1,
        **dict.fromkeys(["lr", "generator_lr", "discriminator_lr", "warmup_updates"]),
        **dict.fromkeys(
            ["save_interval_updates", "save_interval", "validate_interval", "best_checkpoint_metric"]
        ),
    )


def _apply_architecture(sizes: GeneratorConfig | None, args: Namespace) -> None:
    # fairseq calls this again, with `_name` set, whenever it builds the model.
    if hasattr(args, "max_update") and not hasattr(args, "_name"):
        if sizes is not None:
            fill(args, **{name: size for name, size in asdict(sizes).items() if name != "dropout"})
        _settle_training(args)


for _name, _sizes in ARCHITECTURES.items():
    register_model_architecture(generator.MODEL_NAME, _name)(partial(_apply_architecture, _sizes))
register_model_architecture(infiller.MODEL_NAME, INFILL_ARCHITECTURE)(partial(_apply_architecture, None))


def _settle_training(args: Namespace) -> None:
    prepared = PreparedFolder(Path(args.data))
    if is_infill := args.arch == INFILL_ARCHITECTURE:
        refuse_adversarial_options(args)
        preset = infill_settings(args.preset)
    else:
        preset = preset_settings(args.preset, num_styles=len(prepared.styles), embed_dim=args.embed_dim)
    if args.max_tokens is not None:
        del preset["batch_size"]
    continue_earlier_run(args, prepared)
    if is_infill and args.init_generator:
        follow_saved_infill(args, prepared)
    warmup_is_given = args.discriminator_warmup_updates is not None
    fill(args, **preset)
    fill(args, batch_size_valid=256 if args.max_tokens_valid is None else None)
    check_ranges(args, is_infill)

    settle_run_length(args, prepared, is_infill=is_infill, warmup_is_given=warmup_is_given)
    fill(args, best_checkpoint_metric=SCORE)
    args.maximize_best_checkpoint_metric |= args.best_checkpoint_metric == SCORE
