"""The editor as a `Method`: its training defaults, the stages before fairseq's run, and its model folder."""

import json
import logging
import math
import os
import shutil
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from ...corpus.corpus import style_index
from ...corpus.pairs import read_pairs, write_pairs
from ...data.prepared import PreparedFolder
from ...data.preprocessor import Analyser, load_analyser
from ...errors import InputError
from ...files.cache import Cache
from ...files.storage import json_digest
from ...files.table import ReadingOptions
from ...nn.devices import gpu_has_bf16
from ...nn.int8 import has_int8, to_int8
from ...nn.weights import read_weights
from ...search.options import AUTO, CTRANSLATE, INT8, TORCH
from ...shipped import READY_MODELS
from ...text.form import as_prose
from .. import run_length
from ..budget import BudgetRules
from ..checkpoints import Checkpoint, read_checkpoint
from ..exported import (
    MODEL_FORMAT,
    export_network,
    exported_config,
    is_model_of,
    with_exported_weights,
    write_network,
)
from ..objective import Objective
from ..options import apply_preset, check_at_least, fill, flag_of
from ..protocol import Method, Options, Run
from . import DEFAULT_BACKBONE, DEFAULT_LORA_RANK, DEFAULT_MINED_PAIRS, DESCRIPTION, NETWORK_FLAGS, mining
from .backbone import BACKBONE_VARIABLE, Tokens, digest_of, lasting_name, load_backbone
from .dataset import PairDataset, usable_pairs
from .int8_bart import CONVERSION_VERSION, Int8Bart, convert
from .network import BACKBONE_FOLDER, Editor, EditorConfig
from .objective import EditorCriterion, EditorObjective
from .rewriter import EditorRewriter

logger = logging.getLogger(__name__)

_CONVERTED = Cache("editor", "converting", most=4)  # each takes 220 MB for BART-base
_LORA_RATE, _FULL_RATE = 5e-4, 5e-5
_FINAL_RATE_SHARE, _CORRECTION_RATE_SHARE = 0.05, 0.3
_LEAST_UPDATES, _MOST_EPOCHS = 150, 4  # few pairs get several epochs, and many get one
_BUDGET_EPOCHS = 2  # with time to spare, --minutes buys at most so many times the default run
_FEWEST_USABLE = 40  # updates; --minutes warns if it leaves fewer
_FEWEST_TO_MINE = 500  # sentences of each style; with fewer, a teacher adds nothing to the user's pairs
_TEACHER_SHARE, _MINING_SHARE = 0.3, 0.2  # of the time that is left at each one's start
# A small Mask Transformer that only reconstructs. Guided decoding does the discriminator's work.
_TEACHER_EPOCHS, _TEACHER_UPDATES, _TEACHER_BATCH = 30, 1100, 128
_TEACHER = {
    "arch": "mask_transformer_small",
    "batch-size": str(_TEACHER_BATCH),
    "lr": "0.004",
    "warmup-updates": "100",
    "generator-lr": "0.00005",
    "word-dropout": "0",
    "mask-widening": "0.4",
    "empty-masks": "0.2",
    "rounds": "0",
    "discriminator-warmup-updates": "0",
    "save-interval-updates": "300",
    "valid-transfers": "200",
    "best-checkpoint-metric": "num_updates",
}
_NOT_FOR_THE_EDITOR = (
    "rounds",
    "discriminator_warmup_updates",
    "discriminator_steps",
    "discriminator_lr",
    "discriminator_init",
    "word_dropout",
    "mask_widening",
    "empty_masks",
    "fill_order",
    "variety",
)


class EditorMethod(Method):
    description = DESCRIPTION

    def input_files(self, options: Options) -> list[Path]:
        files = [Path(name).expanduser() for name in options.get("pairs", [])]
        return [*files, _editor_folder(str(options["init"])) / "model.json"] if "init" in options else files

    def check_options(self, options: Options) -> None:
        given: dict[str, Any] = {
            name: options.get(flag_of(name)[2:]) for name in (*NETWORK_FLAGS, "mined_pairs")
        }
        args = Namespace(**given)
        for name in ("lora_rank", "mined_pairs"):
            setattr(args, name, None if given[name] is None else int(given[name]))
            check_at_least(args, name, 0)
        if args.mined_pairs == 0 and not args.pairs:
            raise InputError("--mined-pairs 0 leaves nothing to learn from; give --pairs")
        for name in args.pairs or ():
            read_pairs(Path(name), _pairs_reading(options))
        _settle_backbone(args, None)
        backbone = load_backbone(args.backbone, args.backbone_digest)
        if os.environ.get(BACKBONE_VARIABLE) and not args.backbone_digest:  # the export will obey it
            load_backbone(args.backbone, digest_of(backbone))

    def run_stages(self, run: Run, options: Options) -> Options:
        """Mine pairs from the sentences that have none."""
        prepared, options = run.prepared, dict(options)
        wanted = int(str(options.pop("mined-pairs", DEFAULT_MINED_PAIRS)))
        paths, table = list(options.get("pairs", [])), run.folder / "mined-pairs.csv"
        if reading := _pairs_reading(options):  # fairseq's run takes plain copies
            del options["pairs-reading"]
            for at, path in enumerate(map(Path, paths)):
                rows, copy = read_pairs(path, reading), run.folder / f"{at + 1}-{path.stem}.csv"
                write_pairs(copy, sorted({style for row in rows for style in row}), rows)
                paths[at] = str(copy)
            options["pairs"] = paths
        if "target-style" in options:
            style_index(prepared.styles, str(options["target-style"]))
        if "init" in options:
            _check_styles(str(options["init"]), prepared)
        if wanted and not table.exists():
            given = usable_pairs(list(map(Path, paths)), prepared)
            needed = mining.sentences_needed(wanted, len(prepared.styles))
            sentences = mining.unpaired_sentences(prepared, given, needed, run.seed)
            if given and min(map(len, sentences.values())) < min(needed, _FEWEST_TO_MINE):
                return options
            if not any(sentences.values()):
                raise InputError("the corpus's sentences are too short to mine pairs from; give --pairs")
            per_epoch = math.ceil(sum(prepared.counts("train")) / _TEACHER_BATCH)
            updates = {"reconstruction-updates": str(min(_TEACHER_UPDATES, _TEACHER_EPOCHS * per_epoch))}
            teacher = run.train_teacher({**_TEACHER, **updates}, run.seconds_for("teacher", _TEACHER_SHARE))
            seconds = run.seconds_for("mining", _MINING_SHARE)
            mined = mining.rewrite_sentences(teacher, prepared, sentences, run.folder / "mining", seconds)
            pairs = mining.select_pairs(mined, wanted, prepared.preprocessor.form, run.seed)
            if not pairs and given:
                logger.warning("the teacher rewrote no sentence, so only the given pairs are used")
                return options
            if not pairs:
                raise InputError(
                    "the teacher rewrote no sentence, so no pairs were mined; give --pairs and --overwrite"
                )
            logger.info("mined %d pairs from %d rewrites", len(pairs), len(mined))
            # Only sentences that the teacher reached are scored, which keeps this within the time limit too.
            plain = mining.without_style(prepared.preprocessor, [each.source for each in mined])
            pairs += [dict.fromkeys(prepared.styles, as_prose(text)) for text in plain]
            write_pairs(
                table, [style for style in prepared.styles if any(style in each for each in pairs)], pairs
            )
        if table.exists():
            message = "the mined pairs are in %s; pass corrected ones back with --pairs and --mined-pairs 0"
            logger.info(message, run.leave(table))
            paths.append(str(table))
        return options | {"pairs": paths}

    def settle_options(self, args: Namespace, prepared: PreparedFolder, resumed: Checkpoint | None) -> None:
        fill(args, **dict.fromkeys(NETWORK_FLAGS))
        if other := next((name for name in _NOT_FOR_THE_EDITOR if getattr(args, name, None)), None):
            raise InputError(f"{flag_of(other)} is not for {args.arch}")
        if args.criterion != DESCRIPTION.criterion:
            raise InputError(f"{args.arch} has a loss of its own; leave out --criterion {args.criterion}")
        if not args.pairs:
            raise InputError(
                f"{args.arch} needs --pairs FILE; `mask-transformer train --method editor` mines pairs"
            )
        check_at_least(args, "lora_rank", 0)
        args.earlier_model = args.init and str(_folder_named(args.init).resolve())
        if resumed:  # its config says which backbone and rank, so --init is not needed any more
            args.init_generator, args.init = str(resumed.path), None
        if args.init:
            _check_styles(args.init, prepared)
        start = read_checkpoint(Path(args.init_generator), prepared) if args.init_generator else None
        learnt = _settle_backbone(args, start)
        if args.earlier_model and len(learnt) == 1:  # corrections must not teach it to write the other style
            fill(args, target_style=learnt[0])
        rate = _LORA_RATE if args.lora_rank else _FULL_RATE
        preset = {"batch_size": 16, "lr": [rate], "warmup_updates": 20, "valid_transfers": 32}
        # None of so few is held out. Small steps keep what the model knows.
        args.are_corrections = bool(args.earlier_model) and max(prepared.counts("train")) < _FEWEST_TO_MINE
        if args.are_corrections:
            preset |= {"lr": [_CORRECTION_RATE_SHARE * rate], "warmup_updates": 3, "valid_transfers": 2}
        apply_preset(args, {"default": preset})
        fill(args, generator_lr=_FINAL_RATE_SHARE * args.lr[0])
        fill(args, batch_size_valid=32 if args.max_tokens_valid is None else None)

        pairs = usable_pairs(list(map(Path, args.pairs)), prepared, all_rows=args.are_corrections, log=True)
        wanted = {style for pair in pairs for style in pair if args.target_style in (None, style)}
        args.targets = sorted(wanted.union(learnt))
        tokens = Tokens(load_backbone(args.backbone, args.backbone_digest, weights=False))
        dataset = PairDataset(pairs, prepared, tokens, wanted, args.seed)
        per_epoch = run_length.settle_epochs(args, dataset, resumed)
        run_length.settle_one_stage(args, max(per_epoch, min(_LEAST_UPDATES, _MOST_EPOCHS * per_epoch)))
        run_length.settle_intervals(args, per_epoch, least=100)
        # The rate falls to its end, and a few transfers by plain decoding cannot tell good editors apart.
        fill(args, best_checkpoint_metric="num_updates")

    def budget_rules(self, args: Namespace, prepared: PreparedFolder) -> BudgetRules:
        return BudgetRules(min(_FEWEST_USABLE, args.max_update), _BUDGET_EPOCHS * args.max_update)

    def dataset(self, network: Editor, prepared: PreparedFolder, options: Any) -> PairDataset:
        targets = [style for style in prepared.styles if options.target_style in (None, style)]
        pairs = usable_pairs(network.pair_files, prepared, all_rows=network.are_corrections)
        return PairDataset(pairs, prepared, network.tokens, targets, options.seed)

    def objective(self, task: Any, network: Editor, criterion_options: Any) -> Objective:
        return EditorObjective(network, EditorCriterion(task), task.preprocessor.subwords)

    def rewriter(self, network: Editor, prepared: PreparedFolder, engine: str) -> EditorRewriter:
        if engine not in (AUTO, TORCH):
            raise InputError(f"the {engine} engine does not run the editor under fairseq's commands")
        return EditorRewriter(network, prepared.preprocessor)

    def analyser(self, checkpoint: Checkpoint, prepared: PreparedFolder) -> Analyser:
        """After --init, the earlier model's if that learnt from more text. A few corrections teach none."""
        own, name = prepared.preprocessor, getattr(checkpoint.options["model"], "earlier_model", None)
        if not (name and is_model_of(DESCRIPTION.name, Path(name))):
            return own
        earlier = load_analyser(Path(name), MODEL_FORMAT.read(Path(name)))
        return earlier if earlier.ranker.counts.sum() > own.ranker.counts.sum() else own

    def export(self, checkpoint: Checkpoint, prepared: PreparedFolder, folder: Path, *, half: bool) -> None:
        network = Editor.from_config(EditorConfig(**checkpoint.config))
        # An adapter must not depend on another model's folder, as after --init from a self-contained one.
        if network.config.lora_rank and not is_model_of(
            DESCRIPTION.name, Path(network.config.backbone).parent
        ):
            export_network(network, checkpoint, folder, half=half)
        else:
            network.load_state_dict(checkpoint.weights)
            _write_whole(network, folder, half=half)

    def make_self_contained(self, folder: Path, *, half: bool) -> None:
        if not (folder / BACKBONE_FOLDER).exists():
            _write_whole(_read_network(folder, torch.device("cpu")), folder, half=half)

    def load(self, folder: Path, analyser: Analyser, device: torch.device, engine: str) -> EditorRewriter:
        if engine == CTRANSLATE:
            raise InputError(f"the {engine} engine does not run the editor; its fast engine is {INT8}")
        if engine == INT8 and not has_int8(device):
            raise InputError(f"the {engine} engine needs an x86 CPU as its device")
        in_int8 = engine != TORCH and has_int8(device)
        if in_int8 and (converted := _converted(folder)):
            return EditorRewriter(Int8Bart(converted), analyser)
        network = _read_network(folder, device)
        network.merge_adapter()
        if in_int8:
            to_int8(network.backbone)
        elif engine == AUTO and gpu_has_bf16(device):
            network.bfloat16()
        return EditorRewriter(network, analyser)


def _read_network(folder: Path, device: torch.device) -> Editor:
    return with_exported_weights(Editor.from_config(_config_in(folder)), folder, device)


def _converted(folder: Path) -> dict[str, Any] | None:
    def made() -> dict[str, Any] | None:
        network = _read_network(folder, torch.device("cpu"))
        network.merge_adapter()
        return convert(network)

    files = MODEL_FORMAT.read_manifest(folder)["files"]  # with their digests
    key = json_digest([CONVERSION_VERSION, files, os.environ.get(BACKBONE_VARIABLE)])
    return _CONVERTED(key[:32], "int8.pt", lambda path: torch.save(made(), path), read_weights, made)


def _config_in(folder: Path) -> EditorConfig:
    config = EditorConfig(**exported_config(folder))
    return config if config.digest else replace(config, backbone=lasting_name(str(folder / BACKBONE_FOLDER)))


def _write_whole(network: Editor, folder: Path, *, half: bool) -> None:
    """The tuned backbone as transformers saves it, and beside it only the editor's own few weights."""
    network.merge_adapter()
    network.backbone.requires_grad_(False).to(torch.half if half else torch.float)
    network.backbone.save_pretrained(folder / BACKBONE_FOLDER)
    network.pretrained.tokenizer.save_pretrained(folder / BACKBONE_FOLDER)
    for path in (folder / BACKBONE_FOLDER).glob("*.safetensors"):  # written for their owner alone
        shutil.copymode(path.with_name("config.json"), path)
    network.config = replace(network.config, backbone=BACKBONE_FOLDER, digest=None, lora_rank=0)
    write_network(network, folder, half=half)


def _folder_named(name: str) -> Path:
    path = Path(name).expanduser()
    return path if MODEL_FORMAT.holds(path) else READY_MODELS.get(name, path)


def _pairs_reading(options: Options) -> ReadingOptions | None:
    given = options.get("pairs-reading")
    return ReadingOptions(**json.loads(str(given))) if given else None


def _editor_folder(name: str) -> Path:
    if not is_model_of(DESCRIPTION.name, folder := _folder_named(name)):
        raise InputError(f"--init {name} is not the model folder of an editor")
    return folder


def _check_styles(init: str, prepared: PreparedFolder) -> None:
    if (earlier := exported_config(_editor_folder(init))["styles"]) != list(prepared.styles):
        raise InputError(
            f"--init {init} has the styles {', '.join(earlier)}, not {', '.join(prepared.styles)}"
        )


def _settle_backbone(args: Namespace, start: Checkpoint | None) -> list[str]:
    """Follow the checkpoint or the model that the run starts from. Return the styles that it can write."""
    args.backbone, args.backbone_digest = args.backbone and lasting_name(args.backbone), None
    earlier: dict[str, Any] = {}
    if start and args.init:
        raise InputError("give --init or --init-generator, not both")
    if start:
        start.check_method(DESCRIPTION.name)
        earlier = start.config
    elif args.init:
        earlier = asdict(_config_in(folder := _editor_folder(args.init)))
        args.init = str(folder)
        if not earlier["digest"]:  # its tuning is in its backbone, so a new adapter may have any rank
            earlier["lora_rank"] = DEFAULT_LORA_RANK if args.lora_rank is None else args.lora_rank
    if earlier:
        fill(args, backbone=earlier["backbone"], lora_rank=earlier["lora_rank"])
        for name in ("backbone", "lora_rank"):
            if (given := getattr(args, name)) != earlier[name]:
                origin = start.path if start else args.init
                raise InputError(f"{origin} has {flag_of(name)} {earlier[name]}, not {given}")
        args.backbone_digest = earlier["digest"]
    fill(args, backbone=DEFAULT_BACKBONE, lora_rank=DEFAULT_LORA_RANK)
    return earlier.get("targets", [])
