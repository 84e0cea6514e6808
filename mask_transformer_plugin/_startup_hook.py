"""Lets fairseq 0.12.2 and hydra 1.0 import on Python 3.11.

Both use dataclass instances as field defaults, which Python now accepts only if they are hashable.
The stock commands import fairseq before they read --user-dir, so the plugin cannot mend this itself:
setup.py installs this file as a top-level module, started by a .pth file. It runs in every Python of
the environment, so it imports nothing, and it changes only classes defined in the modules below.
"""

import builtins
import sys

_MODULES = frozenset(
    {"hydra.conf", "fairseq.dataclass.configs", "fairseq.models.transformer.transformer_config"}
)


def _build_hashable_class(*args: object, **kwargs: object) -> type:
    built = builtins.__build_class__(*args, **kwargs)  # type: ignore[arg-type]
    if "__annotations__" in vars(built):
        built.__hash__ = object.__hash__  # @dataclass keeps a hash that the class itself holds
    return built


class _Finder:
    def find_spec(self, name: str, path: "list[str] | None" = None, target: object = None) -> object:
        if sys.meta_path[0] is not self and self in sys.meta_path:
            # pytest puts its own finder first, and would load hydra, which has a pytest plugin, unmended.
            sys.meta_path.sort(key=lambda finder: finder is not self)
        if name not in _MODULES:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        class Loader(SourceFileLoader):
            def exec_module(self, module: object) -> None:
                vars(module)["__builtins__"] = {**vars(builtins), "__build_class__": _build_hashable_class}
                super().exec_module(module)  # type: ignore[arg-type]

        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            spec.loader = Loader(name, spec.origin)
        return spec


def install() -> None:
    if sys.version_info >= (3, 11) and not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
