"""The style generator f(s, x̃): an encoder-decoder whose input begins with the style's token."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from fairseq.models import (
    FairseqEncoder,
    FairseqEncoderDecoderModel,
    FairseqIncrementalDecoder,
    register_model,
)
from torch import Tensor, nn

from ..text.subwords import PAD
from .config import GeneratorConfig
from .layers import Cache, DecoderLayer, EncoderStack, TokenEmbedding, sinusoids

MODEL_NAME = "style_generator"
DecoderState = dict[str, list[Cache]]


class Encoded(NamedTuple):
    states: Tensor  # [batch, length, dim]
    visible: Tensor  # [batch, 1, 1, length]


class StyleEncoder(FairseqEncoder):
    def __init__(self, config: GeneratorConfig, dictionary: Dictionary, embedding: TokenEmbedding) -> None:
        super().__init__(dictionary)
        self.embedding = embedding
        self.stack = EncoderStack(config)

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None) -> Encoded:
        """src_tokens [batch, 1 + length]: the style's token, then the masked sentence padded on the right."""
        embedded = self.embedding(src_tokens)
        return Encoded(*self.stack(embedded[:, :1], embedded[:, 1:], src_tokens[:, 1:].ne(PAD)))

    def reorder_encoder_out(self, encoder_out: Encoded, new_order: Tensor) -> Encoded:
        return Encoded(*(tensor.index_select(0, new_order) for tensor in encoder_out))


class StyleDecoder(FairseqIncrementalDecoder):
    def __init__(self, config: GeneratorConfig, dictionary: Dictionary, embedding: TokenEmbedding) -> None:
        super().__init__(dictionary)
        self.embedding = embedding
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.embed_dim)
        # The output shares the embeddings, so at full gain it would begin by repeating its own input.
        nn.init.constant_(self.norm.weight, 0.5)

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Encoded, incremental_state: DecoderState | None = None
    ) -> tuple[Tensor, None]:
        """fairseq's call: the whole prefix comes in, and with a state only its last step is new."""
        if incremental_state is None:
            return self.extend(prev_output_tokens, encoder_out, {}), None
        return self.extend(prev_output_tokens[:, -1:], encoder_out, incremental_state), None

    def extend(self, tokens: Tensor, source: Encoded, state: DecoderState) -> Tensor:
        """The logits of equation 6, [batch, steps, vocabulary], for steps after those cached in `state`.

        tokens: ids [batch, steps], or distributions [batch, steps, vocabulary].
        """
        return self.embedding.logits(self.features(tokens, source, state))

    def features(self, tokens: Tensor, source: Encoded, state: DecoderState) -> Tensor:
        """`extend` up to the costly vocabulary head, [batch, steps, dim]."""
        caches = state.setdefault("layers", [{} for _ in self.layers])
        past, steps = caches[0]["keys"].size(2) if caches[0] else 0, tokens.size(1)
        states = self.embedding(tokens)
        states = self.dropout(states + sinusoids(past, steps, states))
        visible = None
        if steps > 1:
            visible = torch.ones(steps, past + steps, dtype=torch.bool, device=tokens.device).tril(past)
        for layer, cache in zip(self.layers, caches, strict=True):
            states = layer(states, visible, source.states, source.visible, cache)
        return self.norm(states)

    def reorder_incremental_state(self, incremental_state: DecoderState, new_order: Tensor) -> None:
        for cache in incremental_state.get("layers", []):
            for name, tensor in cache.items():
                cache[name] = tensor.index_select(0, new_order)


@register_model(MODEL_NAME)
class StyleGenerator(FairseqEncoderDecoderModel):
    def __init__(self, config: GeneratorConfig, dictionary: Dictionary) -> None:
        embedding = TokenEmbedding(len(dictionary), config.embed_dim)
        super().__init__(
            StyleEncoder(config, dictionary, embedding), StyleDecoder(config, dictionary, embedding)
        )
        self.config = config

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        for size in fields(GeneratorConfig):
            flag = "--" + size.name.replace("_", "-")
            parser.add_argument(flag, type=type(size.default), metavar="N", help=size.metadata["help"])

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "StyleGenerator":
        return cls(config_from_arguments(args), task.target_dictionary)


def config_from_arguments(args: Namespace) -> GeneratorConfig:
    return GeneratorConfig(**{size.name: getattr(args, size.name) for size in fields(GeneratorConfig)})
