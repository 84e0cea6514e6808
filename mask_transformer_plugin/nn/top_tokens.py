"""The best few tokens of many rows. On a CPU, torch's `topk` takes longer than the logits themselves."""

import torch
from torch import Tensor

_BLOCK = 32
_FEW_ROWS = 16


def top_tokens(logits: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """logits [rows, vocabulary] -> the highest values and their tokens, each [rows, count]."""
    rows, size = logits.shape
    blocks = size // _BLOCK
    if rows < _FEW_ROWS or blocks < 4 * count or not logits.is_cpu:
        return logits.max(dim=1, keepdim=True) if count == 1 else logits.topk(min(count, size))
    # The best tokens lie in the blocks with the best maxima, or in the tail that fills no block.
    maxima = logits[:, : blocks * _BLOCK].unflatten(1, (blocks, _BLOCK)).amax(dim=2)
    inside = maxima.topk(count).indices.unsqueeze(2) * _BLOCK + torch.arange(_BLOCK)
    tokens = torch.cat([inside.flatten(1), torch.arange(blocks * _BLOCK, size).expand(rows, -1)], dim=1)
    values, places = logits.gather(1, tokens).topk(count)
    return values, tokens.gather(1, places)
