"""The methods by name. A new one is a subfolder, and its description in this list."""

from collections.abc import Callable
from functools import cache

from ..errors import InputError
from . import editor, infill, transformer
from .protocol import Description, Method

METHODS: dict[str, Description] = {
    each.name: each for each in (transformer.DESCRIPTION, infill.DESCRIPTION, editor.DESCRIPTION)
}
DEFAULT_METHOD = transformer.DESCRIPTION.name


def register_method(description: Description) -> None:
    if METHODS.setdefault(description.name, description) is not description:
        raise ValueError(f"there is already a method called {description.name}")


def method_named(name: str) -> Method:
    return _loaded(METHODS[name].load)


@cache  # by the loader and not the name, so that it cannot outlive the entry in `METHODS`
def _loaded(load: Callable[[], Method]) -> Method:
    return load()


def method_of_architecture(architecture: str) -> Method:
    for description in METHODS.values():
        if architecture in description.architectures:
            return method_named(description.name)
    known = [name for description in METHODS.values() for name in description.architectures]
    raise InputError(f"this task needs --arch {', '.join(known[:-1])} or {known[-1]}; got {architecture}")
