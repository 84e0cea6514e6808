"""Lets fairseq 0.12.2, and the hydra 1.0 and antlr4 that it needs, import on Python 3.11 to 3.13.

The stock commands import fairseq before they read --user-dir, so the plugin cannot repair this itself:
setup.py installs this file as a top-level module, started by a .pth file. It runs in every Python of
the environment, so it imports nothing. Each module in `_REPAIRS` gets its own copy of the builtins with
one of them replaced; no other module, and no file, is changed.

Those commands import torch as early, so the defaults for its threads are here too.
"""

import builtins
import os
import sys

# An idle thread spins so long before it sleeps: tens of microseconds, which bridge the gap between two of
# torch's operations. The usual milliseconds take a busy machine's cores from the thread that is waited for.
_SHORT_SPINNING = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "1"}  # for GNU's OpenMP; for Intel's and LLVM's
_CGROUP = "/sys/fs/cgroup"


def set_thread_defaults() -> None:
    """OpenMP reads these once, as torch is imported. A setting of the user's own wins."""
    if "torch" in sys.modules:
        return
    if not any(map(os.environ.get, ["OMP_WAIT_POLICY", *_SHORT_SPINNING])):
        os.environ.update(_SHORT_SPINNING)
    is_chosen = any(map(os.environ.get, ["OMP_NUM_THREADS", "MKL_NUM_THREADS"]))
    if not is_chosen and (quota := _cpu_quota()) and quota < len(os.sched_getaffinity(0)):
        os.environ["OMP_NUM_THREADS"] = str(quota)


def _cpu_quota() -> int | None:
    """A Linux container's, in whole cores. joblib knows it too, but starts numpy's threads on import."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup v2, and v1
        try:
            fields = []
            for name in names:
                with open(os.path.join(_CGROUP, name), encoding="ascii") as file:
                    fields += file.read().split()
            quota, period = map(int, fields)
        except (OSError, ValueError):  # without a limit, v2 says "max"
            continue
        return max(1, round(quota / period)) if quota > 0 else None
    return None


def _build_hashable_class(*args: object, **kwargs: object) -> type:
    """Since 3.11, a dataclass instance can be a field's default only if it is hashable."""
    built = builtins.__build_class__(*args, **kwargs)  # type: ignore[arg-type]
    if "__annotations__" in vars(built):
        built.__hash__ = object.__hash__  # @dataclass keeps a hash that the class itself holds
    return built


def _import_with_old_finders(name: str, *args: object) -> object:
    """Since 3.12, the finders that `pkgutil.walk_packages` gives have no `find_module`."""
    if name != "pkgutil":
        return builtins.__import__(name, *args)  # type: ignore[arg-type]
    import pkgutil
    from types import SimpleNamespace

    def with_find_module(found: pkgutil.ModuleInfo) -> tuple[object, str, bool]:
        def find_module(name: str) -> object:
            spec = found.module_finder.find_spec(name, None)
            return spec and spec.loader

        return SimpleNamespace(find_module=find_module), found.name, found.ispkg

    return SimpleNamespace(walk_packages=lambda **how: map(with_find_module, pkgutil.walk_packages(**how)))


def _import_with_typing_io(name: str, *args: object) -> object:
    """Since 3.13, what `typing.io` held is in `typing` alone."""
    return builtins.__import__("typing" if name == "typing.io" else name, *args)  # type: ignore[arg-type]


_REPAIRS: dict[str, dict[str, object]] = {
    "fairseq.dataclass.configs": {"__build_class__": _build_hashable_class},
    "fairseq.models.transformer.transformer_config": {"__build_class__": _build_hashable_class},
    "hydra.conf": {"__build_class__": _build_hashable_class},
    "hydra.core.plugins": {"__import__": _import_with_old_finders},
    "hydra.grammar.gen.OverrideLexer": {"__import__": _import_with_typing_io},
    "hydra.grammar.gen.OverrideParser": {"__import__": _import_with_typing_io},
    "antlr4.Lexer": {"__import__": _import_with_typing_io},
    "antlr4.Parser": {"__import__": _import_with_typing_io},
}


class _Finder:
    def find_spec(self, name: str, path: "list[str] | None" = None, target: object = None) -> object:
        if sys.meta_path[0] is not self and self in sys.meta_path:
            # pytest puts its own finder first, and would load hydra, which has a pytest plugin, unrepaired.
            sys.meta_path.sort(key=lambda finder: finder is not self)
        if name == "fairseq_cli" and any("mask_transformer_plugin" in each for each in sys.argv[1:]):
            set_thread_defaults()
        if name not in _REPAIRS or sys.version_info < (3, 11):
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        class Loader(SourceFileLoader):
            def exec_module(self, module: object) -> None:
                vars(module)["__builtins__"] = vars(builtins) | _REPAIRS[name]
                super().exec_module(module)  # type: ignore[arg-type]

        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            spec.loader = Loader(name, spec.origin)
        return spec


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
