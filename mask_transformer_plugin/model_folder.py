"""The model folder: all that transfer needs, with no path or link to anything outside it."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import torch

from .data.prepared import PreparedFolder
from .data.preprocessor import DICTIONARY_FILE, Preprocessor
from .data.vocabulary import fairseq_dictionary
from .errors import InputError
from .models.config import GeneratorConfig
from .models.generator import StyleGenerator, config_from_arguments
from .storage import FolderFormat
from .tasks.checkpoints import read_checkpoint, updates_in

MODEL_FORMAT = FolderFormat("model folder", "model.json", version=1, editable=(DICTIONARY_FILE,))
_GENERATOR_FILE = "generator.pt"
METHOD = "transformer"


class Model(NamedTuple):
    preprocessor: Preprocessor
    generator: StyleGenerator
    longest_sentence: int  # in words, in the train split


def export_model(prepared: PreparedFolder, checkpoint: Path, out: Path, *, overwrite: bool) -> None:
    state = read_checkpoint(checkpoint, prepared)
    prepared = prepared.masked_as_in(state["task_state"])
    config = config_from_arguments(state["cfg"]["model"])
    generator = StyleGenerator(config, fairseq_dictionary(prepared.preprocessor.subwords))
    generator.load_state_dict(state["model"])
    with MODEL_FORMAT.create(out, overwrite=overwrite) as (staging, manifest):
        manifest |= {
            "method": METHOD,
            "generator": asdict(config),
            "updates": updates_in(state),
            "longest_sentence": prepared.manifest["longest_sentence"],
            **prepared.preprocessor.save(staging),
        }
        torch.save(generator.state_dict(), staging / _GENERATOR_FILE)


def load_model(folder: Path) -> Model:
    manifest = MODEL_FORMAT.read(folder)
    if manifest["method"] != METHOD:
        raise InputError(f"{folder} uses the method {manifest['method']!r}; upgrade mask-transformer")
    preprocessor = Preprocessor.load(folder, manifest)
    generator = StyleGenerator(
        GeneratorConfig(**manifest["generator"]), fairseq_dictionary(preprocessor.subwords)
    )
    generator.load_state_dict(torch.load(folder / _GENERATOR_FILE, map_location="cpu", weights_only=True))
    return Model(preprocessor, generator.eval(), manifest["longest_sentence"])
