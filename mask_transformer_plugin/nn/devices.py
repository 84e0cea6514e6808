"""Choosing where the networks run, and at which precision they train."""

import os
from functools import cache

import torch

from ..errors import InputError

_CPU_PRECISION_VARIABLE = "MASK_TRANSFORMER_CPU_PRECISION"


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def usable_device(device: str | torch.device) -> torch.device:
    try:
        return torch.empty(1, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:  # which one depends on torch's build
        raise InputError(f"cannot use the device {str(device)!r}: {str(error).splitlines()[0]}") from error


@cache
def has_native_bf16() -> bool:
    """Without it, torch emulates bf16 far more slowly than it runs fp32."""
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def gpu_has_bf16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def cpu_uses_bf16(precision: str) -> bool:
    name = "--cpu-precision"
    if precision == "auto":
        name, precision = _CPU_PRECISION_VARIABLE, os.environ.get(_CPU_PRECISION_VARIABLE) or "auto"
    if precision not in ("auto", "fp32", "bf16"):
        raise InputError(f"{name} must be auto, fp32 or bf16; got {precision!r}")
    return has_native_bf16() if precision == "auto" else precision == "bf16"


def training_autocast(
    device: torch.device, cpu_precision: str, *, bf16_on_gpu: bool = False, amp: bool = False
) -> torch.autocast:
    """For weights in 32 bits. `amp` is fairseq's flag, which asks a GPU for fp16."""
    on_cpu = device.type == "cpu"
    if amp and not on_cpu:
        return torch.autocast(device.type, torch.half, True)
    enabled = cpu_uses_bf16(cpu_precision) if on_cpu else bf16_on_gpu and gpu_has_bf16(device)
    return torch.autocast(device.type, torch.bfloat16 if enabled else None, enabled)
