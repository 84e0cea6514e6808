"""The public interface, one fact a line. Adding something optional leaves every earlier fact true.

To promise what has been added, run python tests/interface.py, which appends it to stored/interface.txt.
"""

import argparse
import dataclasses
import inspect
import re
from pathlib import Path

from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.registry import REGISTRIES
from fairseq.tasks import TASK_REGISTRY

import mask_transformer_plugin as package
import mask_transformer_plugin.tasks.masked_style_transfer  # registers everything
from mask_transformer_plugin.cli.main import build_parser
from mask_transformer_plugin.masking.settings import MASKERS
from mask_transformer_plugin.methods.transformer.config import ARCHITECTURES


def signature_facts(name, function):
    parameters = inspect.signature(function).parameters.values()
    parameters = [each for each in parameters if each.name != "self" and each.kind is not each.VAR_KEYWORD]
    yield f"{name} requires: {' '.join(each.name for each in parameters if each.default is each.empty)}"
    for place, each in enumerate(parameters, start=1):
        where = "keyword" if each.kind is each.KEYWORD_ONLY else f"argument {place}"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{name} {where}: {each.name}{default}"


def python_facts():
    for name in package.__all__:
        public = getattr(package, name)
        yield f"python {name} is public"
        if inspect.isfunction(public):
            yield from signature_facts(f"python {name}", public)
            continue
        yield from (f"python {name} derives from {base.__name__}" for base in public.__mro__[1:-1])
        if dataclasses.is_dataclass(public):  # its fields are its arguments, and the keys of --json
            yield from signature_facts(f"python {name}", public)
            continue
        for member, value in vars(public).items():
            if not member.startswith("_"):
                yield f"python {name}.{member} is a {type(value).__name__}"
                if not isinstance(value, property):
                    yield from signature_facts(f"python {name}.{member}", getattr(public, member))


def parser_facts(name, parser):
    required, place = [], 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command, own in action.choices.items():
                yield from parser_facts(f"{name} {command}", own)
        elif not isinstance(action, argparse._HelpAction):
            place += not action.option_strings
            flags = action.option_strings or [f"argument {place}"]
            # Python's releases differ on whether argparse calls an argument with `*` required.
            required += flags[:1] if action.required and action.nargs != "*" else []
            values = {0: "no value", None: "a value", "?": "an optional value"}.get(action.nargs, "values")
            repeats = ", repeatable" if isinstance(action, argparse._AppendAction) else ""
            for flag in flags:
                yield f"{name} {flag}: {values}{repeats}, default {action.default}"
                yield from (f"{name} {flag} accepts {choice}" for choice in action.choices or ())
    yield f"{name} requires: {' '.join(sorted(required))}"


def fairseq_facts():
    registries = {"task": TASK_REGISTRY, "arch": ARCH_MODEL_REGISTRY}
    registries |= {kind: REGISTRIES[kind]["registry"] for kind in ("criterion", "optimizer", "lr_scheduler")}
    for kind, registry in registries.items():
        for name, component in sorted(registry.items()):
            if component.__module__.startswith(package.__name__):
                parser = argparse.ArgumentParser()
                component.add_args(parser)
                yield from parser_facts(f"fairseq --{kind.replace('_', '-')} {name}", parser)
    for name, sizes in ARCHITECTURES.items():
        yield from (f"fairseq --arch {name} has {size} {value}" for size, value in vars(sizes).items())


def facts():
    found = [*python_facts(), *parser_facts("mask-transformer", build_parser()), *fairseq_facts()]
    found += [f"mask-transformer --masker accepts {name}" for name in MASKERS]
    return [fact.strip() for fact in found]


def broken(promised, current):
    """The promised facts that no longer hold. What was required may have become optional."""
    required = dict(map(_required, filter(_is_requirement, current)))

    def holds(fact):
        if not _is_requirement(fact):
            # For the two methods that were released with it, the engine `auto` is `torch`.
            return fact in current or ("engine" in fact and fact.replace("torch", "auto") in current)
        name, before = _required(fact)
        return name in required and required[name] <= before

    return [fact for fact in promised if not holds(fact)]


def _is_requirement(fact):
    return " requires:" in fact


def _required(fact):
    name, _, arguments = fact.partition(" requires:")
    return name, set(re.findall(r"argument \d+|\S+", arguments))


if __name__ == "__main__":
    path = Path(__file__).with_name("stored") / "interface.txt"
    path.write_text(
        "".join(f"{fact}\n" for fact in dict.fromkeys([*path.read_text().splitlines(), *facts()]))
    )
