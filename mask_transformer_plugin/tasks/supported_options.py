"""Where each option of fairseq's three commands works. Anywhere else, it is refused while parsing.

An option that is given its default value asks for nothing, and always passes. The flags that come with the
chosen architecture, criterion, optimizer, scheduler or scorer need no row.
"""

import logging
import os
import re
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq import utils
from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.registry import REGISTRIES
from omegaconf import MISSING

from ..data.prepared import PreparedFolder
from ..errors import InputError
from ..methods.checkpoints import LAST_CHECKPOINT, read_checkpoint
from ..methods.options import RUN_BY_TRAIN, STYLE_CRITERION, flag_of
from ..methods.protocol import Description
from ..methods.registry import METHODS, method_of_architecture
from ..methods.run_length import is_launched_by_torchrun, training_processes
from ..search.options import DEFAULT_STRENGTH, GUIDED
from .optimization import OPTIMIZER_NAME, SCHEDULER_NAME
from .resuming import with_suffix
from .validation import MEASURES, SCORE

logger = logging.getLogger(__name__)

TRAIN, GENERATE, INTERACTIVE = ("fairseq-train",), ("fairseq-generate",), ("fairseq-interactive",)
DECODING = GENERATE + INTERACTIVE
ALL = TRAIN + DECODING
_STOCK_CRITERIA = ("cross_entropy", "label_smoothed_cross_entropy")
_SCORER_LIBRARIES = {"wer": "editdistance", "bert_score": "bert_score"}


@dataclass
class CommandLine:
    command: str
    args: Namespace

    @cached_property
    def prepared(self) -> PreparedFolder:
        return PreparedFolder(Path(self.args.data))

    @cached_property
    def method(self) -> Description:
        """In decoding, that of the checkpoints."""
        if self.trains:
            return method_of_architecture(self.args.arch).description
        if not self.args.path:
            raise InputError(f"{self.command} needs --path CHECKPOINT")
        first, *others = (
            read_checkpoint(
                Path(with_suffix(path, self.args.checkpoint_suffix)), self.prepared, weights=False
            )
            for path in utils.split_paths(self.args.path)
        )
        for other in others:
            other.check_method(first.method)
        return METHODS[first.method]

    @property
    def trains(self) -> bool:
        return self.command in TRAIN

    @property
    def on_gpu(self) -> bool:
        return torch.cuda.is_available() and not self.args.cpu

    @property
    def has_fairseq_search(self) -> bool:
        args = self.args
        controls = (args.decoding == GUIDED, args.marked, args.keep_file, args.add_file, args.ban_file)
        return self.method.has_fairseq_search and args.strength == DEFAULT_STRENGTH and not any(controls)


# It says what is wrong, in words that follow the option's flag, or gives None.
Check = Callable[[CommandLine], str | None]


def needs(what: str, holds: Callable[[CommandLine], Any]) -> Check:
    return lambda line: None if holds(line) else f"needs {what}"


def needs_flag(*names: str) -> Check:
    flags = " or ".join(map(flag_of, names))
    return needs(flags, lambda line: any(getattr(line.args, name) for name in names))


def needs_library(*names: str) -> Check:
    return needs(f"the library {names[0]}", lambda line: any(map(find_spec, names)))


def taken_by_method(name: str) -> Check:
    def check(line: CommandLine) -> str | None:
        architecture = line.args.arch if line.trains else line.method.architectures[0]
        return None if name in line.method.own_options else f"is not for {architecture}"

    return check


def one_of(name: str, values: str) -> Check:
    def check(line: CommandLine) -> str | None:
        given, known = getattr(line.args, name), values.split()
        return None if given in known else f"must be one of {', '.join(known)} with this task; got {given}"

    return check


def at_least(name: str, bound: int) -> Check:
    def check(line: CommandLine) -> str | None:
        lowest = np.array(getattr(line.args, name), dtype=int).min()  # it may be a list, or still a string
        return None if lowest >= bound else f"must be at least {bound}; got {lowest}"

    return check


def refused(why: str) -> Check:
    return lambda line: f"is not supported: {why}"


def _check_world_size(line: CommandLine) -> str | None:
    args = line.args
    if not line.trains:
        is_shard = 0 <= args.distributed_rank < args.distributed_world_size
        return None if is_shard else "needs --distributed-rank to be from 0 to one below the world size"
    if training_processes(args) == 1 or is_launched_by_torchrun() or args.distributed_port > 0:
        return None
    if args.distributed_init_method:  # several machines, or processes that the user starts
        can_start = line.on_gpu or args.distributed_no_spawn
    else:
        can_start = line.on_gpu and args.distributed_world_size <= torch.cuda.device_count()
    return None if can_start else "needs a GPU for each process; on CPUs, start the processes with torchrun"


def _check_valid_subsets(line: CommandLine) -> str | None:
    subsets = line.args.valid_subset.split(",")
    if line.args.train_subset in subsets:
        return f"makes {line.args.train_subset} both the split to train on and one to validate on"
    for subset in subsets:
        line.prepared.counts(subset)  # refuses an unknown one
    return None


def _check_max_tokens(line: CommandLine) -> str | None:
    """fairseq leaves out a train sentence that does not fit, but fails on any other when it gets there."""
    args = line.args
    if line.command in INTERACTIVE or (line.trains and args.disable_validation):
        return None
    limit = int((line.trains and args.max_tokens_valid) or args.max_tokens or 0)
    for subset in args.valid_subset.split(",") if line.trains else [args.gen_subset]:
        if (longest := line.prepared.split(subset).sizes.max(initial=0)) > limit:
            return f"leaves no room for the longest sentence of the {subset} split, of {longest} tokens"
    return None


def _check_metric(line: CommandLine) -> str | None:
    losses = (
        "reconstruction_loss" if line.args.criterion in (STYLE_CRITERION, line.method.criterion) else "ppl"
    )
    if line.args.criterion == "label_smoothed_cross_entropy":
        losses += " nll_loss accuracy" if line.args.report_accuracy else " nll_loss"
    return one_of("best_checkpoint_metric", f"{SCORE} {' '.join(MEASURES)} num_updates loss {losses}")(line)


def _check_criterion(line: CommandLine) -> str | None:
    known = dict.fromkeys([*_STOCK_CRITERIA, STYLE_CRITERION, line.method.criterion])
    return one_of("criterion", " ".join(known))(line)


def _check_scheduler(line: CommandLine) -> str | None:
    args = line.args
    if args.lr_scheduler == "inverse_sqrt" and args.warmup_updates == 0:
        return "inverse_sqrt needs --warmup-updates above 0"
    if args.lr_scheduler == "tri_stage" and not (
        args.phase_ratio or args.warmup_steps or args.hold_steps or args.decay_steps
    ):
        return "tri_stage needs --phase-ratio, or the steps of its stages"
    return None


def _check_scoring(line: CommandLine) -> str | None:
    if line.args.scoring == "meteor":
        return "meteor is not supported: fairseq gives NLTK untokenized text"
    library = _SCORER_LIBRARIES.get(line.args.scoring)
    return needs_library(library)(line) if library else None


def _check_sampling(line: CommandLine) -> str | None:
    if line.method.has_fairseq_search:
        return _FAIRSEQ_SEARCH(line)
    if "sampling" not in line.method.own_options:
        return f"is not for the {line.method.name} method, which does not sample"
    return "is for plain decoding" if line.args.decoding == GUIDED else None


def _chooses_one_search(line: CommandLine) -> bool:
    args = line.args
    kinds = [args.diverse_beam_groups > 0, args.diversity_rate > 0, args.match_source_len, args.constraints]
    return sum(map(bool, [args.sampling, *kinds])) <= 1


def _fits_torch_ddp(line: CommandLine) -> bool:
    """It wants a gradient for every weight in every update."""
    is_plain = "ddp_backend" in line.method.own_options and line.args.criterion != STYLE_CRITERION
    return is_plain or training_processes(line.args) == 1 or line.args.ddp_backend in _LEGACY_DDP


def _loads_one_way(line: CommandLine) -> bool:
    args = line.args
    others = [args.restore_file != LAST_CHECKPOINT, args.continue_once]
    resets = [args.reset_optimizer, args.reset_lr_scheduler, args.reset_meters, args.reset_dataloader]
    return not any([*others, *resets]) if args.finetune_from_model else not all(others)


_LEGACY_DDP = ("legacy_ddp", "no_c10d")
_GPU = needs("a GPU; on a CPU, use --cpu-precision", lambda line: line.on_gpu or not line.trains)
_PHASED = needs(f"--lr-scheduler {SCHEDULER_NAME}", lambda line: line.args.lr_scheduler == SCHEDULER_NAME)
_ROUNDS = needs(f"--criterion {STYLE_CRITERION}", lambda line: line.args.criterion == STYLE_CRITERION)
_VALIDATION = needs("validation", lambda line: not line.args.disable_validation)
_FAIRSEQ_SEARCH = needs(
    "fairseq's own search: an --arch that has it, and plain decoding without --strength, --marked or a word "
    "file",
    lambda line: line.has_fairseq_search,
)


class Row(NamedTuple):
    options: str  # by their names in fairseq's namespace
    commands: tuple[str, ...]  # those in which they work
    checks: tuple[Check, ...]
    is_lenient: bool


def row(options: str, commands: tuple[str, ...], *checks: Check, lenient: bool = False) -> Row:
    """`lenient` warns and goes on, for harmless options that commands written for earlier releases pass."""
    return Row(options, commands, checks, lenient)


# An option may have several rows, and must pass them all.
# fmt: off
TABLE = [
    *(row(name, ALL, at_least(name, 1))
      for name in ("batch_size", "batch_size_valid", "max_tokens", "max_tokens_valid", "update_freq", "beam",
                   "required_batch_size_multiple", "log_interval", "save_interval", "validate_interval",
                   "nbest")),
    *(row(name, ALL, at_least(name, 0))
      for name in ("max_update", "max_epoch", "num_workers", "data_buffer_size", "seed")),

    # The plugin's own. A method refuses those of the schedule and the noise that it has no use for.
    row("data task user_dir mask_share source_style target_style", ALL),
    *(row(name, ALL, taken_by_method(name)) for name in ("fill_order", "variety", "discriminator_init")),
    *(row(name, TRAIN, taken_by_method(name))
      for name in ("eta", "tau", "overuse_weight", "reconstruction_weight", "train_subset")),
    row("arch preset init_generator reconstruction_updates word_dropout mask_widening empty_masks "
        "valid_transfers cpu_precision", TRAIN, lenient=True),
    row("rounds discriminator_warmup_updates discriminator_steps generator_steps discriminator_init",
        TRAIN, _ROUNDS, lenient=True),
    row("generator_lr discriminator_lr", TRAIN, _PHASED, lenient=True),
    row("use_old_adam fp16_adam_stats", TRAIN,
        needs("--optimizer adam", lambda line: line.args.optimizer == "adam"), lenient=True),
    row("fp16_adam_stats", TRAIN, needs("the library apex, and a GPU",
        lambda line: line.args.optimizer != "adam" or (line.on_gpu and find_spec("apex")))),
    row("decoding strength engine keep_file add_file ban_file", DECODING, lenient=True),
    row("marked", INTERACTIVE, lenient=True),

    # Logging
    row("no_progress_bar log_interval log_format", ALL),
    row("log_file", TRAIN),
    row("tensorboard_logdir", TRAIN, needs_library("tensorboard", "tensorboardX")),
    row("wandb_project", TRAIN, needs_library("wandb")),
    row("aim_repo aim_run_hash", TRAIN, needs_library("aim")),
    row("azureml_logging", TRAIN, needs_library("azureml")),
    row("profile", TRAIN, needs("a GPU", lambda line: line.on_gpu)),
    row("reset_logging suppress_crashes", ALL, refused("it is for fairseq-hydra-train")),

    # Devices and precision
    row("cpu seed", ALL),
    row("empty_cache_freq", TRAIN),
    row("fp16", ALL, _GPU),
    row("amp", TRAIN, _GPU,
        needs("--fp16 left out", lambda line: not line.args.fp16 and not line.args.memory_efficient_fp16)),
    row("memory_efficient_fp16", ALL, _GPU,
        needs("--optimizer adam", lambda line: not line.trains or line.args.optimizer == "adam")),
    row("fp16_init_scale min_loss_scale", TRAIN, needs_flag("fp16", "memory_efficient_fp16", "amp")),
    row("fp16_no_flatten_grads fp16_scale_window fp16_scale_tolerance threshold_loss_scale "
        "on_cpu_convert_precision", TRAIN, needs_flag("fp16", "memory_efficient_fp16")),
    row("amp_batch_retries", TRAIN, needs_flag("amp")),
    row("amp_init_scale amp_scale_window", ALL, refused("fairseq misreads it; --fp16-init-scale works")),
    row("tpu bf16 memory_efficient_bf16", ALL, refused("it selects a TPU; on a CPU, use --cpu-precision")),
    row("quantization_config_path", ALL, refused("a quantized checkpoint could not be exported")),

    # Data
    row("max_tokens batch_size skip_invalid_size_inputs_valid_test", ALL),
    row("num_workers data_buffer_size required_batch_size_multiple", TRAIN + GENERATE),
    row("curriculum grouped_shuffling update_epoch_batch_itr update_ordered_indices_seed "
        "skip_remainder_batch ignore_unused_valid_subsets", TRAIN),
    row("train_subset valid_subset", TRAIN, _check_valid_subsets),
    row("gen_subset", GENERATE, lambda line: one_of("gen_subset", " ".join(line.prepared.splits))(line)),
    row("max_tokens max_tokens_valid", ALL, _check_max_tokens),
    row("dataset_impl", ALL, one_of("dataset_impl", "mmap")),
    row("bpe tokenizer", ALL, refused("the prepared folder has its own words and subwords")),
    row("combine_valid_subsets", ALL, refused("a prepared folder has one valid split")),
    row("num_shards shard_id", ALL,
        refused("fairseq ignores it; decode in shards with --distributed-world-size and --distributed-rank")),
    row("required_seq_len_multiple fix_batches_to_gpus use_plasma_view plasma_path", ALL,
        refused("this task's datasets do not use it")),

    # Optimization
    row("max_epoch max_update stop_time_hours clip_norm sentence_avg update_freq", TRAIN),
    row("criterion", TRAIN, _check_criterion),
    row("ignore_prefix_size", ALL, refused("this task's targets have no prefix")),
    row("optimizer", TRAIN,
        one_of("optimizer", f"{OPTIMIZER_NAME} adam adamax adadelta adafactor adagrad nag sgd")),
    row("lr_scheduler", TRAIN,
        one_of("lr_scheduler", f"{SCHEDULER_NAME} fixed inverse_sqrt cosine polynomial_decay step tri_stage "
               "triangular manual reduce_lr_on_plateau")),
    row("lr_scheduler", TRAIN, _check_scheduler),
    row("lr", TRAIN, needs("one rate, or --lr-scheduler fixed",
                           lambda line: len(line.args.lr) == 1 or line.args.lr_scheduler == "fixed")),
    row("stop_min_lr", TRAIN, needs("one of fairseq's own schedulers, such as --lr-scheduler fixed",
                                    lambda line: line.args.lr_scheduler != SCHEDULER_NAME)),
    row("store_ema ema_decay ema_start_update ema_seed_model ema_update_freq ema_fp32", ALL,
        refused("validation, decoding and export never read the averaged weights")),

    # Validation and checkpoints
    row("disable_validation validate_interval validate_interval_updates validate_after_updates "
        "fixed_validation_seed max_tokens_valid batch_size_valid max_valid_steps "
        "maximize_best_checkpoint_metric", TRAIN),
    row("patience keep_best_checkpoints", TRAIN, _VALIDATION),
    row("best_checkpoint_metric", TRAIN, _check_metric),
    row("save_dir save_interval save_interval_updates keep_interval_updates keep_interval_updates_pattern "
        "keep_last_epochs no_save no_epoch_checkpoints no_last_checkpoints no_save_optimizer_state "
        "restore_file reset_dataloader reset_lr_scheduler reset_meters reset_optimizer optimizer_overrides "
        "load_checkpoint_on_all_dp_ranks", TRAIN),
    row("finetune_from_model continue_once", TRAIN,
        needs("the other options for loading a checkpoint left out", _loads_one_way)),
    # After a digit, one run's checkpoint could have another's name. fairseq also reads it as a pattern.
    row("checkpoint_suffix", ALL,
        needs("letters, digits, - and _ alone, and no digit first",
              lambda line: re.fullmatch(r"(?!\d)[\w-]+", line.args.checkpoint_suffix))),
    row("write_checkpoints_asynchronously", ALL, refused("fairseq then writes no checkpoint_last.pt")),

    # Several processes
    row("distributed_world_size distributed_rank", TRAIN + GENERATE, _check_world_size),
    row("distributed_init_method", TRAIN, _check_world_size,
        needs("--distributed-world-size", lambda line: training_processes(line.args) > 1)),
    row("distributed_port", TRAIN,
        needs("a SLURM job", lambda line: {"SLURM_STEP_NODELIST", "SLURM_JOB_NODELIST"} & set(os.environ))),
    row("distributed_rank", TRAIN + GENERATE,
        lambda line: needs_flag("distributed_init_method")(line) if line.trains else None),
    row("distributed_backend distributed_no_spawn device_id heartbeat_timeout all_gather_list_size", TRAIN),
    row("ddp_backend", TRAIN, one_of("ddp_backend", "legacy_ddp no_c10d pytorch_ddp c10d"),
        needs("to be legacy_ddp, which lets weights sit out an update", _fits_torch_ddp)),
    row("ddp_comm_hook bucket_cap_mb find_unused_parameters gradient_as_bucket_view broadcast_buffers", TRAIN,
        needs("--ddp-backend pytorch_ddp", lambda line: line.args.ddp_backend not in _LEGACY_DDP)),
    row("use_bmuf slowmo_momentum slowmo_base_algorithm localsgd_frequency nprocs_per_node", ALL,
        refused("the processes must share their gradients in every update")),
    row("model_parallel_size checkpoint_shard_count zero_sharding no_reshard_after_forward "
        "fp32_reduce_scatter cpu_offload use_sharded_state not_fsdp_flatten_parameters "
        "pipeline_model_parallel pipeline_balance pipeline_devices pipeline_chunks pipeline_checkpoint "
        "pipeline_encoder_balance pipeline_encoder_devices pipeline_decoder_balance pipeline_decoder_devices",
        ALL, refused("a model and its optimizer cannot be split between devices")),

    # Decoding
    row("beam nbest", DECODING),
    row("nbest", DECODING, needs("a --beam at least as large, in fairseq's own search",
        lambda line: line.args.nbest <= line.args.beam or not line.has_fairseq_search)),
    row("post_process", DECODING, needs("the value sentencepiece, or none",
        lambda line: line.args.post_process in ("sentencepiece", "none", "subword_nmt", "@@ "))),
    row("path", DECODING, lambda line: None if len(utils.split_paths(line.args.path)) == 1
        or line.has_fairseq_search else f"with several checkpoints {_FAIRSEQ_SEARCH(line)}"),
    row("quiet results_path", GENERATE),
    row("scoring", GENERATE, _check_scoring),
    row("buffer_size input", INTERACTIVE),
    row("sampling", DECODING, _check_sampling,
        needs("--nbest equal to --beam", lambda line: line.args.nbest == line.args.beam)),
    row("sampling diverse_beam_groups diversity_rate match_source_len constraints", DECODING,
        needs("the flags of other kinds of search left out", _chooses_one_search)),
    row("diverse_beam_groups", DECODING, needs("a --beam that is a multiple of it",
        lambda line: line.args.diverse_beam_groups and line.args.beam % line.args.diverse_beam_groups == 0)),
    row("diverse_beam_strength", DECODING,
        needs("--diverse-beam-groups", lambda line: line.args.diverse_beam_groups > 0)),
    row("sampling_topk sampling_topp", DECODING, needs_flag("sampling")),
    row("temperature", DECODING, needs("a value above 0", lambda line: line.args.temperature > 0),
        lambda line: None if line.args.sampling else _FAIRSEQ_SEARCH(line)),
    row("max_len_a max_len_b min_len match_source_len unnormalized lenpen sampling_topp "
        "diverse_beam_groups diversity_rate", DECODING, _FAIRSEQ_SEARCH),
    row("min_len max_len_b", DECODING, needs("--min-len to be at most --max-len-b",
        lambda line: line.args.max_len_a or line.args.min_len <= line.args.max_len_b)),
    row("no_repeat_ngram_size", ALL, refused("fairseq 0.12.2 compares the padding, and so blocks nothing")),
    row("score_reference prefix_size", GENERATE, _FAIRSEQ_SEARCH),
    row("constraints", INTERACTIVE, _FAIRSEQ_SEARCH),
    row("lm_path lm_weight", ALL, refused("no other model has the prepared folder's subwords")),
    row("model_overrides", ALL, refused("a model is built as its checkpoint says")),
    row("print_alignment", ALL, refused("the networks do not give out their attention")),
    row("retain_dropout retain_dropout_modules", ALL, refused("dropout is always off in decoding")),
    row("unkpen replace_unk", ALL, refused("the unknown word is never written")),
    row("print_step retain_iter_history iter_decode_eos_penalty iter_decode_max_iter iter_decode_with_beam "
        "iter_decode_force_max_iter iter_decode_with_external_reranker decoding_format", ALL,
        refused("it is for fairseq's non-autoregressive models")),
    row("sacrebleu", ALL, refused("fairseq ignores it; use --scoring sacrebleu")),
    row("no_early_stop no_beamable_mm no_seed_provided eos_token fast_stat_sync distributed_num_procs", ALL,
        refused("it has no effect on this task")),
]
# fmt: on


def check_options(line: CommandLine, parser: ArgumentParser) -> None:
    """Name every option that cannot work, at once."""
    faults, _ = [], line.method  # a wrong architecture or checkpoint comes first
    for name in _given(line.args, parser):
        rows = [each for each in TABLE if name in each.options.split()]
        if "${" in str(getattr(line.args, name)):
            faults.append(f"{flag_of(name)} has '${{' in it, which fairseq reads as a variable")
        elif not rows and name not in _options_of_components(line):
            faults.append(f"{flag_of(name)} has no effect: it belongs to nothing that this command uses")
        for each in rows:
            if fault := _fault(each, line):
                if not each.is_lenient:
                    faults.append(f"{flag_of(name)} {fault}")
                    break
                logger.warning("%s %s, so it has no effect", flag_of(name), fault)
    if faults:
        raise InputError("\n".join(faults))


def _fault(row: Row, line: CommandLine) -> str | None:
    if line.command not in row.commands:
        return f"is for {' and '.join(row.commands)}"
    return next(filter(None, (check(line) for check in row.checks)), None)


def _given(args: Namespace, parser: ArgumentParser) -> Iterator[str]:
    """The options whose values are not their defaults."""
    first_actions = {action.dest: action for action in reversed(parser._actions)}  # these set the defaults
    for name, action in reversed(first_actions.items()):
        default = action.default
        if isinstance(default, str) and default not in (SUPPRESS, MISSING) and callable(action.type):
            default = action.type(default)
        if getattr(args, name, default) != default:
            yield name


def _options_of_components(line: CommandLine) -> set[str]:
    """fairseq's parser also has the flags of parts that are not used, such as wav2vec 2.0 in decoding."""
    kinds = ("criterion", "optimizer", "lr_scheduler") if line.trains else ("scoring",)
    components = [REGISTRIES[kind]["registry"][getattr(line.args, kind)] for kind in kinds]
    parser = ArgumentParser(conflict_handler="resolve")
    for component in [*components, ARCH_MODEL_REGISTRY[line.args.arch]] if line.trains else components:
        if hasattr(component, "add_args"):
            component.add_args(parser)
        elif config := getattr(component, "__dataclass", None):
            gen_parser_from_dataclass(parser, config())
    return {action.dest for action in parser._actions}


def check_while_parsing(parser: ArgumentParser) -> None:
    """fairseq has no hook after parsing a decoding command, and its hook in training sees no defaults."""
    signs = {"max_update": TRAIN, "buffer_size": INTERACTIVE, "beam": GENERATE}
    commands = [command for name, (command,) in signs.items() if parser.get_default(name) is not None]
    if not commands or parser.get_default(RUN_BY_TRAIN):  # `train` has checked its own flags
        return
    parse = parser.parse_known_args

    def parse_and_check(*arguments: Any, **keywords: Any) -> tuple[Namespace, list[str]]:
        del parser.parse_known_args  # a parser that is used again has a first pass again
        args, unknown = parse(*arguments, **keywords)
        check_options(CommandLine(commands[0], args), parser)
        return args, unknown

    parser.parse_known_args = parse_and_check  # type: ignore[method-assign, assignment]
