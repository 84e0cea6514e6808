"""Commands as Python functions. Their keywords go through the command's own parser, so the two agree."""

import argparse
import difflib
import json
import logging
import numbers
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from .._startup_hook import set_thread_defaults
from ..errors import InputError
from . import augment as augment_command
from . import evaluate as evaluate_command
from . import train as train_command
from .messages import PACKAGE_LOGGER, messages_on_stderr

if TYPE_CHECKING:
    from ..inference.api import StyleTransfer

File = str | os.PathLike[str]
Files = File | Sequence[File] | Mapping[str, File]

_RENAMED = {"--from": "source_style"}  # as in `StyleTransfer.transfer`
_ONLY_FOR_PRINTING = ("--help", "--json", "--markdown", "--csv", "--latex")


def train(corpus: Files = (), *, out: File, progress: bool = False, **options: Any) -> "StyleTransfer":
    """Do what `mask-transformer train` does, and return the model that it has written to `out`.

    `corpus` is a table, a folder, or a dict with a file for each style. `options` are the command's, as in
    `minutes=10`, `overwrite=True` or `style={"neg": [1, 2], "pos": [4, 5]}`. The same call resumes a run.
    """
    args = _parse("train", train_command.add_arguments, corpus, {"out": out, **options})
    with _running(progress=progress):
        train_command.run(args)
        from ..inference.api import StyleTransfer

        return StyleTransfer.load(args.out)


def augment(table: File, *, model: File, out: File, progress: bool = False, **options: Any) -> dict[str, int]:
    """Do what `mask-transformer augment` does, and return the counts `rows`, `kept` and `dropped`.

    `options` are the command's, as in `min_quality=0.5` or `style={"neg": 0, "pos": 1}`.
    """
    given = {
        "model": model,
        "out": out,
        "workers": 1,
        **options,
    }  # a caller's process may not be safe to fork
    args = _parse("augment", augment_command.add_arguments, table, given)
    with _running(progress=progress):
        return augment_command.run(args)


def evaluate(outputs: Files, *, data: Files, progress: bool = False, **options: Any) -> list[dict[str, Any]]:
    """Do what `mask-transformer evaluate` does, and return the records of its `--json`, one a system.

    `outputs` is a model or a folder of outputs, a list of them, or a dict of them by name. `options` are the
    command's, as in `split="valid"` or `joint=False`; its `--from` is `source_style`.
    """
    args = _parse("evaluate", evaluate_command.add_arguments, outputs, {"data": data, **options})
    args.json, printed = True, list[str]()
    with _running(progress=progress):
        evaluate_command.run(args, show=printed.append)
    return [json.loads(line) for text in printed for line in text.split("\n")]


@contextmanager
def _running(*, progress: bool) -> Iterator[None]:
    """The caller's logging is as it was afterwards, and gets the messages unless `progress` shows them."""
    set_thread_defaults()
    with ExitStack() as restore:
        if progress or not PACKAGE_LOGGER.hasHandlers():
            restore.enter_context(messages_on_stderr(logging.INFO if progress else logging.WARNING))
            restore.callback(setattr, PACKAGE_LOGGER, "propagate", PACKAGE_LOGGER.propagate)
            PACKAGE_LOGGER.propagate = False
        # Importing fairseq sets up the root logger, unless it has a handler.
        logging.root.addHandler(placeholder := logging.NullHandler())
        restore.callback(logging.root.removeHandler, placeholder)
        yield


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def _parse(
    function: str,
    add_arguments: Callable[[argparse.ArgumentParser], None],
    positional: Files,
    options: Mapping[str, Any],
) -> argparse.Namespace:
    add_arguments(parser := _Parser(allow_abbrev=False))
    flags = {
        _RENAMED.get(flag, flag[2:].replace("-", "_")): (flag, action)
        for flag, action in parser._option_string_actions.items()
        if flag.startswith("--") and flag not in _ONLY_FOR_PRINTING
    }
    switches = {name.removeprefix("no_") for name, (_, action) in flags.items() if action.nargs == 0}
    line, several = [], {}
    for name, value in options.items():
        if name not in flags and name not in switches:
            hint = "".join(f"; did you mean {each!r}?" for each in difflib.get_close_matches(name, flags, 1))
            raise TypeError(f"{function}() has no option {name!r}{hint}")
        if value is None:
            continue
        if name.removeprefix("no_") in switches:
            if not isinstance(value, bool):
                raise TypeError(f"{name} must be True or False; got {value!r}")
            chosen = name if value else f"no_{name}"
            line += [flags[chosen][0]] if chosen in flags else []
            continue
        (flag, action), values = flags[name], _as_texts(name, value)
        if not values and not isinstance(action, argparse._AppendAction):
            raise InputError(f"{name} is empty")
        line += [f"{flag}={os.path.expanduser(each) if action.type is Path else each}" for each in values]
        if len(values) > 1:
            several[name] = (action.dest, len(values))
    inputs = _as_texts("the first argument", positional)
    args = parser.parse_args([*line, *["--"] * bool(inputs), *inputs])
    for name, (destination, count) in several.items():  # argparse would keep the last, in silence
        if not isinstance(kept := getattr(args, destination), list) or len(kept) != count:
            raise InputError(f"{name} takes one value; got {count}")
    return args


def _as_texts(name: str, value: Any) -> list[str]:
    """A list repeats an option, and a dict gives KEY=VALUE for each of its items."""
    if isinstance(value, Mapping):
        return [f"{key}={','.join(_as_texts(name, each))}" for key, each in value.items()]
    return [_as_text(name, each) for each in (value if isinstance(value, list | tuple | range) else [value])]


def _as_text(name: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | os.PathLike | numbers.Real):
        advice = "; save it as a file, and pass the path" * hasattr(value, "to_csv")
        raise TypeError(f"{name} takes paths, strings or numbers, not a {type(value).__name__}{advice}")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
