"""A model folder's README.md: how the model was made, as the Hugging Face hub shows it.

Cards get published, so one names files without their folders and quotes no text of the corpus. It has no
date either, since one seed gives one model folder.
"""

import json
import shlex
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from .._version import __version__
from ..data.prepared import PreparedFolder
from ..methods.checkpoints import Checkpoint
from ..methods.options import STYLE_CRITERION, MethodOptions, StyleCriterionOptions, flag_of
from ..methods.registry import METHODS

_TRAINING_OPTIONS = (
    *("arch", "criterion", "seed", "max_update", "batch_size", "max_tokens", "update_freq"),
    *("lr", "warmup_updates", "generator_lr", "discriminator_lr", "target_style"),
    *(each.name for each in fields(MethodOptions) if each.name not in ("_name", "init_generator")),
)

_CARD = """\
---
library_name: mask-transformer
tags:
- text-style-transfer
{base_model}---

# Style transfer: {styles}

This model rewrites a text from one of these styles into another. It was made by mask-transformer {version},
with the `{method}` method and seed {seed}, and has the weights of update {updates:,}.{interrupted}

{use}

`MODEL` is this folder, or its repository on the Hugging Face hub as `OWNER/NAME`.

## Data

{counts}

These are sentences, after preparing. The corpus's SHA-256, as it was read, is `{digest}`.
The folder's dictionary and vocabularies hold words and phrases from it.

## Options
{command}
The corpus was prepared with:

{preparation}

fairseq trained with these, among others. The network's sizes are in `generator.json`.

{training}

## Limits

A rewrite is text that its author did not write, and it may change facts as well as style.
`history.json` has the scores of each validation; nobody's reading of the outputs is recorded here.
"""


def model_card(
    prepared: PreparedFolder, checkpoint: Checkpoint, *, command: str | None, is_interrupted: bool
) -> str:
    """`command` is the line that ran `train`, if that made the checkpoint."""
    origin, options = prepared.manifest["origin"], _training_options(checkpoint, with_files=not command)
    own = {name: value for name, value in origin.items() if name not in ("masker", "corpus", "dictionary")}
    pretrained = [
        options[name]
        for name, keywords in METHODS[checkpoint.method].flags.items()
        if keywords.get("metavar") == "NAME" and "/" in str(options.get(name))
    ]
    target = options.get("target_style") or prepared.styles[-1]
    return _CARD.format(
        base_model="".join(f"base_model: {json.dumps(name)}\n" for name in pretrained),
        styles=", ".join(f"`{style}`" for style in prepared.styles),
        version=__version__,
        method=checkpoint.method,
        seed=options["seed"],
        updates=checkpoint.updates,
        interrupted=" **Its training was interrupted.**" * is_interrupted,
        use=_code(shlex.join(["mask-transformer", "transfer", "--model", "MODEL", "--to", target, "FILE"])),
        counts=_counts(prepared),
        digest=origin["corpus"],
        command=f"\n{_code(command)}\n" if command else "",
        preparation=_code(*_flags(origin["masker"] | own)),
        training=_code(*_flags(options)),
    )


def _training_options(checkpoint: Checkpoint, *, with_files: bool) -> dict[str, Any]:
    """A resumed run is given other files than it began with, so `train` leaves those to its command."""
    parsed, task = vars(checkpoint.options["model"]), checkpoint.options["task"]  # the task's are newer
    names = list(_TRAINING_OPTIONS)
    if parsed["criterion"] == STYLE_CRITERION:
        names += [each.name for each in fields(StyleCriterionOptions) if each.name != "_name"]
    options = {name: task.get(name, parsed.get(name)) for name in names}
    for name, keywords in METHODS[checkpoint.method].flags.items():
        if (value := parsed.get(name)) is None:
            continue
        if keywords.get("metavar") not in ("FILE", "MODEL"):
            options[name] = without_folders(value) if isinstance(value, str) else value
        elif with_files:
            options[name] = [Path(each).name for each in _listed(value)]
    return options


def without_folders(value: str) -> str:
    """The last part of a path. Anything else, such as a name on the hub, stays as it is."""
    path = Path(value).expanduser()
    return (path.name or path.resolve().name) if path.is_absolute() or path.exists() else value


def _counts(prepared: PreparedFolder) -> str:
    splits = prepared.manifest["sentences"]
    rows = [["style", *splits], ["---", *["---:"] * len(splits)]]
    rows += [
        [f"`{name}`", *(f"{each.get(name, 0):,}" for each in splits.values())] for name in prepared.styles
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _flags(options: Mapping[str, Any]) -> Iterable[str]:
    for name, value in options.items():
        if value is not None:
            yield from (shlex.join([flag_of(name), str(each)]) for each in _listed(value))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _code(*lines: str) -> str:
    """Indented, since a file's name could close a fence."""
    return textwrap.indent("\n".join(lines), "    ")
