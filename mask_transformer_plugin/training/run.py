"""Preparing, fairseq's own trainer and export in one run, with a work folder from which it resumes."""

import logging
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from fairseq import options

from ..corpus.corpus import Corpus
from ..data.preparation import PreparationSettings, origin_of, prepare
from ..data.prepared import PreparedFolder
from ..data.summary import summarise
from ..errors import InputError
from ..files.disk import naming_full_disk
from ..files.staging import claim
from ..files.storage import file_digest, json_digest
from ..interruption import Interrupted, StopRequest, handling_signals
from ..methods.budget import BudgetRules
from ..methods.checkpoints import (
    BEST_CHECKPOINT,
    LAST_CHECKPOINT,
    Checkpoint,
    newest_whole_checkpoint,
    read_checkpoint,
)
from ..methods.exported import MODEL_FORMAT
from ..methods.options import RUN_BY_TRAIN, flag_of
from ..methods.protocol import Method, Options
from ..methods.registry import method_of_architecture
from ..tasks import masked_style_transfer
from ..tasks.defaults import register_architectures
from .export import export_model
from .fairseq_adapter import clear_half_save, plainly_named, run_fairseq
from .stages import Stages
from .time_budget import Budget, Pacer
from .work_folder import WorkFolder

logger = logging.getLogger(__name__)

_EARLY_SHARE = 0.75  # of --minutes; a run that ends sooner says why


@dataclass(frozen=True)
class TrainingSettings:
    model: Options  # fairseq-train's options: `arch`, and the method's own
    preset: str
    seed: int
    minutes: float | None  # for preparing and training together
    updates: int | None

    @property
    def method(self) -> Method:
        return method_of_architecture(str(self.model["arch"]))


def train_model(
    data: Corpus | PreparedFolder,
    out: Path,
    preparation: PreparationSettings,
    settings: TrainingSettings,
    *,
    overwrite: bool,
    keep_work: bool,
    started: float,
    command: str | None = None,
    outer: Budget | None = None,
) -> None:
    """--minutes count from `started`, by `time.monotonic`. A teacher's run has an `outer` budget.

    `command` is for the model's card.
    """
    out = out.resolve()
    origin = origin_of(data, preparation) if isinstance(data, Corpus) else data.manifest["origin"]
    identity = {"data": origin, **asdict(settings)}
    if method_files := settings.method.input_files(settings.model):
        if missing := [path for path in method_files if not path.is_file()]:
            raise InputError(f"cannot read {missing[0]}: it does not exist, or is not a file")
        identity["files"] = list(map(file_digest, method_files))
    run = json_digest(identity)
    MODEL_FORMAT.check_writable(out, overwrite=True)  # before a lock is put beside it
    work = WorkFolder(out, identity)
    inputs = [data.path] if isinstance(data, PreparedFolder) else [*data.files, preparation.dictionary]
    if inside := [
        path for path in [*inputs, *method_files] if path and path.resolve().is_relative_to(work.path)
    ]:
        raise InputError(f"{inside[0]} lies in {work.path}, which this run would clear; choose another --out")

    with naming_full_disk(work.path), claim(out):
        work.sweep()
        earlier = MODEL_FORMAT.read_manifest(out) if MODEL_FORMAT.holds(out) else {}
        is_own, has_finished = earlier.get("run") == run, bool(earlier) and not earlier.get("interrupted")
        if is_own and has_finished and not overwrite:
            MODEL_FORMAT.read(out)  # refuses a damaged one
            logger.info("%s is up to date", out)
        else:
            MODEL_FORMAT.check_writable(out, overwrite=overwrite or is_own)
            if not work.path.exists():
                settings.method.check_options(settings.model)
            work.open(overwrite=overwrite)
            budget = Budget(work, settings.minutes, started, outer)
            prepared = data if isinstance(data, PreparedFolder) else _prepare(data, work, preparation, budget)
            if not outer:
                logger.info("%s\n", summarise(prepared))
            train_teacher = partial(_train_teacher, prepared, settings, budget)
            stages = Stages(prepared, work.path, out, settings.seed, budget, train_teacher)
            with _clearing_on_bad_input(work):
                settings = replace(settings, model=settings.method.run_stages(stages, settings.model))
            with handling_signals(stop := StopRequest()):
                if not _train(prepared, work, settings, budget, stop):
                    outcome = _leave_model(prepared, work, out, run, command, has_finished=has_finished)
                    raise Interrupted(stop.signal_number, outcome)
                _export_best(prepared, work, out, run, command, overwrite=overwrite or is_own)
        if not keep_work and work.is_this_run():
            work.remove()


def _prepare(
    corpus: Corpus, work: WorkFolder, preparation: PreparationSettings, budget: Budget
) -> PreparedFolder:
    with _clearing_on_bad_input(work):
        return prepare(
            corpus,
            work.path / "prepared",
            preparation,
            overwrite=False,
            seconds=budget.seconds_for_preparing(),
        )


@contextmanager
def _clearing_on_bad_input(work: WorkFolder) -> Iterator[None]:
    """Before any training there is nothing to resume, and the folder would block the corrected command."""
    try:
        yield
    except InputError:
        if "schedule" not in work.notes and "stages" not in work.notes:
            work.remove()
        raise


def _train_teacher(
    prepared: PreparedFolder,
    settings: TrainingSettings,
    budget: Budget,
    options: Options,
    seconds: float | None,
    out: Path,
) -> None:
    minutes = None if seconds is None else seconds / 60
    own = TrainingSettings(options, "default", settings.seed, minutes, None)
    try:
        train_model(
            prepared,
            out,
            PreparationSettings(),
            own,
            overwrite=False,
            keep_work=False,
            started=time.monotonic(),
            outer=budget,
        )
    except Interrupted as stop:  # its own message would offer the teacher as a usable model
        message = "interrupted while training the teacher; the same command goes on from here"
        raise Interrupted(stop.signal_number, message) from None


def _train(
    prepared: PreparedFolder, work: WorkFolder, settings: TrainingSettings, budget: Budget, stop: StopRequest
) -> bool:
    """Return whether training came to its end."""
    clear_half_save(work.checkpoints)
    last = _last_checkpoint(prepared, work)
    if work.notes.get("trained") or (last and last.updates >= last.options["optimization"]["max_update"]):
        return True  # fairseq would add an update to a finished run
    try:
        with plainly_named(prepared.path.resolve(), work.path) as (data, folder):
            with _clearing_on_bad_input(work):
                args = _parse(data, folder / work.checkpoints.name, settings, _schedule(work, settings, last))
            pacer = _pacer(args, prepared, work, settings, budget)
            if not run_fairseq(args, work.log, stop, pacer, last.updates if last else 0):
                if pacer:
                    budget.note_spent()
                return False
    except FloatingPointError as error:
        saved = _saved_updates(prepared, work)
        rescue = f", or `export` {work.checkpoints / LAST_CHECKPOINT}, from update {saved}" if saved else ""
        raise InputError(
            f"training diverged: {str(error).splitlines()[0]}. That state was not saved. "
            f"Start again with another --seed and --overwrite{rescue}"
        ) from error
    if settings.minutes and not budget.outer and budget.spent() < _EARLY_SHARE * 60 * settings.minutes:
        logger.info("training is complete before --minutes are up; more would only learn the data by heart")
    work.note(trained=True)
    return True


def _last_checkpoint(prepared: PreparedFolder, work: WorkFolder) -> Checkpoint | None:
    last = (work.checkpoints / LAST_CHECKPOINT).exists() and newest_whole_checkpoint(work.checkpoints)
    return read_checkpoint(last, prepared, weights=False) if last else None


def _saved_updates(prepared: PreparedFolder, work: WorkFolder) -> int:
    return last.updates if (last := _last_checkpoint(prepared, work)) else 0


def _leave_model(
    prepared: PreparedFolder,
    work: WorkFolder,
    out: Path,
    run: str,
    command: str | None,
    *,
    has_finished: bool,
) -> str:
    """Export an interrupted run's weights, and return what to tell the user."""
    if has_finished:
        state = f"{out} still holds the earlier, finished model"
    else:
        notes = {"run": run, "interrupted": True}
        export_model(
            prepared, work.checkpoints / LAST_CHECKPOINT, out, overwrite=True, notes=notes, command=command
        )
        state = f"{out} holds a usable model with the weights so far"
    return (
        f"interrupted after {_saved_updates(prepared, work)} updates. {state}; "
        "the same command goes on from here, and then replaces it"
    )


def _export_best(
    prepared: PreparedFolder, work: WorkFolder, out: Path, run: str, command: str | None, *, overwrite: bool
) -> None:
    best, last = (
        newest_whole_checkpoint(work.checkpoints, name) for name in (BEST_CHECKPOINT, LAST_CHECKPOINT)
    )
    if best is None or last is None:
        raise InputError(f"training left no checkpoint; see {work.log}")
    history = read_checkpoint(last, prepared, weights=False).history
    export_model(
        prepared, best, out, overwrite=overwrite, history=history, notes={"run": run}, command=command
    )
    logger.info("wrote the model to %s", out)


def _schedule(work: WorkFolder, settings: TrainingSettings, last: Checkpoint | None) -> list[str]:
    """fairseq's options for the run's length. Under --minutes, a checkpoint has the newest plan."""
    if last and "budget" in work.notes:
        names = ("max_update", "reconstruction_updates", "discriminator_warmup_updates")
        return [f"{flag_of(name)}={last.options['task'][name]}" for name in names]
    return work.notes.get("schedule", [f"--max-update={settings.updates}"] if settings.updates else [])


def _pacer(
    args: Namespace, prepared: PreparedFolder, work: WorkFolder, settings: TrainingSettings, budget: Budget
) -> Pacer | None:
    """A work folder of an earlier release has no `budget`, and keeps its fixed schedule."""
    if "schedule" not in work.notes:
        notes: dict[str, Any] = {"schedule": _schedule(work, settings, None)}
        if settings.minutes is not None:
            rules, span = asdict(settings.method.budget_rules(args, prepared)), budget.training_span()
            notes |= {"budget": {"rules": rules, "span": span}, "spent": span[0]}
        work.note(**notes)
    if not (noted := work.notes.get("budget")):
        return None
    pacer = Pacer(budget, BudgetRules(**noted["rules"]), *noted["span"])
    pacer.adjust(args)
    return pacer


def _parse(data: Path, save_dir: Path, settings: TrainingSettings, schedule: list[str]) -> Namespace:
    """It refuses bad options and files."""
    register_architectures()  # no --user-dir: the plugin is imported already
    arguments = [
        str(data),
        f"--task={masked_style_transfer.TASK_NAME}",
        *(
            f"--{name}={each}"
            for name, value in settings.model.items()
            for each in ([value] if isinstance(value, str) else value)
        ),
        f"--criterion={settings.method.description.criterion}",
        f"--preset={settings.preset}",
        f"--seed={settings.seed}",
        f"--save-dir={save_dir}",
        "--distributed-world-size=1",
        "--log-format=simple",
        *schedule,
    ]
    parser = options.get_training_parser()
    parser.set_defaults(**{RUN_BY_TRAIN: True})
    return options.parse_args_and_arch(parser, arguments)
