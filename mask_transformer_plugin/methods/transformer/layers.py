"""Pre-norm transformer layers, batch first.

fairseq's own encoder layer crashes in batched generation on current torch, and takes no soft inputs.
"""

import math
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from .config import GeneratorConfig

Cache = dict[str, Tensor]  # a decoder layer's keys and values, each [batch, heads, length, head dim]


def sinusoids(start: int, length: int, like: Tensor) -> Tensor:
    """Position encodings [length, dim], with the width, type and device of `like`."""
    rows = max(256, 1 << (start + length).bit_length())
    return _sinusoid_table(rows, like.size(-1), like.dtype, like.device)[start : start + length]


@lru_cache(maxsize=16)
@torch.inference_mode(False)  # training may use a table that decoding made
def _sinusoid_table(rows: int, dim: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    rates = torch.exp(torch.arange(dim // 2, device=device) * (-math.log(1000.0) / (dim // 2)))
    angles = torch.arange(rows, device=device).unsqueeze(1) * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1).to(dtype)


class TokenEmbedding(nn.Module):
    """Embeds ids, or distributions over the vocabulary as the weighted mean of its embeddings."""

    def __init__(self, vocabulary_size: int, dim: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocabulary_size, dim) * dim**-0.5)
        self.scale = dim**0.5

    def forward(self, tokens: Tensor) -> Tensor:
        """tokens [batch, length] or [batch, length, vocabulary] -> [batch, length, dim]."""
        if tokens.is_floating_point():
            return (tokens.to(self.weight.dtype) @ self.weight) * self.scale
        return functional.embedding(tokens, self.weight) * self.scale

    def logits(self, states: Tensor) -> Tensor:
        """states [..., dim] -> [..., vocabulary]."""
        return functional.linear(states, self.weight)


class Attention(nn.Module):
    def __init__(self, config: GeneratorConfig) -> None:
        super().__init__()
        self.heads = config.attention_heads
        self.query = nn.Linear(config.embed_dim, config.embed_dim)
        self.key_value = nn.Linear(config.embed_dim, 2 * config.embed_dim)
        self.output = nn.Linear(config.embed_dim, config.embed_dim)

    @torch.no_grad()
    def start_as_copier(self) -> None:
        """Pass on what is attended to unchanged, so that even rare words are copied early in training."""
        nn.init.orthogonal_(self.output.weight)
        self.key_value.weight.chunk(2)[1].copy_(self.output.weight.T)

    def keys_and_values(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """states [batch, length, dim] -> twice [batch, heads, length, head dim]."""
        keys, values = self.key_value(states).chunk(2, dim=-1)
        return self._split_heads(keys), self._split_heads(values)

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, visible: Tensor | None) -> Tensor:
        """states [batch, queries, dim]; `visible` broadcasts to [batch, heads, queries, keys]."""
        mixed = _attend(self._split_heads(self.query(states)), keys, values, visible)
        return self.output(mixed.transpose(1, 2).flatten(2))

    def _split_heads(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor | None) -> Tensor:
    if queries.is_cpu and queries.dtype == torch.bfloat16:
        # On sentences, the gradient of torch's bf16 kernel takes up to ten times as long as that in fp32.
        with torch.autocast("cpu", enabled=False):
            return _attend(queries.float(), keys.float(), values.float(), visible).bfloat16()
    return functional.scaled_dot_product_attention(queries, keys, values, attn_mask=visible)


def _feed_forward(config: GeneratorConfig) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(config.embed_dim),
        nn.Linear(config.embed_dim, config.ffn_dim),
        nn.ReLU(inplace=True),
        nn.Linear(config.ffn_dim, config.embed_dim),
    )


class EncoderLayer(nn.Module):
    def __init__(self, config: GeneratorConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.embed_dim)
        self.attention = Attention(config)
        self.feed_forward = _feed_forward(config)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, states: Tensor, visible: Tensor) -> Tensor:
        """states [batch, length, dim], visible [batch, 1, 1, length] -> [batch, length, dim]."""
        normed = self.norm(states)
        states = states + self.dropout(
            self.attention(normed, *self.attention.keys_and_values(normed), visible)
        )
        return states + self.dropout(self.feed_forward(states))


class EncoderStack(nn.Module):
    """Encodes a sentence behind a prefix that has no position: a style, or the discriminator's <cls>."""

    def __init__(self, config: GeneratorConfig) -> None:
        super().__init__()
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.norm = nn.LayerNorm(config.embed_dim)

    def forward(self, prefix: Tensor, words: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """prefix [batch, m, dim], words [batch, n, dim], present [batch, n] (False on padding).

        Returns the states [batch, m + n, dim] and which of them are visible [batch, 1, 1, m + n].
        """
        states = self.dropout(torch.cat([prefix, words + sinusoids(0, words.size(1), words)], dim=1))
        visible = functional.pad(present, (prefix.size(1), 0), value=True)[:, None, None]
        for layer in self.layers:
            states = layer(states, visible)
        return self.norm(states), visible


class DecoderLayer(nn.Module):
    def __init__(self, config: GeneratorConfig) -> None:
        super().__init__()
        self.self_norm = nn.LayerNorm(config.embed_dim)
        self.self_attention = Attention(config)
        self.source_norm = nn.LayerNorm(config.embed_dim)
        self.source_attention = Attention(config)
        self.source_attention.start_as_copier()
        self.feed_forward = _feed_forward(config)
        self.dropout = nn.Dropout(config.dropout)

    def forward(
        self, states: Tensor, visible: Tensor | None, source: Tensor, source_visible: Tensor, cache: Cache
    ) -> Tensor:
        """states [batch, new steps, dim] follow the steps in `cache`, which grows by them."""
        normed = self.self_norm(states)
        keys, values = self.self_attention.keys_and_values(normed)
        if cache:
            keys, values = (
                torch.cat([cache["keys"], keys], dim=2),
                torch.cat([cache["values"], values], dim=2),
            )
        else:
            cache["source_keys"], cache["source_values"] = self.source_attention.keys_and_values(source)
        cache["keys"], cache["values"] = keys, values
        states = states + self.dropout(self.self_attention(normed, keys, values, visible))
        attended = self.source_attention(
            self.source_norm(states), cache["source_keys"], cache["source_values"], source_visible
        )
        states = states + self.dropout(attended)
        return states + self.dropout(self.feed_forward(states))
