"""A pretrained masked language model: loading it, and adding a style to its states on the way through."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ..data.lexicon import PieceScheme
from ..errors import InputError
from ..extras import import_transformers
from ..nn import pretrained

_NEEDED_BY = "the infill method"


def load_pretrained(name: str) -> tuple[Any, PieceScheme]:
    """The model and its tokenizer, from the Hugging Face hub or a folder."""
    loaded = pretrained.load_pretrained(
        name, "AutoModelForMaskedLM", kind="a masked language model", needed_by=_NEEDED_BY
    )
    model, tokenizer = loaded.model, loaded.tokenizer
    if model.config.is_encoder_decoder:
        raise InputError(f"{name} is an encoder-decoder; --encoder takes a BERT-like model")
    if not tokenizer.is_fast or None in (tokenizer.mask_token_id, tokenizer.pad_token_id):
        raise InputError(f"{name} needs a tokenizer.json or a vocabulary, with a mask and a padding token")
    framed = tokenizer(tokenizer.mask_token)["input_ids"]
    _check_runs_without_head(name, model, framed)
    middle = framed.index(tokenizer.mask_token_id)
    return model, PieceScheme(
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        mask=tokenizer.mask_token_id,
        padding=tokenizer.pad_token_id,
        opening=framed[:middle],
        closing=framed[middle + 1 :],
        longest=loaded.longest,
    )


def _check_runs_without_head(name: str, model: Any, pieces: list[int]) -> None:
    """Some models, such as MobileBERT, do not. One pass says so before the corpus is prepared."""
    try:
        head = _remove_head(model)
        with torch.no_grad():
            model(input_ids=torch.tensor([pieces]))
    except Exception as error:  # each architecture fails in its own way
        raise InputError(
            f"--encoder cannot use {name}: a {model.config.model_type} model does not run without its "
            f"vocabulary head ({pretrained.first_line(error)})"
        ) from error
    model.set_submodule(*head)


def _remove_head(model: Any) -> tuple[str, nn.Module]:
    """Put the identity in the place of the vocabulary head, and return the head with its name."""
    name, head = next(each for each in model.named_modules() if each[1] is model.get_output_embeddings())
    model.set_submodule(name, nn.Identity())
    return name, head


def describe(model: Any) -> str:
    return model.config.to_json_string(use_diff=False)


def build_untrained(description: str) -> Any:
    transformers = import_transformers(_NEEDED_BY)
    try:
        config = pretrained.safe_configuration(transformers, description)
        return transformers.AutoModelForMaskedLM.from_config(config, trust_remote_code=False, dtype="float32")
    except ValueError as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]  # the rest lists every kind of model
        raise InputError(f"cannot build the infill model's encoder: {cause}") from error


def layers_of(model: Any) -> list[nn.Module]:
    """The encoder's layers from the bottom, or none if they share their weights, as ALBERT's do."""
    stacks = (module for module in model.base_model.modules() if isinstance(module, nn.ModuleList))
    return list(next((stack for stack in stacks if len(stack) == model.config.num_hidden_layers), []))


@dataclass
class _Pass:
    attribute: Tensor  # [rows, 1, dim]
    frozen_output: Any = None


# The library's forward has no argument for this, and an attribute of the model would mix up threads.
_current: ContextVar[_Pass] = ContextVar("encoder_pass")


class AttributeEncoder(nn.Module):
    """The model up to its vocabulary head, with a vector added to the states above its frozen layers."""

    def __init__(self, model: Any, frozen_layers: int, dropout: float) -> None:
        super().__init__()
        _remove_head(model)
        self.model = model
        _set_dropout(model, dropout)
        layers = layers_of(model)
        if not frozen_layers:
            # The segment embedding is the same for every piece, so adding to it is replacing it.
            self.attribute_dim = model.get_input_embeddings().embedding_dim
            model.get_input_embeddings().register_forward_hook(_add_to_output)
            return
        self.attribute_dim = model.config.hidden_size
        layers[frozen_layers].register_forward_pre_hook(_add_to_input)
        model.base_model.requires_grad_(False)
        _set_dropout(model.base_model, 0)
        for layer in layers[frozen_layers:]:
            _set_dropout(layer.requires_grad_(True), dropout)
        for layer in layers[:frozen_layers]:
            layer.forward = partial(
                _once_for_all_attributes, layer.forward, layer is layers[frozen_layers - 1]
            )

    def forward(self, pieces: Tensor, present: Tensor, attributes: Tensor) -> list[Tensor]:
        """pieces, present [rows, length]; attributes [k, rows, dim] -> k times [rows, length, features]."""
        token = _current.set(state := _Pass(attributes[0]))
        try:
            outputs = []
            for attribute in attributes:
                state.attribute = attribute.unsqueeze(1)
                outputs.append(self.model(input_ids=pieces, attention_mask=present.long()).logits)
            return outputs
        finally:
            _current.reset(token)


def _set_dropout(network: nn.Module, chance: float) -> None:
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = chance


def _add_to_output(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
    return output + _current.get().attribute


def _add_to_input(module: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return inputs[0] + _current.get().attribute, *inputs[1:]


def _once_for_all_attributes(forward: Callable[..., Any], is_last: bool, *args: Any, **kwargs: Any) -> Any:
    """The frozen layers never see the attribute, so a second one can reuse their work."""
    state = _current.get()
    if state.frozen_output is not None:
        return state.frozen_output
    output = forward(*args, **kwargs)
    if is_last:
        state.frozen_output = output
    return output
