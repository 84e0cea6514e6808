"""Choosing where the networks run."""

import torch

from .errors import InputError


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def usable_device(device: str | torch.device) -> torch.device:
    try:
        return torch.empty(1, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:  # which one depends on torch's build
        raise InputError(f"cannot use the device {str(device)!r}: {str(error).splitlines()[0]}") from error
