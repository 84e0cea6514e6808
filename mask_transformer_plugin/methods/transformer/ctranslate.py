"""Greedy decoding by CTranslate2 in int8, from the generator's own weights."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import InputError
from ...search.mask_filling import Hypothesis
from ...text.subwords import BOS, EOS, UNK, Subwords
from .generator import StyleGenerator
from .greedy import Greedy
from .layers import Attention, sinusoids

_POSITIONS = 1024
_TOKENS_PER_BATCH = 1024
_NEVER = -1e4  # the bias of a token that may not be written
_LARGEST_WEIGHT = 63  # a CPU without VNNI sums two products in 16 bits, which all of int8 would overflow


class CTranslateGreedy:
    """Called as `Greedy` is. It knows only each output's whole score, which its tokens share equally."""

    def __init__(self, generator: StyleGenerator, subwords: Subwords, compute_type: str = "int8") -> None:
        if generator.device.type != "cpu":
            raise InputError("the ctranslate2 engine runs the transformer method only on the CPU")
        try:
            import ctranslate2
        except ImportError as error:
            raise InputError(
                "this engine needs ctranslate2; install it with: pip install ctranslate2"
            ) from error
        self._library, self._compute_type, self._names = (
            ctranslate2,
            compute_type,
            list(map(str, range(len(subwords.pieces)))),
        )
        self._for_long_rows = Greedy(generator, subwords)
        self._translators: dict[tuple[int, int], Any] = {}
        with tempfile.TemporaryDirectory() as folder:
            spec = _specification(ctranslate2.specs, generator, subwords, self._names)
            if compute_type == "int8":
                _quantise(spec)
            spec.validate()
            spec.optimize()
            spec.save(folder)
            self._files = {entry.name: Path(entry).read_bytes() for entry in os.scandir(folder)}
        self._translator()

    def __call__(
        self, inputs: Sequence[Sequence[int]], limits: Sequence[int], *, scored: bool = False
    ) -> list[Hypothesis]:
        if max(*limits, *map(len, inputs)) >= _POSITIONS:
            return self._for_long_rows(inputs, limits, scored=scored)
        results = self._translator().translate_batch(
            [list(map(self._names.__getitem__, row)) for row in inputs],
            beam_size=1,
            max_batch_size=_TOKENS_PER_BATCH,
            batch_type="tokens",
            max_decoding_length=max(limits),
            length_penalty=0,
            return_scores=scored,
        )
        written = []
        for result, limit in zip(results, limits, strict=True):
            tokens = list(map(int, result.hypotheses[0][:limit]))
            score = result.scores[0] / (len(tokens) + 1) if scored else 0.0
            written.append(Hypothesis(tokens, score, [score] * (len(tokens) + 1)))
        return written

    def _translator(self) -> Any:
        """One for each process, since a forked worker has none of its parent's threads."""
        if (key := (os.getpid(), torch.get_num_threads())) not in self._translators:
            self._translators[key] = self._library.Translator(
                "generator",
                compute_type=self._compute_type,
                inter_threads=key[1],
                intra_threads=1,
                files=dict(self._files),
            )
            torch.set_num_threads(key[1])  # the libraries share OpenMP, whose number it has just set to 1
        return self._translators[key]


def _specification(specs: Any, generator: StyleGenerator, subwords: Subwords, names: list[str]) -> Any:
    config, embedding = generator.config, generator.encoder.embedding.weight
    spec = specs.TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers), config.attention_heads
    )
    positions = sinusoids(0, _POSITIONS, embedding)
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = _array(embedding)
    # The style's token has no position.
    spec.encoder.position_encodings.encodings = _array(torch.zeros_like(positions[:1]), positions)
    spec.decoder.position_encodings.encodings = _array(positions)
    spec.decoder.projection.weight = _array(embedding)
    bias = np.zeros(len(names), np.float32)
    bias[:EOS] = bias[EOS + 1 : subwords.first_printable_id] = _NEVER
    spec.decoder.projection.bias = bias

    encoder, decoder = generator.encoder.stack, generator.decoder
    for into, stack in ((spec.encoder, encoder), (spec.decoder, decoder)):
        _copy_norm(into.layer_norm, stack.norm)
        for own, layer in zip(into.layer, stack.layers, strict=True):
            norm, first, _, second = layer.feed_forward
            _copy_norm(own.ffn.layer_norm, norm)
            _copy_linear(own.ffn.linear_0, first)
            _copy_linear(own.ffn.linear_1, second)
            if stack is encoder:
                _copy_attention(own.self_attention, layer.norm, layer.attention)
            else:
                _copy_attention(own.self_attention, layer.self_norm, layer.self_attention)
                _copy_attention(own.attention, layer.source_norm, layer.source_attention)

    spec.config.bos_token, spec.config.unk_token = names[BOS], names[UNK]
    spec.config.eos_token = spec.config.decoder_start_token = names[EOS]
    spec.config.layer_norm_epsilon = decoder.norm.eps
    spec.register_source_vocabulary(names)
    spec.register_target_vocabulary(names)
    return spec


def _quantise(spec: Any) -> None:
    linears = [spec.decoder.projection]
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        linears += [layer.ffn.linear_0, layer.ffn.linear_1, *layer.self_attention.linear]
    for layer in spec.decoder.layer:
        linears += layer.attention.linear
    for linear in linears:
        linear.weight_scale = _LARGEST_WEIGHT / np.abs(linear.weight).max(axis=1).clip(min=1e-8)  # [outputs]
        linear.weight = np.rint(linear.weight * linear.weight_scale[:, None]).astype(np.int8)


def _copy_attention(into: Any, norm: nn.LayerNorm, attention: Attention) -> None:
    """Self-attention has its query, keys and values in one matrix there."""
    _copy_norm(into.layer_norm, norm)
    inputs = (
        [[attention.query, attention.key_value]]
        if len(into.linear) == 2
        else [[attention.query], [attention.key_value]]
    )
    for own, parts in zip(into.linear, [*inputs, [attention.output]], strict=True):
        _copy_linear(own, *parts)


def _copy_linear(into: Any, *parts: nn.Linear) -> None:
    into.weight, into.bias = _array(*(part.weight for part in parts)), _array(*(part.bias for part in parts))


def _copy_norm(into: Any, norm: nn.LayerNorm) -> None:
    into.gamma, into.beta = _array(norm.weight), _array(norm.bias)


def _array(*tensors: Tensor) -> np.ndarray:
    return torch.cat(tensors).detach().float().numpy()
