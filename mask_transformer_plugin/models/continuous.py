"""Continuous decoding: each step's distribution is the next step's input, so gradients pass through."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..text.subwords import EOS, FIRST_STYLE
from .generator import DecoderState, StyleGenerator


class Sentences(NamedTuple):
    tokens: Tensor  # ids [batch, length], or distributions [batch, length, vocabulary]
    present: Tensor  # [batch, length], True up to and including the end-of-sentence


def with_styles(masked_tokens: Tensor, styles: Tensor) -> Tensor:
    """The generator's inputs [batch, 1 + length] with their style tokens changed to `styles` [batch]."""
    return torch.cat([FIRST_STYLE + styles.unsqueeze(1), masked_tokens[:, 1:]], dim=1)


def continuous_decode(
    generator: StyleGenerator, src_tokens: Tensor, max_length: int, temperature: float = 1.0
) -> Sentences:
    """A soft output ends at the first step whose likeliest token is the end-of-sentence."""
    source = generator.encoder(src_tokens)
    state: DecoderState = {}
    previous = src_tokens.new_full((len(src_tokens), 1), EOS)
    running = torch.ones(len(src_tokens), dtype=torch.bool, device=src_tokens.device)
    steps: list[Tensor] = []
    present: list[Tensor] = []
    while len(steps) < max_length and running.any():
        logits = generator.decoder.extend(previous, source, state)  # [batch, 1, vocabulary]
        previous = (logits.float() / temperature).softmax(dim=-1)
        steps.append(previous)
        present.append(running)
        running = running & previous[:, 0].argmax(dim=-1).ne(EOS)
    return Sentences(torch.cat(steps, dim=1), torch.stack(present, dim=1))
