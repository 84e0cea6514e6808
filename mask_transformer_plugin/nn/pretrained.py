"""The one loader of pretrained models, from the Hugging Face hub or a folder. No code of theirs is run."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError
from ..extras import import_transformers

# With these transformers imports other code: for all but `auto_map`, whatever `trust_remote_code` says.
_NAMES_OF_CODE = ("auto_map", "_implementation", "_implementation_internal")  # the ends of settings' names
_KINDS_WITH_KERNELS = ("mra", "yoso")
_HUB_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?")
_USUAL_POSITIONS = 512


@dataclass(frozen=True)
class Pretrained:
    model: Any  # in fp32, on the CPU and in evaluation mode
    tokenizer: Any

    @property
    def longest(self) -> int:
        """The most tokens that the model reads at once."""
        positions = getattr(
            self.model.config, "max_position_embeddings", 0
        )  # XLNet has no limit, and says -1
        return positions - 2 if positions > 0 else _USUAL_POSITIONS  # RoBERTa's kind reserve two


def load_pretrained(
    name: str, auto_class: str, *, kind: str, needed_by: str, prefer_cache: bool = False, weights: bool = True
) -> Pretrained:
    """Load `name` by a class such as `AutoModelForMaskedLM`, or raise an `InputError` of one line.

    Errors call the model `kind`, such as "a masked language model". With `prefer_cache`, a model that was
    downloaded before is loaded without asking the hub for a newer one, and an unreachable hub is asked once.
    Without `weights` the model has only its shapes, which is quick.
    """
    transformers = import_transformers(needed_by)
    path = Path(name)
    if not path.is_dir() and (path.exists() or not _HUB_NAME.fullmatch(name)):
        cause = "it is a file, not a folder" if path.exists() else "the folder does not exist"
        raise InputError(f"cannot load {name} as {kind}: {cause}")
    with _quiet(transformers):
        if prefer_cache:
            with suppress(InputError):
                return _load(transformers, name, auto_class, kind, weights, local_files_only=True)
            if not path.is_dir():
                _check_hub_has(name, kind)
        return _load(transformers, name, auto_class, kind, weights, local_files_only=False)


def safe_configuration(transformers: ModuleType, description: str) -> Any:
    """A model's settings from JSON, without those, at any depth, that would choose code to run."""

    def without_code(settings: dict[str, Any]) -> dict[str, Any]:
        if settings.get("model_type") in _KINDS_WITH_KERNELS:
            raise ValueError(f"a {settings['model_type']} model runs code from the hub")
        return {name: value for name, value in settings.items() if not name.endswith(_NAMES_OF_CODE)}

    return transformers.AutoConfig.for_model(**json.loads(description, object_hook=without_code))


def _load(
    transformers: ModuleType, name: str, auto_class: str, kind: str, weights: bool, local_files_only: bool
) -> Pretrained:
    options = {"trust_remote_code": False, "local_files_only": local_files_only}
    # On a GPU, newer versions fetch kernels from the hub unless told not to.
    knows_kernels = hasattr(transformers.PreTrainedModel, "use_kernels")
    try:
        config = transformers.AutoConfig.from_pretrained(name, **options)
        config = safe_configuration(transformers, config.to_json_string(use_diff=False))
        if weights:
            model, loading = getattr(transformers, auto_class).from_pretrained(
                name,
                config=config,
                output_loading_info=True,
                dtype="float32",
                **options,
                **({"use_kernels": False} if knows_kernels else {}),
            )
        else:
            import torch  # here, so that scoring without pretrained judges does not wait for it

            with torch.device("meta"):
                model = getattr(transformers, auto_class).from_config(config, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    except Exception as error:  # each file format's reader has errors of its own
        cause = first_line(error)
        if not Path(name).is_dir():
            cause = f"there is no such folder, and the Hugging Face hub did not give it ({cause})"
        raise InputError(f"cannot load {name} as {kind}: {cause}") from error
    if weights and loading["missing_keys"]:  # they would be random
        raise InputError(f"{name} is not {kind}: it lacks {min(loading['missing_keys'])}")
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder without its files gives
        raise InputError(f"{name} has no tokenizer: it needs a tokenizer.json or a vocabulary")
    return Pretrained(model, tokenizer)


def _check_hub_has(name: str, kind: str) -> None:
    """One request, since without a network the library tries again for half a minute."""
    import huggingface_hub as hub

    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json"))
    except Exception as error:  # the errors are those of whichever HTTP client this version has
        raise InputError(f"cannot download {name} as {kind}: {first_line(error)}") from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def _quiet(transformers: ModuleType) -> Iterator[None]:
    """Without the list of unused heads, or a line for each attempt to reach the hub."""
    loggers = [transformers.logging.get_logger(), logging.getLogger("huggingface_hub")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
