"""Preparing, fairseq's own trainer and export in one run, with a work folder from which it resumes."""

import json
import logging
import shutil
import time
import warnings
from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq_cli import train as fairseq_train

from .criterions.style_discriminator import CRITERION_NAME
from .data.preparation import PreparationSettings, origin_of, prepare
from .data.prepared import PreparedFolder
from .data.summary import summarise
from .errors import InputError
from .model_folder import MODEL_FORMAT, export_model
from .models.pretrained import load_pretrained
from .storage import write_json
from .tasks import masked_style_transfer
from .tasks.checkpoints import LAST_CHECKPOINT, newest_whole_checkpoint, read_checkpoint, updates_in
from .tasks.history import history_in
from .text.corpus import Corpus
from .time_budget import fit_schedule, seconds_per_update

logger = logging.getLogger(__name__)

_RUN_FILE = "run.json"


@dataclass(frozen=True)
class TrainingSettings:
    model: dict[str, str]  # fairseq-train's options: `arch`, and `discriminator` or `encoder`
    preset: str
    seed: int
    minutes: float | None  # for preparing and training together
    updates: int | None


def train_model(
    data: Corpus | PreparedFolder,
    out: Path,
    preparation: PreparationSettings,
    settings: TrainingSettings,
    *,
    overwrite: bool,
    keep_work: bool,
) -> None:
    started = time.monotonic()
    MODEL_FORMAT.check_writable(out, overwrite=overwrite)
    work = out.resolve().with_name(out.resolve().name + ".work")
    inputs = [data.path] if isinstance(data, PreparedFolder) else [*data.files, preparation.dictionary]
    if inside := [path for path in inputs if path and path.resolve().is_relative_to(work)]:
        raise InputError(f"{inside[0]} lies in {work}, which this run would clear; choose another --out")
    if "encoder" in settings.model and not work.exists():
        load_pretrained(settings.model["encoder"])  # a wrong name is refused before the long work
    origin = origin_of(data, preparation) if isinstance(data, Corpus) else data.manifest["origin"]
    run = _open_work_folder(work, {"data": origin, **asdict(settings)}, overwrite=overwrite)

    try:
        prepared = (
            prepare(data, work / "prepared", preparation, overwrite=False)
            if isinstance(data, Corpus)
            else data
        )
    except InputError:
        if "schedule" not in run:  # nothing to resume, and it would stand in the way of the corrected command
            shutil.rmtree(work)
        raise
    logger.info("%s\n", summarise(prepared))
    if "schedule" not in run:  # a resumed run keeps its plan, whatever the machine's speed is now
        run["schedule"] = _plan(prepared, work, settings, spent=time.monotonic() - started)
        write_json(work / _RUN_FILE, run)
    if not run.get("trained"):  # fairseq would add an update to a finished run
        args = _parse(prepared, work, settings, run["schedule"])
        _run_fairseq(args, work / "train.log")
        done = updates_in(read_checkpoint(work / "checkpoints" / LAST_CHECKPOINT, prepared))
        if done < args.max_update:
            logger.warning("--minutes ran out after %d of %d planned updates", done, args.max_update)
        write_json(work / _RUN_FILE, run | {"trained": True})

    best, last = (
        newest_whole_checkpoint(work / "checkpoints", name)
        for name in ("checkpoint_best.pt", LAST_CHECKPOINT)
    )
    if best is None or last is None:
        raise InputError(f"training left no checkpoint; see {work / 'train.log'}")
    export_model(
        prepared, best, out, overwrite=overwrite, history=history_in(read_checkpoint(last, prepared))
    )
    if not keep_work:
        shutil.rmtree(work)
    logger.info("wrote the model to %s", out)


def _open_work_folder(work: Path, settings: dict[str, Any], *, overwrite: bool) -> dict[str, Any]:
    if work.exists() and (work.is_file() or any(work.iterdir())):
        try:
            run = json.loads((work / _RUN_FILE).read_text(encoding="utf-8"))
            earlier = run["mask_transformer_run"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{work} is needed for checkpoints but holds something else; move it") from error
        if earlier == settings:
            logger.info("going on with the run in %s", work)
            return run
        if not overwrite:
            raise InputError(
                f"{work} holds a run with other data or options; repeat its command to finish it, "
                "or pass --overwrite to start again"
            )
        shutil.rmtree(work)
    run = {"mask_transformer_run": settings}
    write_json(work / _RUN_FILE, run)
    return run


def _plan(prepared: PreparedFolder, work: Path, settings: TrainingSettings, *, spent: float) -> list[str]:
    if settings.minutes is None:
        return [] if settings.updates is None else [f"--max-update={settings.updates}"]
    seconds = 60 * settings.minutes - spent
    if seconds < 15 * settings.minutes:
        seconds = 15 * settings.minutes
        logger.warning("preparing took most of --minutes; training for a quarter of that time all the same")
    args = _parse(prepared, work, settings, [])
    schedule = fit_schedule(args, seconds / seconds_per_update(args), sum(prepared.counts("train")))
    return [*schedule, f"--stop-time-hours={seconds / 3600}"]


def _parse(
    prepared: PreparedFolder, work: Path, settings: TrainingSettings, schedule: list[str]
) -> Namespace:
    # No --user-dir: the plugin is imported already.
    arguments = [
        str(prepared.path.resolve()),
        f"--task={masked_style_transfer.TASK_NAME}",
        *(f"--{name}={value}" for name, value in settings.model.items()),
        f"--criterion={CRITERION_NAME}",
        f"--preset={settings.preset}",
        f"--seed={settings.seed}",
        f"--save-dir={work / 'checkpoints'}",
        "--distributed-world-size=1",
        "--log-format=simple",
        *schedule,
    ]
    return options.parse_args_and_arch(options.get_training_parser(), arguments)


def _run_fairseq(args: Namespace, log_path: Path) -> None:
    log = logging.FileHandler(log_path, encoding="utf-8")
    log.setFormatter(logging.Formatter("%(asctime)s | %(levelname)s | %(name)s | %(message)s"))
    logging.root.addHandler(log)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*pin_memory")
            fairseq_train.main(convert_namespace_to_omegaconf(args))
    finally:
        logging.root.removeHandler(log)
        log.close()
