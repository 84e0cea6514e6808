"""Setting up the paper's manual evaluation: blind sheets, and the key to them."""

import csv
import json
import logging
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import InputError
from ..storage import FolderFormat, json_digest, write_text
from ..text.lines import read_lines
from .benchmark import Benchmark
from .outputs import System
from .tables import inert_cell

logger = logging.getLogger(__name__)

ASPECTS = ("style", "content", "fluency")
SCALE = range(1, 6)
_STUDY = FolderFormat("rating study", "key.json", version=1)
_INSTRUCTIONS = """\
Each row has a sentence (source) and a rewrite of it (output), which should be in the target style.
Give three whole numbers, from 1 (very poor) to 5 (very good):

  style    How clearly is the output in the target style?
  content  How well does it keep what the source says, apart from the style?
  fluency  How natural and grammatical is it, read alone?

Judge each aspect on its own, and work without the other raters.
Leave the item column as it is, and save the sheet as CSV UTF-8.
An apostrophe in front of a sentence only keeps the spreadsheet from taking it for a formula.
"""


@dataclass(frozen=True)
class Item:
    """A row to rate. Systems that wrote the same output share it, so it gets the same ratings."""

    target: str
    source: str
    output: str
    systems: list[str]


@dataclass(frozen=True)
class Study:
    systems: list[str]
    items: dict[str, Item]  # by the id on the sheets
    signature: str


def draw_study(benchmark: Benchmark, systems: Sequence[System], *, sentences: int, seed: int) -> Study:
    """Sample `sentences` for each target style, the same ones for every system."""
    generator = random.Random(seed)
    directions = list(systems[0].outputs)
    items = []
    for target in sorted({direction.target for direction in directions}):
        pool = [(d, index) for d in directions if d.target == target for index in range(len(d.ids))]
        if len(pool) < sentences:
            logger.warning("only %d sentences go to %s, not %d: taking all", len(pool), target, sentences)
        for direction, index in generator.sample(pool, min(sentences, len(pool))):
            writers: dict[str, list[str]] = {}
            for system in systems:
                writers.setdefault(" ".join(system.outputs[direction][index].split()), []).append(system.name)
            source = benchmark.sources(direction)[index]
            items += [Item(target, source, output, names) for output, names in writers.items()]
    generator.shuffle(items)  # so that an id says nothing of its system
    # The digest tells one study's sheets from another's; the letter keeps ids from being read as numbers.
    digest = json_digest([asdict(item) for item in items])[:6]
    signature = f"study:{digest}|split:{benchmark.split}|sentences:{sentences}|seed:{seed}"
    ids = {f"r{digest}-{number}": item for number, item in enumerate(items, start=1)}
    return Study([system.name for system in systems], ids, signature)


def write_study(study: Study, folder: Path, *, raters: int) -> None:
    if _STUDY.holds(folder):
        raise InputError(f"{folder} is already a rating study, whose sheets may be filled in; choose another")
    with _STUDY.create(folder, overwrite=False) as (staging, key):
        key.update(asdict(study))
        write_text(staging / "instructions.txt", _INSTRUCTIONS)
        for rater in range(1, raters + 1):
            rows = list(study.items.items())
            random.Random(f"{study.signature}{rater}").shuffle(rows)
            # Excel takes a file without a byte order mark for a legacy encoding.
            with (staging / f"sheet-{rater}.csv").open("w", encoding="utf-8-sig", newline="") as file:
                writer = csv.writer(file, quoting=csv.QUOTE_ALL)
                writer.writerow(["item", "target", "source", "output", *ASPECTS])
                for name, item in rows:
                    texts = map(inert_cell, (item.target, item.source, item.output))
                    writer.writerow([name, *texts, *[""] * len(ASPECTS)])


def read_study(path: Path) -> Study:
    """Read a study's key, or the key in its folder."""
    path = path / _STUDY.manifest_name if path.is_dir() else path
    text = "\n".join(read_lines(path))
    try:
        key = json.loads(text)
        newer = key["format_version"] > _STUDY.version
        if not newer:
            return Study(
                key["systems"], {name: Item(**i) for name, i in key["items"].items()}, key["signature"]
            )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not the key that `ratings write` made: {error}") from error
    raise InputError(f"{path} was written by a later release; upgrade mask-transformer")
