"""The style generator f(s, x̃): an encoder-decoder whose input begins with the style's token."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields, replace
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

from ...errors import InputError
from ...text.subwords import PAD
from . import DESCRIPTION
from .config import GeneratorConfig
from .layers import Cache, DecoderLayer, EncoderStack, TokenEmbedding, sinusoids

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
        past, steps = state["layers"][0]["keys"].size(2) if state else 0, tokens.size(1)
        states = self.embedding(tokens)
        visible = None
        if steps > 1:
            visible = torch.ones(steps, past + steps, dtype=torch.bool, device=tokens.device).tril(past)
        return self._run(states + sinusoids(past, steps, states), visible, source, state)

    def branches(
        self, tokens: Tensor, positions: Tensor, visible: Tensor, source: Encoded, state: DecoderState
    ) -> Tensor:
        """`features` for several continuations of each row, which the cache then holds side by side.

        tokens [batch, branches], positions [batch, 1], visible [batch, branches, cached steps + branches].
        """
        states = self.embedding(tokens)
        states = states + sinusoids(0, visible.size(2), states)[positions]
        return self._run(states, visible.unsqueeze(1), source, state)

    def _run(self, states: Tensor, visible: Tensor | None, source: Encoded, state: DecoderState) -> Tensor:
        states = self.dropout(states)
        for layer, cache in zip(
            self.layers, state.setdefault("layers", [{} for _ in self.layers]), strict=True
        ):
            states = layer(states, visible, source.states, source.visible, cache)
        return self.norm(states)

    def keep_rows(self, source: Encoded, state: DecoderState, rows: Tensor) -> Encoded:
        """Drop the other rows from the cache, which by now holds the source's states too."""
        self.reorder_incremental_state(state, rows)
        return source._replace(visible=source.visible[rows])

    def forget_after(self, state: DecoderState, steps: int) -> None:
        for cache in state["layers"]:
            cache["keys"], cache["values"] = cache["keys"][:, :, :steps], cache["values"][:, :, :steps]

    def reorder_incremental_state(self, incremental_state: DecoderState, new_order: Tensor) -> None:
        for cache in incremental_state.get("layers", []):
            for name, tensor in cache.items():
                cache[name] = tensor.index_select(0, new_order)


@register_model(DESCRIPTION.model)
class StyleGenerator(FairseqEncoderDecoderModel):
    def __init__(self, config: GeneratorConfig, dictionary: Dictionary) -> None:
        embedding = TokenEmbedding(len(dictionary), config.embed_dim)
        super().__init__(
            StyleEncoder(config, dictionary, embedding), StyleDecoder(config, dictionary, embedding)
        )
        self.config = config

    @property
    def device(self) -> torch.device:
        return self.encoder.embedding.weight.device

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        for size in fields(GeneratorConfig):
            flag = "--" + size.name.replace("_", "-")
            parser.add_argument(flag, type=type(size.default), metavar="N", help=size.metadata["help"])

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "StyleGenerator":
        config = config_from_arguments(args)
        if task.start:
            saved = replace(config_from_arguments(task.start.options["model"]), dropout=config.dropout)
            if saved != config:
                raise InputError(f"{task.start.path} has other sizes: {saved}, not {config}")
        return cls(config, task.target_dictionary)


def config_from_arguments(args: Namespace) -> GeneratorConfig:
    return GeneratorConfig(**{size.name: getattr(args, size.name) for size in fields(GeneratorConfig)})
