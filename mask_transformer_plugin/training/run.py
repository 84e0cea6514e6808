"""Preparing, fairseq's own trainer and export in one run, with a work folder from which it resumes."""

import logging
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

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
from ..methods.checkpoints import BEST_CHECKPOINT, LAST_CHECKPOINT, newest_whole_checkpoint, read_checkpoint
from ..methods.exported import MODEL_FORMAT
from ..methods.protocol import Method, Options
from ..methods.registry import method_of_architecture
from ..tasks import masked_style_transfer
from ..tasks.defaults import register_architectures
from .export import export_model
from .fairseq_adapter import run_fairseq
from .stages import Stages
from .time_budget import seconds_per_update
from .work_folder import WorkFolder

logger = logging.getLogger(__name__)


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
    summary: bool = True,
) -> None:
    started, out = time.monotonic(), out.resolve()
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
            prepared = data if isinstance(data, PreparedFolder) else _prepare(data, work, preparation)
            if summary:
                logger.info("%s\n", summarise(prepared))
            stages = Stages(
                prepared,
                work,
                out,
                settings.seed,
                settings.minutes,
                started,
                partial(_train_teacher, prepared, settings),
            )
            with _clearing_on_bad_input(work):
                settings = replace(settings, model=settings.method.run_stages(stages, settings.model))
            if "schedule" not in work.notes:  # a resumed run keeps its schedule, whatever the speed is now
                with _clearing_on_bad_input(work):
                    work.note(schedule=_schedule_options(prepared, work, settings, spent=stages.spent()))
            with handling_signals(stop := StopRequest()):
                if not _train(prepared, work, settings, stop):
                    outcome = _leave_model(prepared, work, out, run, has_finished=has_finished)
                    raise Interrupted(stop.signal_number, outcome)
                _export_best(prepared, work, out, run, overwrite=overwrite or is_own)
        if not keep_work and work.is_this_run():
            work.remove()


def _prepare(corpus: Corpus, work: WorkFolder, preparation: PreparationSettings) -> PreparedFolder:
    with _clearing_on_bad_input(work):
        return prepare(corpus, work.path / "prepared", preparation, overwrite=False)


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
    prepared: PreparedFolder, settings: TrainingSettings, options: Options, seconds: float | None, out: Path
) -> None:
    minutes = None if seconds is None else seconds / 60
    own = TrainingSettings(options, "default", settings.seed, minutes, None)
    try:
        train_model(
            prepared, out, PreparationSettings(), own, overwrite=False, keep_work=False, summary=False
        )
    except Interrupted as stop:  # its own message would offer the teacher as a usable model
        message = "interrupted while training the teacher; the same command goes on from here"
        raise Interrupted(stop.signal_number, message) from None


def _train(prepared: PreparedFolder, work: WorkFolder, settings: TrainingSettings, stop: StopRequest) -> bool:
    """Return whether training came to its end."""
    args = _parse(prepared, work, settings, work.notes["schedule"])
    if work.notes.get("trained") or _saved_updates(prepared, work) >= args.max_update:
        return True  # fairseq would add an update to a finished run
    try:
        if not run_fairseq(args, work.log, stop):
            return False
    except FloatingPointError as error:
        saved = _saved_updates(prepared, work)
        rescue = f", or `export` {work.checkpoints / LAST_CHECKPOINT}, from update {saved}" if saved else ""
        raise InputError(
            f"training diverged: {str(error).splitlines()[0]}. That state was not saved. "
            f"Start again with another --seed and --overwrite{rescue}"
        ) from error
    if (done := _saved_updates(prepared, work)) < args.max_update:
        logger.warning("--minutes ran out after %d of %d planned updates", done, args.max_update)
    work.note(trained=True)
    return True


def _saved_updates(prepared: PreparedFolder, work: WorkFolder) -> int:
    last = (work.checkpoints / LAST_CHECKPOINT).exists() and newest_whole_checkpoint(work.checkpoints)
    return read_checkpoint(last, prepared).updates if last else 0


def _leave_model(
    prepared: PreparedFolder, work: WorkFolder, out: Path, run: str, *, has_finished: bool
) -> str:
    """Export an interrupted run's weights, and return what to tell the user."""
    if has_finished:
        state = f"{out} still holds the earlier, finished model"
    else:
        notes = {"run": run, "interrupted": True}
        export_model(prepared, work.checkpoints / LAST_CHECKPOINT, out, overwrite=True, notes=notes)
        state = f"{out} holds a usable model with the weights so far"
    return (
        f"interrupted after {_saved_updates(prepared, work)} updates. {state}; "
        "the same command goes on from here, and then replaces it"
    )


def _export_best(prepared: PreparedFolder, work: WorkFolder, out: Path, run: str, *, overwrite: bool) -> None:
    best, last = (
        newest_whole_checkpoint(work.checkpoints, name) for name in (BEST_CHECKPOINT, LAST_CHECKPOINT)
    )
    if best is None or last is None:
        raise InputError(f"training left no checkpoint; see {work.log}")
    history = read_checkpoint(last, prepared).history
    export_model(prepared, best, out, overwrite=overwrite, history=history, notes={"run": run})
    logger.info("wrote the model to %s", out)


def _schedule_options(
    prepared: PreparedFolder, work: WorkFolder, settings: TrainingSettings, *, spent: float
) -> list[str]:
    args = _parse(prepared, work, settings, [])  # which refuses bad options and files
    if settings.minutes is None:
        return [] if settings.updates is None else [f"--max-update={settings.updates}"]
    seconds = 60 * settings.minutes - spent
    if seconds < 15 * settings.minutes:
        seconds = 15 * settings.minutes
        logger.warning(
            "the earlier stages took most of --minutes; training for a quarter of that time all the same"
        )
    schedule = settings.method.fit_to_budget(args, seconds / seconds_per_update(args), prepared)
    return [*schedule, f"--stop-time-hours={seconds / 3600}"]


def _parse(
    prepared: PreparedFolder, work: WorkFolder, settings: TrainingSettings, schedule: list[str]
) -> Namespace:
    register_architectures()  # no --user-dir: the plugin is imported already
    arguments = [
        str(prepared.path.resolve()),
        f"--task={masked_style_transfer.TASK_NAME}",
        *(
            f"--{name}={each}"
            for name, value in settings.model.items()
            for each in ([value] if isinstance(value, str) else value)
        ),
        f"--criterion={settings.method.description.criterion}",
        f"--preset={settings.preset}",
        f"--seed={settings.seed}",
        f"--save-dir={work.checkpoints}",
        "--distributed-world-size=1",
        "--log-format=simple",
        *schedule,
    ]
    return options.parse_args_and_arch(options.get_training_parser(), arguments)
