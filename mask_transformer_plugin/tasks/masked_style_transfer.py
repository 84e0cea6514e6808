"""The task: D_mask's datasets, the alternating update, and decoding through the stock commands."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion
from fairseq.data import Dictionary, LanguagePairDataset
from fairseq.optim import FairseqOptimizer
from fairseq.tasks import FairseqTask, register_task
from torch import Tensor

from ..criterions.schedule import Schedule
from ..criterions.soft_sampling import SoftSamplingCriterion
from ..criterions.style_discriminator import CRITERION_NAME
from ..data.datasets import Batch
from ..data.prepared import PreparedFolder
from ..data.preprocessor import Preprocessor
from ..data.vocabulary import PlainText, fairseq_dictionary
from ..decoding.search import plain_search
from ..devices import cpu_uses_bf16
from ..errors import InputError
from ..models.generator import StyleGenerator
from ..models.infiller import InfillConfig, Infiller
from .checkpoints import check_same_sizes, check_stamp, checkpoint_stamp, read_checkpoint, restored_checkpoint
from .config import TASK_NAME, MaskedStyleTransferConfig
from .defaults import set_parser_defaults
from .generation import Generation
from .history import History, history_in, with_validation
from .progress import Progress
from .splits import training_dataset, transfer_dataset
from .updates import StepResult, Updater, check_finite
from .validation import TransferValidator, reduce_transfer_metrics

Generator = StyleGenerator | Infiller


@register_task(TASK_NAME, dataclass=MaskedStyleTransferConfig)
class MaskedStyleTransferTask(FairseqTask):
    cfg: MaskedStyleTransferConfig
    _model: Generator
    _updater: Updater

    def __init__(self, cfg: MaskedStyleTransferConfig) -> None:
        super().__init__(cfg)
        if cfg.fill_order not in (None, "one-by-one", "together"):
            raise InputError(f"--fill-order must be one-by-one or together; got {cfg.fill_order!r}")
        if not 0 <= (cfg.variety or 0) <= 1:
            raise InputError(f"--variety must be from 0 to 1; got {cfg.variety}")
        cpu_uses_bf16(cfg.cpu_precision)  # refuses an unknown one
        self.prepared = PreparedFolder(Path(cfg.data), cfg.mask_share)
        self.styles = self.preprocessor.styles
        for style in (cfg.source_style, cfg.target_style):
            self.preprocessor.style_index(style)  # refuses an unknown one
        self._dictionary = fairseq_dictionary(self.preprocessor.subwords)
        self._generation = Generation(cfg, self.preprocessor)
        self._progress: Progress | None = None
        self._history: History = []
        self._infiller: Infiller | None = None
        self.saved_infill: InfillConfig | None = None  # a checkpoint's, from which the model is built

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        set_parser_defaults(parser)

    @property
    def preprocessor(self) -> Preprocessor:
        return self.prepared.preprocessor

    @property
    def source_dictionary(self) -> Dictionary:
        return self._dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self._dictionary

    def state_dict(self) -> dict[str, Any]:
        if self._progress:  # in training, fairseq asks for this before each save
            self._updater.check_weights()
        infill = {"infill": asdict(self._infiller.config)} if self._infiller else {}
        return checkpoint_stamp(self.prepared) | infill | {"history": self._history}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        check_stamp(state_dict, self.prepared)
        self.prepared = self.prepared.masked_as_in(state_dict)
        self._take_saved_infill(state_dict)

    def _take_saved_infill(self, state_dict: dict[str, Any], **changes: Any) -> None:
        if "infill" in state_dict:
            given = {"fill_order": self.cfg.fill_order, "variety": self.cfg.variety, **changes}
            given = {name: value for name, value in given.items() if value is not None}
            self.saved_infill = InfillConfig.from_dict(state_dict["infill"] | given)

    # Data

    def load_dataset(self, split: str, combine: bool = False, task_cfg: Any = None, **kwargs: Any) -> None:
        in_training = task_cfg is None  # the other commands pass the checkpoint's options
        if in_training and split == self.cfg.train_subset:
            lexicon = self._infiller.lexicon if self._infiller else None
            self.datasets[split] = training_dataset(self.prepared, self.cfg, lexicon)
        else:
            limit = self.cfg.valid_transfers if in_training else None
            self.datasets[split] = transfer_dataset(self.prepared, self.cfg, split, limit)

    # Training

    def build_model(self, cfg: Namespace, from_checkpoint: bool = False) -> Generator:
        start = None
        if self.cfg.init_generator and not from_checkpoint:
            start = read_checkpoint(Path(self.cfg.init_generator), self.prepared)
            self._take_saved_infill(start["task_state"], dropout=cfg.dropout)
        model = self._model = super().build_model(cfg, from_checkpoint)
        if isinstance(model, Infiller):
            self._infiller = model
        elif isinstance(model, StyleGenerator):
            self.generator_config = model.config
            if start is not None:
                check_same_sizes(start, model.config, str(self.cfg.init_generator))
        else:
            raise InputError(
                f"--task {TASK_NAME} needs --arch mask_transformer, mask_transformer_small or mask_infill"
            )
        if start is not None:
            model.load_state_dict(start["model"])
        return model

    def build_criterion(self, cfg: Any) -> FairseqCriterion:
        if self._infiller and cfg._name == CRITERION_NAME:
            criterion = SoftSamplingCriterion(
                self, self._infiller, eta=cfg.eta, temperature=cfg.tau, overuse=cfg.overuse_weight
            )
        else:
            criterion = super().build_criterion(cfg)
        self._updater = Updater(self.cfg, self._model, criterion)
        return criterion

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule.from_options(self.cfg)

    def train_step(
        self,
        sample: Batch,
        model: Generator,
        criterion: FairseqCriterion,
        optimizer: FairseqOptimizer,
        update_num: int,
        ignore_grad: bool = False,
    ) -> StepResult:
        if self._progress is None:
            self._progress = Progress(self.schedule, update_num, self.cfg.max_update)
            # fairseq's trainer saves the task's state, but does not restore it.
            if update_num and (resumed := restored_checkpoint(self.cfg)).exists():
                self._history = history_in(read_checkpoint(resumed, self.prepared))
        self._progress.advance(update_num)
        phase = self._updater.begin(update_num, self.dataset(self.cfg.train_subset).split)
        loss, sample_size, log = self._updater.loss(sample, model, criterion, optimizer, phase)
        optimizer.backward(loss * 0 if ignore_grad else loss)
        return loss, sample_size, log

    def optimizer_step(self, optimizer: FairseqOptimizer, model: Generator, update_num: int) -> None:
        self._updater.step(optimizer, update_num)

    # Validation

    @cached_property
    def _validator(self) -> TransferValidator:
        return TransferValidator(self.preprocessor)

    def valid_step(self, sample: Batch, model: Generator, criterion: FairseqCriterion) -> StepResult:
        """The loss is for rebuilding each sentence in its own style; the scores are for transferring it."""
        sentences, targets = sample["transfers"].sentences, sample["transfers"].targets
        if self._infiller:
            device = sample["target"].device
            rebuilding = utils.apply_to_sample(
                lambda t: t.to(device), self._infiller.lexicon.batch(sentences)
            )
        else:
            rebuilding = {
                **sample,
                "net_input": {**sample["net_input"], "src_tokens": sample["masked_tokens"]},
            }
        loss, sample_size, log = super().valid_step(rebuilding, model, criterion)
        if next(model.parameters()).dtype != torch.half:  # an overflow there need not last
            check_finite("the validation loss", [loss])
        search = plain_search(self._infiller or model, self.preprocessor.subwords)
        sources = [sentence.tokens()[:-1] for sentence in sentences]
        outputs = [found[0].tokens for found in search(sentences, targets)]
        return loss, sample_size, log | self._validator.score(sources, outputs, targets)

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: FairseqCriterion) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        reduce_transfer_metrics(logging_outputs)

    def post_validate(self, model: Generator, stats: dict[str, Any], meters: Any) -> None:
        # Early in reconstruction every model is poor, and a warning would say nothing.
        self._validator.report(stats, warn=stats["num_updates"] >= self.schedule.reconstruction_updates)
        self._history = with_validation(self._history, stats)
        if self.cfg.patience > 0 and stats["num_updates"] <= self.schedule.first_round < self.cfg.max_update:
            stats[self.cfg.best_checkpoint_metric] = None  # or --patience could end the run before its rounds

    # Decoding

    def build_generator(self, models: list[Generator], args: Any, **kwargs: Any) -> Any:
        return self._generation.build(models, args, partial(super().build_generator, models, args, **kwargs))

    def build_bpe(self, args: Any) -> PlainText:
        return PlainText(self.preprocessor)

    def get_interactive_tokens_and_lengths(
        self, lines: Sequence[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        rows = self._generation.read_typed(lines)
        return list(map(torch.tensor, rows)), list(map(len, rows))

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], constraints: Tensor | None = None
    ) -> LanguagePairDataset:
        return LanguagePairDataset(
            src_tokens,
            src_lengths,
            self._dictionary,
            left_pad_source=False,
            shuffle=False,
            constraints=constraints,
        )
