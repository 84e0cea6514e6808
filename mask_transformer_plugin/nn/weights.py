"""A network's weights as they are stored."""

import pickle
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import InputError


def stored_weights(network: nn.Module, *, half: bool) -> dict[str, Tensor]:
    """On the CPU, and with `half` in 16 bits. A weight that has two names is still stored once."""
    copies: dict[int, Tensor] = {}
    weights = network.state_dict(keep_vars=True)
    for tensor in weights.values():
        copy = tensor.detach().cpu()
        copies[id(tensor)] = copy.half() if half and copy.is_floating_point() else copy
    return {name: copies[id(tensor)] for name, tensor in weights.items()}


def read_weights(path: Path) -> Any:
    """Tensors and plain values alone. Anyone can recompute a folder's digests, so they prove no file safe."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise InputError(f"{path} is damaged or holds more than weights, and was not loaded") from error
