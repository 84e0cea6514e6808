"""The task: fairseq's hooks for data, training, validation and decoding, which hand over to the method."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion
from fairseq.data import Dictionary, LanguagePairDataset
from fairseq.optim import FairseqOptimizer
from fairseq.tasks import FairseqTask, register_task
from torch import Tensor

from ..corpus.directions import number_directions
from ..data.datasets import Batch, TransferDataset
from ..data.prepared import PreparedFolder
from ..data.preprocessor import Preprocessor
from ..data.vocabulary import PlainText, fairseq_dictionary
from ..errors import InputError
from ..methods.checkpoints import Checkpoint, History, check_task_state, read_checkpoint, task_state
from ..methods.objective import Objective
from ..methods.options import check_method_options
from ..methods.protocol import Method, Network
from ..methods.registry import method_of_architecture
from ..methods.schedule import Schedule
from ..nn.devices import cpu_uses_bf16, training_autocast
from ..search.candidates import Candidate
from ..search.mask_filling import MaskFillingRewriter
from ..search.options import PLAIN, TORCH, SearchOptions, check_engine
from .config import TASK_NAME, MaskedStyleTransferConfig
from .defaults import set_parser_defaults
from .generation import Generation, stored_requests
from .optimization import (
    StepResult,
    check_finite,
    drop_gradients,
    take_step,
    training_loss,
    update_full_precision_copies,
)
from .progress import Progress
from .resuming import patience_state
from .supported_options import check_while_parsing
from .validation import TransferValidator, advice_for, reduce_transfer_metrics, with_validation


@register_task(TASK_NAME, dataclass=MaskedStyleTransferConfig)
class MaskedStyleTransferTask(FairseqTask):
    cfg: MaskedStyleTransferConfig
    method: Method
    network: Network  # bare, while the model that fairseq passes to a step may be wrapped for data parallel
    objective: Objective

    def __init__(self, cfg: MaskedStyleTransferConfig) -> None:
        super().__init__(cfg)
        check_method_options(cfg)
        check_engine(cfg.engine)
        cpu_uses_bf16(cfg.cpu_precision)  # refuses an unknown one
        self.prepared = PreparedFolder(Path(cfg.data), cfg.mask_share)
        self.styles = self.preprocessor.styles
        for style in (cfg.source_style, cfg.target_style):
            self.preprocessor.style_index(style)  # refuses an unknown one
        self.start: Checkpoint | None = None  # that of --init-generator, while the network is built
        self._saved_state: dict[str, Any] = {}
        self._dictionary = fairseq_dictionary(self.preprocessor.subwords)
        self._generation = Generation(cfg, self.preprocessor)
        self._progress: Progress | None = None
        self._history: History = []
        self._run = Namespace()  # all of fairseq-train's options

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        set_parser_defaults(parser)
        check_while_parsing(parser)

    @property
    def preprocessor(self) -> Preprocessor:
        return self.prepared.preprocessor

    @property
    def source_dictionary(self) -> Dictionary:
        return self._dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self._dictionary

    @property
    def saved_config(self) -> Any:
        """The network's config in the checkpoint that it is being built for, if there is one."""
        return self._saved_state.get(self.method.description.name)

    def state_dict(self) -> dict[str, Any]:
        if self._progress:  # in training, fairseq asks for this before each save
            for network in (self.network, self.objective.criterion):
                check_finite("a weight", network.state_dict().values())
        state = task_state(self.prepared, self.method.description.name, self.network, self._history)
        return state | {"patience": {name: float(value) for name, value in patience_state().items()}}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        check_task_state(state_dict, self.prepared)
        self.prepared, self._saved_state = self.prepared.masked_as_in(state_dict), state_dict
        self._generation = Generation(self.cfg, self.preprocessor)  # with the checkpoint's mask share

    # Data

    def load_dataset(self, split: str, combine: bool = False, task_cfg: Any = None, **kwargs: Any) -> None:
        in_training = task_cfg is None  # the other commands pass the checkpoint's options
        if in_training and split == self.cfg.train_subset:
            self.datasets[split] = self.method.dataset(self.network, self.prepared, self.cfg)
        else:
            self.datasets[split] = self._transfers(split, self.cfg.valid_transfers if in_training else None)

    def _transfers(self, split: str, limit: int | None) -> TransferDataset:
        source, target = self.cfg.source_style, self.cfg.target_style
        counts = dict(zip(self.styles, self.prepared.counts(split), strict=True))
        directions = [
            direction
            for direction in number_directions(self.styles, counts)
            if source in (None, direction.source) and target in (None, direction.target)
        ]
        if not directions:
            raise InputError(
                f"the {split} split has nothing to transfer from {source or 'another style'} "
                f"to {target or 'another style'}"
            )
        return TransferDataset(self.prepared.split(split), self.styles, directions, limit)

    # Training

    def build_model(self, cfg: Namespace, from_checkpoint: bool = False) -> Network:
        self.method = method_of_architecture(getattr(cfg, "arch", None) or cfg._name)
        self._run = cfg
        if self.cfg.init_generator and not from_checkpoint:
            self.start = read_checkpoint(Path(self.cfg.init_generator), self.prepared)
            self.start.check_method(self.method.description.name)
            self._saved_state = self.start.task_state
        self.network = super().build_model(cfg, from_checkpoint)
        if self.start:
            self.network.load_state_dict(self.start.weights)
            self.start = None
        return self.network

    def build_criterion(self, cfg: Any) -> FairseqCriterion:
        self.objective = self.method.objective(self, self.network, cfg)
        return self.objective.criterion

    def train_step(
        self,
        sample: Batch,
        model: Network,
        criterion: FairseqCriterion,
        optimizer: FairseqOptimizer,
        update_num: int,
        ignore_grad: bool = False,
    ) -> StepResult:
        if self._progress is None:
            self._progress = Progress(self.objective, update_num, self.cfg.max_update)
            self._restore_state(update_num)
        self._progress.advance(update_num, self.cfg.max_update)
        keywords = self.objective.begin(update_num, self.dataset(self.cfg.train_subset))
        update_full_precision_copies(self.objective.replaced_parameters(update_num), optimizer)
        if ignore_grad:  # a process with no batch left gets a dummy one, which may be from validation
            sample = self.objective.validation_batch(sample) if "transfers" in sample else sample
            sample = sample | {"is_dummy": True}
        step = partial(criterion, model, sample, **keywords)
        device, bf16_on_gpu = sample["target"].device, self.objective.bf16_on_gpu
        autocast = partial(training_autocast, device, self.cfg.cpu_precision, bf16_on_gpu=bf16_on_gpu)
        loss, sample_size, log = training_loss(step, optimizer, autocast)
        optimizer.backward(loss * 0 if ignore_grad else loss)
        return loss, sample_size, log

    def optimizer_step(self, optimizer: FairseqOptimizer, model: Network, update_num: int) -> None:
        drop_gradients(self.objective.frozen_parameters(update_num), optimizer)
        take_step(optimizer)

    def _restore_state(self, update_num: int) -> None:
        """fairseq's trainer saves the task's state, but does not restore it."""
        patience_state().clear()  # an earlier run's, in this process
        if update_num and self._run.resumed_from:
            resumed = read_checkpoint(Path(self._run.resumed_from), self.prepared, weights=False)
            self._history = resumed.history
            if not self._run.reset_meters:
                patience_state().update(resumed.task_state.get("patience", {}))

    # Validation

    @cached_property
    def validator(self) -> TransferValidator:
        rewriter = self.method.rewriter(self.network, self.prepared, TORCH)
        advice = advice_for(self._run, fills_masks=isinstance(rewriter, MaskFillingRewriter))
        return TransferValidator(self.preprocessor, advice)

    def valid_step(self, sample: Batch, model: Network, criterion: FairseqCriterion) -> StepResult:
        """The loss is the method's own; the scores are for transferring each sentence by plain decoding."""
        loss, sample_size, log = super().valid_step(self.objective.validation_batch(sample), model, criterion)
        if next(model.parameters()).dtype != torch.half:  # an overflow there need not last
            check_finite("the validation loss", [loss])
        requests = stored_requests(sample["transfers"], self.preprocessor)
        # A network that writes nothing must score nothing, so no fallback may stand in for it.
        rewriter = self.method.rewriter(self.network, self.prepared, TORCH)
        found = rewriter(requests, SearchOptions(PLAIN, retry=False))
        outputs = [own[0] if own else Candidate("", ()) for own in found]
        return loss, sample_size, log | self.validator.score(requests, outputs)

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: FairseqCriterion) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        reduce_transfer_metrics(logging_outputs)

    def post_validate(self, model: Network, stats: dict[str, Any], meters: Any) -> None:
        schedule = Schedule.from_options(self.cfg)
        # Early in reconstruction every model is poor, and a warning would say nothing.
        self.validator.summarise(stats, warn=stats["num_updates"] >= schedule.reconstruction_updates)
        self._history = with_validation(self._history, stats)
        if self.cfg.patience > 0 and stats["num_updates"] <= schedule.first_round < self.cfg.max_update:
            stats[self.cfg.best_checkpoint_metric] = None  # or --patience could end the run before its rounds

    # Decoding

    def build_generator(self, models: list[Network], args: Any, **kwargs: Any) -> Any:
        rewriter = self.method.rewriter(models[0], self.prepared, self.cfg.engine)
        build_stock = partial(super().build_generator, models, args, **kwargs)
        return self._generation.build(rewriter, args, build_stock)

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
