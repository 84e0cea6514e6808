"""The model folder's format, and the files in it that hold a method's network."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from ..data.preprocessor import DICTIONARY_FILE
from ..files.storage import FolderFormat, write_json
from ..nn.weights import read_weights, stored_weights
from .checkpoints import Checkpoint
from .protocol import Network

CARD_FILE = "README.md"
# Version 2 may have subfolders, and has only the files that its method needs. Version 1 is a case of it.
MODEL_FORMAT = FolderFormat(
    "model folder", "model.json", version=2, editable=(DICTIONARY_FILE, CARD_FILE), optional=(CARD_FILE,)
)
_CONFIG_FILE, _WEIGHTS_FILE = "generator.json", "generator.pt"


def export_network(network: Network, checkpoint: Checkpoint, folder: Path, *, half: bool) -> None:
    """Write the checkpoint's weights and their config into a model folder. `network` shows that they fit."""
    network.load_state_dict(checkpoint.weights)
    write_network(network, folder, half=half)


def write_network(network: Network, folder: Path, *, half: bool) -> None:
    write_json(folder / _CONFIG_FILE, asdict(network.config))
    torch.save(stored_weights(network, half=half), folder / _WEIGHTS_FILE)


def is_model_of(method: str, folder: Path) -> bool:
    return MODEL_FORMAT.holds(folder) and MODEL_FORMAT.read(folder)["method"] == method


def exported_config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / _CONFIG_FILE).read_text(encoding="utf-8"))


def with_exported_weights(network: Network, folder: Path, device: torch.device) -> Network:
    network.load_state_dict(read_weights(folder / _WEIGHTS_FILE))
    return network.eval().to(device)
