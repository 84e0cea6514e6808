"""A pretrained masked language model: loading it, and adding a style to its states on the way through."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import Tensor, nn

from ..data.lexicon import PieceScheme
from ..errors import InputError
from ..extras import import_transformers

_NEEDED_BY = "the infill method"
# With these transformers imports other code: for all but `auto_map`, whatever `trust_remote_code` says.
_NAMES_OF_CODE = ("auto_map", "_implementation", "_implementation_internal")  # the ends of settings' names
_KINDS_WITH_KERNELS = ("mra", "yoso")


def load_pretrained(name: str) -> tuple[Any, PieceScheme]:
    """The model and its tokenizer, from the Hugging Face hub or a folder. No code of theirs is run."""
    transformers = import_transformers(_NEEDED_BY)
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it lists the heads that we do not use
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        config = _configuration(config.to_json_string(use_diff=False))
        model, loading = transformers.AutoModelForMaskedLM.from_pretrained(
            name, config=config, trust_remote_code=False, output_loading_info=True, dtype="float32"
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # each file format's reader has errors of its own
        raise InputError(
            f"cannot load {name} as a masked language model; --encoder takes a hub name or a folder: "
            + str(error).partition("\n")[0]
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if loading["missing_keys"]:
        raise InputError(f"{name} is not a masked language model: it lacks {min(loading['missing_keys'])}")
    if model.config.is_encoder_decoder:
        raise InputError(f"{name} is an encoder-decoder; --encoder takes a BERT-like model")
    is_empty = len(tokenizer) <= len(tokenizer.all_special_ids)  # what a folder without its files gives
    if is_empty or not tokenizer.is_fast or None in (tokenizer.mask_token_id, tokenizer.pad_token_id):
        raise InputError(f"{name} needs a tokenizer.json or a vocabulary, with a mask and a padding token")
    framed = tokenizer(tokenizer.mask_token)["input_ids"]
    middle = framed.index(tokenizer.mask_token_id)
    return model, PieceScheme(
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        mask=tokenizer.mask_token_id,
        padding=tokenizer.pad_token_id,
        opening=framed[:middle],
        closing=framed[middle + 1 :],
        longest=getattr(model.config, "max_position_embeddings", 514) - 2,  # RoBERTa's kind reserve two
    )


def describe(model: Any) -> str:
    return model.config.to_json_string(use_diff=False)


def build_untrained(description: str) -> Any:
    transformers = import_transformers(_NEEDED_BY)
    try:
        config = _configuration(description)
        return transformers.AutoModelForMaskedLM.from_config(config, trust_remote_code=False, dtype="float32")
    except ValueError as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]  # the rest lists every kind of model
        raise InputError(f"cannot build the infill model's encoder: {cause}") from error


def _configuration(description: str) -> Any:
    """Without the settings, at any depth, that would choose code to run."""

    def without_code(settings: dict[str, Any]) -> dict[str, Any]:
        if settings.get("model_type") in _KINDS_WITH_KERNELS:
            raise ValueError(f"a {settings['model_type']} model runs code from the hub")
        return {name: value for name, value in settings.items() if not name.endswith(_NAMES_OF_CODE)}

    settings = json.loads(description, object_hook=without_code)
    return import_transformers(_NEEDED_BY).AutoConfig.for_model(**settings)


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
        head = next(name for name, module in model.named_modules() if module is model.get_output_embeddings())
        model.set_submodule(head, nn.Identity())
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
