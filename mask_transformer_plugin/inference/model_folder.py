"""The model folder: all that transfer needs, with no path or link to anything outside it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import torch

from ..data.preprocessor import DICTIONARY_FILE, load_analyser
from ..errors import InputError
from ..files.storage import file_digest, json_digest
from ..methods.checkpoints import History
from ..methods.exported import MODEL_FORMAT
from ..methods.registry import METHODS, method_named
from ..search.options import TORCH, check_engine
from ..search.rewriter import Rewriter
from ..shipped import READY_MODELS
from .hub import download_model, repository_named

HISTORY_FILE = "history.json"


@dataclass(frozen=True)
class Model:
    method: str
    rewriter: Rewriter
    longest_sentence: int  # in words; a longer one is cut
    history: History  # one record for each validation
    digest: str = ""  # of all its files


def find_model(name: str | os.PathLike[str]) -> Path:
    """The user's own model wins over a shipped one of its name. A corpus of that name does not.

    A string may also name a repository on the Hugging Face hub, which is then downloaded.
    """
    if isinstance(name, str) and (repository := repository_named(name)):
        return download_model(repository)
    path = Path(name).expanduser()
    if isinstance(name, str) and name in READY_MODELS and not MODEL_FORMAT.holds(path):
        return READY_MODELS[name]
    if not path.exists() and not MODEL_FORMAT.holds(path):
        raise InputError(
            f"the model folder {path} does not exist; the ready models are {', '.join(READY_MODELS)}"
        )
    return path


def load_model(folder: Path, device: torch.device | str = "cpu", engine: str = TORCH) -> Model:
    check_engine(engine)
    manifest = MODEL_FORMAT.read(folder)
    if manifest["method"] not in METHODS:
        raise InputError(f"{folder} uses the method {manifest['method']!r}; upgrade mask-transformer")
    analyser = load_analyser(folder, manifest)
    analyser.ranker.to(device)
    rewriter = method_named(manifest["method"]).load(folder, analyser, torch.device(device), engine)
    has_history = HISTORY_FILE in manifest["files"]
    history = json.loads((folder / HISTORY_FILE).read_text(encoding="utf-8")) if has_history else []
    longest = rewriter.longest_sentence or manifest["longest_sentence"]
    digest = json_digest([manifest, file_digest(folder / DICTIONARY_FILE)])  # which users may edit
    return Model(manifest["method"], rewriter, longest, history, digest)
