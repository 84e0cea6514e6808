"""The model folder: all that transfer needs, with no path or link to anything outside it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import torch

from ..data.preprocessor import load_analyser
from ..errors import InputError
from ..methods.checkpoints import History
from ..methods.exported import MODEL_FORMAT
from ..methods.registry import METHODS, method_named
from ..search.options import TORCH, check_engine
from ..search.rewriter import Rewriter
from .hub import download_model, repository_named

HISTORY_FILE = "history.json"
_SHIPPED, _SHIPPED_NAMES = Path(__file__).parent.with_name("shipped"), ("yelp",)


@dataclass(frozen=True)
class Model:
    method: str
    rewriter: Rewriter
    longest_sentence: int  # in words; a longer one is cut
    history: History  # one record for each validation


def find_model(name: str | os.PathLike[str]) -> Path:
    """The user's own model wins over a shipped one of its name. A corpus of that name does not.

    A string may also name a repository on the Hugging Face hub, which is then downloaded.
    """
    if isinstance(name, str) and (repository := repository_named(name)):
        return download_model(repository)
    path = Path(name).expanduser()
    return _SHIPPED / path if name in _SHIPPED_NAMES and not MODEL_FORMAT.holds(path) else path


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
    return Model(
        manifest["method"], rewriter, rewriter.longest_sentence or manifest["longest_sentence"], history
    )
