"""The model folder: all that transfer needs, with no path or link to anything outside it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from .data.prepared import PreparedFolder
from .data.preprocessor import DICTIONARY_FILE, Preprocessor
from .data.vocabulary import fairseq_dictionary
from .errors import InputError
from .models.config import INFILL, METHODS, TRANSFORMER, GeneratorConfig
from .models.generator import StyleGenerator, config_from_arguments
from .models.infiller import InfillConfig, Infiller
from .storage import FolderFormat, write_json
from .tasks.checkpoints import read_checkpoint, updates_in
from .tasks.history import History, history_in
from .weights import read_weights, stored_weights

MODEL_FORMAT = FolderFormat("model folder", "model.json", version=1, editable=(DICTIONARY_FILE,))
_CONFIG_FILE, _WEIGHTS_FILE, _HISTORY_FILE = "generator.json", "generator.pt", "history.json"


@dataclass(frozen=True)
class Model:
    preprocessor: Preprocessor
    generator: StyleGenerator | Infiller
    longest_sentence: int  # in words, in the train split
    history: History = field(default_factory=list)  # one record for each validation


def export_model(
    prepared: PreparedFolder,
    checkpoint: Path,
    out: Path,
    *,
    overwrite: bool,
    half: bool = False,
    history: History | None = None,
    notes: dict[str, Any] | None = None,
) -> None:
    """`history` replaces the checkpoint's, which ends where it was saved. `notes` go in the manifest."""
    state = read_checkpoint(checkpoint, prepared)
    prepared = prepared.masked_as_in(state["task_state"])
    if "infill" in state["task_state"]:
        method, config = INFILL, state["task_state"]["infill"]
    else:
        method, config = TRANSFORMER, asdict(config_from_arguments(state["cfg"]["model"]))
    generator = _build_generator(method, config, prepared.preprocessor)
    generator.load_state_dict(state["model"])
    with MODEL_FORMAT.create(out, overwrite=overwrite) as (staging, manifest):
        manifest |= {
            "method": method,
            "updates": updates_in(state),
            "longest_sentence": prepared.manifest["longest_sentence"],
            **(notes or {}),
            **prepared.preprocessor.save(staging, half=half),
        }
        write_json(staging / _CONFIG_FILE, config)
        write_json(staging / _HISTORY_FILE, history or history_in(state))
        torch.save(stored_weights(generator, half=half), staging / _WEIGHTS_FILE)


def load_model(folder: Path) -> Model:
    manifest = MODEL_FORMAT.read(folder)
    if manifest["method"] not in METHODS:
        raise InputError(f"{folder} uses the method {manifest['method']!r}; upgrade mask-transformer")
    preprocessor = Preprocessor.load(folder, manifest)
    config = json.loads((folder / _CONFIG_FILE).read_text(encoding="utf-8"))
    generator = _build_generator(manifest["method"], config, preprocessor)
    generator.load_state_dict(read_weights(folder / _WEIGHTS_FILE))
    has_history = _HISTORY_FILE in manifest["files"]
    history = json.loads((folder / _HISTORY_FILE).read_text(encoding="utf-8")) if has_history else []
    return Model(preprocessor, generator.eval(), manifest["longest_sentence"], history)


def _build_generator(
    method: str, config: dict[str, Any], preprocessor: Preprocessor
) -> StyleGenerator | Infiller:
    if method == INFILL:
        return Infiller(InfillConfig.from_dict(config), preprocessor)
    return StyleGenerator(GeneratorConfig(**config), fairseq_dictionary(preprocessor.subwords))
