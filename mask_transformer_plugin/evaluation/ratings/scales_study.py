"""The paper's manual evaluation, on scales from 1 to 5: writing its sheets, and reading a filled one."""

import logging
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.storage import json_digest, write_text
from ..benchmark import Benchmark, list_numbers
from ..outputs import System
from .spreadsheet import read_digit, read_rows, write_sheet
from .study import SCALES_VERSION, create_study, sample_sources

logger = logging.getLogger(__name__)

Sheet = dict[tuple[str, str], int]  # (item, aspect) -> rating

ASPECTS = ("style", "content", "fluency")
SCALE = range(1, 6)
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
class ScalesStudy:
    systems: list[str]
    items: dict[str, Item]  # by the id on the sheets
    signature: str

    @classmethod
    def from_key(cls, key: dict[str, Any]) -> "ScalesStudy":
        return cls(key["systems"], {name: Item(**i) for name, i in key["items"].items()}, key["signature"])


def draw_scales_study(
    benchmark: Benchmark, systems: Sequence[System], *, sentences: int, seed: int
) -> ScalesStudy:
    """Sample `sentences` for each target style, the same ones for every system."""
    generator = random.Random(seed)
    items = []
    for direction, index in sample_sources(list(systems[0].outputs), sentences, generator):
        writers: dict[str, list[str]] = {}
        for system in systems:
            writers.setdefault(" ".join(system.outputs[direction][index].split()), []).append(system.name)
        source = benchmark.sources(direction)[index]
        items += [Item(direction.target, source, output, names) for output, names in writers.items()]
    generator.shuffle(items)  # so that an id says nothing of its system
    # The digest tells one study's sheets from another's; the letter keeps ids from being read as numbers.
    digest = json_digest([asdict(item) for item in items])[:6]
    signature = f"study:{digest}|split:{benchmark.split}|sentences:{sentences}|seed:{seed}"
    ids = {f"r{digest}-{number}": item for number, item in enumerate(items, start=1)}
    return ScalesStudy([system.name for system in systems], ids, signature)


def write_scales_study(study: ScalesStudy, folder: Path, *, raters: int) -> None:
    with create_study(folder, asdict(study), version=SCALES_VERSION) as staging:
        write_text(staging / "instructions.txt", _INSTRUCTIONS)
        for rater in range(1, raters + 1):
            rows = [(name, item.target, item.source, item.output) for name, item in study.items.items()]
            random.Random(f"{study.signature}{rater}").shuffle(rows)
            write_sheet(staging / f"sheet-{rater}.csv", rows, ASPECTS)


def read_sheet(path: Path, study: ScalesStudy) -> Sheet:
    ratings: Sheet = {}
    seen: dict[str, int] = {}
    unfinished = []
    for number, item, cells, fault in read_rows(path, ASPECTS):
        where = f"{path}, line {number}"
        if fault:
            raise InputError(f"{where}: {fault}")
        if item not in study.items:
            raise InputError(f"{where}: the key has no item {item!r}; is the sheet from another study?")
        if seen.setdefault(item, number) != number:
            raise InputError(f"{where}: the item {item} is also on line {seen[item]}; give each rater a file")
        for aspect, cell in zip(ASPECTS, cells, strict=True):
            if (rating := read_digit(cell)) is not None and rating in SCALE:
                ratings[item, aspect] = rating
            elif cell:
                raise InputError(
                    f"{where}: {aspect} must be a whole number from 1 to 5, or blank; got {cell!r}"
                )
        if not all(cells):
            unfinished.append(number)
    if not ratings:
        raise InputError(f"{path} has no ratings: it is not filled in")
    if unfinished:
        logger.warning("%s, line %s: ratings are missing, and are left out", path, list_numbers(unfinished))
    if absent := len(study.items) - len(seen):
        logger.warning("%s lacks %d of the study's %d rows", path, absent, len(study.items))
    return ratings
