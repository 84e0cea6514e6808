"""An editor on BART, for inference on a CPU: in 8 bits, converted once, and then loaded without transformers.

Against the same int8 layers inside transformers, a sentence's paths share the keys and values of its source,
and loading needs neither that library's imports nor the 32-bit weights. Tests hold the two to each other.
"""

import math
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...nn.int8 import Int8Linear, quantized
from .backbone import StoredTokens
from .network import DecodingStep, Editor, EditorConfig, Reading, read_heads
from .next_tokens import Logits, Shortlist

CONVERSION_VERSION = 2
_COMMON_TOKENS = 4096  # a subword vocabulary begins with its commonest


@torch.no_grad()
def convert(network: Editor) -> dict[str, Any] | None:
    """Tensors and plain values for `Int8Bart`, once the adapter is merged. None for another backbone."""
    backbone, tokens = network.backbone, network.tokens.stored()
    config, encoder, decoder = backbone.config, backbone.get_encoder(), backbone.get_decoder()
    if config.model_type != "bart" or config.activation_function != "gelu" or not tokens:
        return None
    every_token = torch.arange(network.tokens.size)
    if not torch.equal(embeddings := encoder.embed_tokens(every_token), decoder.embed_tokens(every_token)):
        return None

    def plain(layer: Any) -> tuple[Tensor, Tensor]:
        return layer.weight.clone(), layer.bias.clone()

    def joined(*layers: nn.Linear) -> tuple[Tensor, ...]:
        return quantized(
            torch.cat([each.weight for each in layers]), torch.cat([each.bias for each in layers])
        )

    def layer_of(layer: Any) -> dict[str, Any]:
        own = layer.self_attn
        linear = {"own": joined(own.q_proj, own.k_proj, own.v_proj), "own_out": joined(own.out_proj)}
        linear |= {"up": joined(layer.fc1), "down": joined(layer.fc2)}
        norms = {"own_out": plain(layer.self_attn_layer_norm), "down": plain(layer.final_layer_norm)}
        if cross := getattr(layer, "encoder_attn", None):
            linear |= {"query": joined(cross.q_proj), "source": joined(cross.k_proj, cross.v_proj)}
            linear |= {"source_out": joined(cross.out_proj)}
            norms |= {"source_out": plain(layer.encoder_attn_layer_norm)}
        return {"linear": linear, "norms": norms, "heads": own.num_heads}

    def stack_of(stack: Any) -> dict[str, Any]:
        positions = stack.embed_positions.weight[stack.embed_positions.offset :].clone()
        layers = list(map(layer_of, stack.layers))
        return {"positions": positions, "norm": plain(stack.layernorm_embedding), "layers": layers}

    size = network.tokens.size
    return {
        "config": asdict(network.config),
        "tokens": tokens,
        "embeddings": embeddings.half(),
        "encoder": stack_of(encoder),
        "decoder": stack_of(decoder),
        "output": quantized(backbone.lm_head.weight[:size], backbone.final_logits_bias[0, :size]),
        "is_tied": torch.equal(backbone.lm_head.weight[:size], embeddings),
        "styles": network.style_embeddings(torch.arange(len(network.config.styles))),
        "heads": (plain(network.style_head), plain(network.edit_head)),
    }


class _Layer:
    def __init__(self, stored: dict[str, Any]) -> None:
        self._heads, self._norms = stored["heads"], stored["norms"]
        self._linear = {name: Int8Linear(*weights) for name, weights in stored.pop("linear").items()}

    def split(self, name: str, states: Tensor) -> Tensor:
        """A projection of states [batch, length, dim], as [parts, batch, heads, length, dim / heads]."""
        shape = (-1, self._heads, states.size(2) // self._heads)
        return self._linear[name].forward(states).unflatten(2, shape).permute(2, 0, 3, 1, 4)

    def add(self, name: str, states: Tensor, inputs: Tensor) -> Tensor:
        """The end of a sublayer: a projection of its `inputs`, the residual and the norm."""
        added = self._linear[name].forward(inputs).add_(states)
        return functional.layer_norm(added, added.shape[2:], *self._norms[name])

    def feed_forward(self, states: Tensor) -> Tensor:
        return self.add("down", states, functional.gelu(self._linear["up"].forward(states)))


class _Stack:
    def __init__(self, stored: dict[str, Any]) -> None:
        self._positions, self._norm = stored["positions"], stored["norm"]
        self.layers = list(map(_Layer, stored["layers"]))

    def start(self, embedded: Tensor, first: int = 0) -> Tensor:
        """The first layer's input, from embedded [batch, length, dim] at the positions from `first`."""
        placed = embedded + self._positions[first : first + embedded.size(1)]
        return functional.layer_norm(placed, placed.shape[2:], *self._norm)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    """Each [batch, heads, length, dim / heads] -> [batch, length, dim]."""
    # On texts this short, torch's fused attention is slower.
    scores = (queries @ keys.mT).mul_(keys.size(3) ** -0.5)
    weights = (scores if bias is None else scores.add_(bias)).softmax(dim=3)
    return (weights @ values).transpose(1, 2).flatten(2)


def _extended(written: Tensor, parents: Tensor, step: Tensor) -> Tensor:
    """The parents' rows of written [steps, 2, paths, ...], and then step [2, paths, ...], in one copy."""
    longer = step.new_empty(len(written) + 1, *step.shape)
    torch.index_select(written, 2, parents, out=longer[:-1])
    longer[-1] = step
    return longer


def _padding_bias(present: Tensor) -> Tensor:
    """[batch, length] -> [batch, 1, 1, length]."""
    return torch.where(present.bool(), 0.0, -math.inf)[:, None, None]


class _Output:
    def __init__(self, weights: tuple[Tensor, ...], embeddings: Tensor, is_tied: bool) -> None:
        """A shortlist takes single tokens' weights from the embeddings, so the layer must share those."""
        self._whole, self._embeddings, self._bias = Int8Linear(*weights), embeddings, weights[-1]
        has_shortlist = is_tied and len(embeddings) > _COMMON_TOKENS
        self._common = Int8Linear(*(each[:_COMMON_TOKENS] for each in weights)) if has_shortlist else None

    def __call__(self, hidden: Tensor) -> Logits:
        """hidden [paths, dim]."""

        def of_tokens(tokens: Tensor) -> Tensor:
            weights = functional.embedding(tokens, self._embeddings).float()  # [paths, tokens, dim]
            return weights.mul_(hidden.unsqueeze(1)).sum(dim=2) + self._bias[tokens]

        shortlist = Shortlist(self._common.forward(hidden), of_tokens) if self._common else None
        return Logits(lambda rows: self._whole.forward(hidden[rows]), shortlist)


class Int8Bart:
    """An `EditorNetwork`."""

    device = torch.device("cpu")

    def __init__(self, stored: dict[str, Any]) -> None:
        """It takes `stored` apart, so that each weight is freed once it is packed."""
        self.config, self.tokens = EditorConfig(**stored["config"]), StoredTokens(stored["tokens"])
        self._embeddings, self._styles, self._heads = stored["embeddings"], stored["styles"], stored["heads"]
        self._output = _Output(stored.pop("output"), self._embeddings, stored["is_tied"])
        self._encoder, self._decoder = _Stack(stored["encoder"]), _Stack(stored["decoder"])

    def read(self, tokens: Tensor, present: Tensor) -> Reading:
        states, bias = self._encoder.start(self._embeddings[tokens]), _padding_bias(present)
        for layer in self._encoder.layers:
            queries, keys, values = layer.split("own", states)
            attended = _attend(queries, keys, values, bias)
            states = layer.feed_forward(layer.add("own_out", states, attended))
        return read_heads(states, present, *self._heads)

    def decoding(self, states: Tensor, present: Tensor, targets: Tensor) -> DecodingStep:
        layers, bias = self._decoder.layers, _padding_bias(present)
        sources = [layer.split("source", states).contiguous() for layer in layers]
        written: list[Tensor] = []  # each layer's keys and values, [steps, 2, paths, heads, dim / heads]

        def advance(tokens: Tensor, owners: Tensor, parents: Tensor) -> Tensor:
            embedded = (self._embeddings[tokens] + self._styles[targets[owners]]).unsqueeze(1)
            hidden = self._decoder.start(embedded, len(written[0]) if written else 0)  # [paths, 1, dim]
            # A sentence's paths attend to its source together, as the tokens of one text would.
            slots = torch.arange(len(owners)) - torch.searchsorted(owners, owners)
            width = int(slots.max()) + 1
            for at, layer in enumerate(layers):
                own = layer.split("own", hidden)
                if at < len(written):
                    written[at] = _extended(written[at], parents, own[1:, :, :, 0])
                else:
                    written.append(own[None, 1:, :, :, 0])
                hidden = layer.add("own_out", hidden, _attend(own[0], *written[at].permute(1, 2, 3, 0, 4)))
                queries = layer.split("query", hidden)[0, :, :, 0]  # [paths, heads, dim / heads]
                grouped = queries.new_zeros(len(states), queries.size(1), width, queries.size(2))
                grouped[owners, :, slots] = queries
                keys, values = sources[at]
                attended = _attend(grouped, keys, values, bias)[owners, slots].unsqueeze(1)
                hidden = layer.feed_forward(layer.add("source_out", hidden, attended))
            return hidden[:, 0]

        def step(previous: Tensor, owners: Tensor, parents: Tensor) -> Logits:
            for tokens in previous.unbind(dim=1):
                hidden, parents = advance(tokens, owners, parents), torch.arange(len(owners))
            return self._output(hidden)

        return step
