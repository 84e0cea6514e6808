"""A system's outputs: reading them with every gap named, and writing an OUTPUTS folder."""

import io
import logging
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from ..corpus.directions import Direction
from ..errors import InputError
from ..files.input_file import read_lines, stream_lines
from ..files.storage import write_text
from ..shipped import READY_MODELS
from .benchmark import Benchmark, direction_name, list_numbers
from .fairseq_log import read_fairseq_log
from .model_outputs import is_model_folder, names_model, run_models

logger = logging.getLogger(__name__)

Outputs = dict[Direction, list[str]]

_REFERENCE = re.compile(r"ref(\d+)")


@dataclass(frozen=True)
class System:
    name: str
    outputs: Outputs


def read_systems(arguments: Sequence[str], benchmark: Benchmark) -> list[System]:
    """Read or run each `PATH` or `NAME=PATH`. All that are returned cover the same directions."""
    named = name_systems(arguments)
    models = {name: text for name, text in named.items() if names_model(text, benchmark)}
    outputs, faults = {}, []
    for name, text in named.items():
        try:
            if name not in models:
                outputs[name] = _read_outputs(Path(text).expanduser(), benchmark)
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    if models:
        outputs |= run_models(models, benchmark)
    systems = [System(name, outputs[name]) for name in named]
    for system in systems[1:]:
        if system.outputs.keys() != systems[0].outputs.keys():
            first, second = (", ".join(map(direction_name, s.outputs)) for s in (systems[0], system))
            raise InputError(
                f"{systems[0].name} covers {first}, but {system.name} covers {second}; "
                "choose the directions to compare with --to"
            )
    return systems


def check_writable(folder: Path, benchmark: Benchmark, *, overwrite: bool) -> None:
    if is_model_folder(folder):
        raise InputError(f"{folder} is a model folder; choose another for the outputs")
    if any(folder.glob("train.*.txt*")) or (
        benchmark.spec.folder and benchmark.spec.folder.resolve() == folder.resolve()
    ):
        raise InputError(
            f"{folder} holds a corpus, whose files have the same names as outputs; choose another"
        )
    for direction in benchmark.directions:
        if (path := folder / benchmark.output_names(direction)[0]).exists() and not overwrite:
            raise InputError(f"{path} already exists; choose another folder, or pass --overwrite")


def write_outputs(folder: Path, benchmark: Benchmark, outputs: Outputs) -> None:
    for direction, lines in outputs.items():
        write_text(folder / benchmark.output_names(direction)[0], "".join(f"{line}\n" for line in lines))


def name_systems(arguments: Sequence[str]) -> dict[str, str]:
    """Name each system by the shortest end of its path that no other shares."""
    given = [
        text.split("=", 1) if "=" in text and not os.path.exists(text) else ["", text] for text in arguments
    ]
    paths = [Path(path).expanduser() for _, path in given]
    parts = [Path(os.path.abspath(path)).parts for path in paths]
    named: dict[str, str] = {}
    for (name, text), path, own in zip(given, paths, parts, strict=True):
        if not text or not (text in ("-", *READY_MODELS) or path.exists() or _REFERENCE.fullmatch(text)):
            raise InputError(f"the outputs {f'{name}={text}' if name else text} do not exist")
        depth = 1
        while any(other != own and other[-depth:] == own[-depth:] for other in parts):
            depth += 1
        name = name or ("stdin" if text == "-" else "/".join(own[-depth:]))
        if name in named:
            raise InputError(f"the system {name} is given twice; tell them apart with NAME=PATH")
        named[name] = text
    return named


def _read_outputs(path: Path, benchmark: Benchmark) -> Outputs:
    if not path.exists() and (match := _REFERENCE.fullmatch(str(path))):
        return _read_references(int(match[1]), benchmark)
    return _read_folder(path, benchmark) if path.is_dir() else _read_log(path, benchmark)


def _read_references(number: int, benchmark: Benchmark) -> Outputs:
    outputs = {}
    for direction in benchmark.directions:
        paths = dict(benchmark.reference_paths(direction))
        if number not in paths:
            present = f"only {', '.join(f'ref{other}' for other in paths)}" if paths else "no references"
            raise InputError(
                f"there is no ref{number} for {direction_name(direction)}: the {benchmark.split} split of "
                f"{benchmark.spec} has {present} for it (--from and --to choose directions)"
            )
        outputs[direction] = benchmark.read_reference(paths[number], direction)
    return outputs


def _read_folder(folder: Path, benchmark: Benchmark) -> Outputs:
    outputs = {}
    for direction in benchmark.directions:
        names = benchmark.output_names(direction)
        present = [folder / name for name in names if (folder / name).exists()]
        if not present:
            raise InputError(
                f"{folder} lacks the direction {direction_name(direction)}: it has no {names[0]} "
                "(--from and --to choose directions, and --split the split)"
            )
        if len(present) > 1:
            raise InputError(f"{folder} has both {' and '.join(names)}; remove one")
        lines = benchmark.read_aligned(present[0], direction)
        _name_empty(lines, str(present[0]), "line")
        outputs[direction] = list(lines.values())
    return outputs


def _read_log(path: Path, benchmark: Benchmark) -> Outputs:
    piped = str(path) == "-"
    name = "standard input" if piped else str(path)
    lines = stream_lines(cast(io.BufferedReader, sys.stdin.buffer), name) if piped else read_lines(path)
    outputs = read_fairseq_log(lines, name, benchmark)
    if missing := [direction for direction in benchmark.directions if direction not in outputs]:
        gap = f"{name} lacks the direction {', '.join(map(direction_name, missing))}"
        targets = {direction.target for direction in outputs}
        if len(targets) != 1 or any(direction.target in targets for direction in missing):
            raise InputError(f"{gap} (--from and --to choose directions)")
        logger.warning("%s, as after --target-style: only transfers to %s are scored", gap, *targets)
    for direction, texts in outputs.items():
        _name_empty(
            dict(zip(direction.ids, texts, strict=True)), f"{name} ({direction_name(direction)})", "id"
        )
    return outputs


def _name_empty(lines: Mapping[int, str], name: str, unit: str) -> None:
    empty = [number for number, line in lines.items() if not line]
    if len(empty) == len(lines):
        raise InputError(f"{name}: every output is empty")
    if empty:
        logger.warning("%s, %s %s: empty output, which counts as a failure", name, unit, list_numbers(empty))
