"""The acceptance study: which rewrites are read, under which ids, and which systems wrote them."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count, product
from string import ascii_lowercase
from typing import Any

from ...errors import InputError
from ...files.storage import json_digest
from ..benchmark import Benchmark
from ..outputs import System
from .normalise import normalise
from .study import sample_sources

QUESTIONS = ("style", "meaning", "fluency")
LABELS = {"model": "model-labelled", "people": "labelled by people"}  # by the kind of reader


@dataclass(frozen=True)
class Transfer:
    """A source to be put in a target style, and each system's output. All text is as it was written."""

    source_style: str
    target_style: str
    line: int  # from 1, among the sentences of the source style
    source: str
    outputs: dict[str, str]


@dataclass(frozen=True)
class Group:
    """A transfer as the sheets show it. Its text is stored, so a change to `normalise` harms no key."""

    number: int
    transfer: Transfer
    source: str
    rewrites: dict[str, str]  # by id, such as 12a
    ids: dict[str, str]  # system -> id, without the systems whose output is empty


@dataclass(frozen=True)
class AcceptanceStudy:
    reader: str  # a key of LABELS
    systems: list[str]
    groups: list[Group]
    split: str
    digest: str  # tells one study's answers from another's
    signature: str

    @classmethod
    def from_key(cls, key: dict[str, Any]) -> "AcceptanceStudy":
        if key.pop("checksum") != json_digest(key):
            raise ValueError("it was changed since")
        groups = [Group(**group | {"transfer": Transfer(**group["transfer"])}) for group in key["groups"]]
        return cls(key["reader"], key["systems"], groups, key["split"], key["digest"], key["signature"])

    @property
    def label(self) -> str:
        return LABELS[self.reader]

    @property
    def rewrite_ids(self) -> list[str]:
        return [name for group in self.groups for name in group.rewrites]

    def sheet_order(self, sheet: int) -> list[Group]:
        """The first sheet is in the order of the ids, and each later one has an order of its own."""
        groups = [group for group in self.groups if group.rewrites]
        if sheet == 1:
            return groups
        generator = random.Random(f"{self.digest}{sheet}")
        return [
            replace(group, rewrites=dict(generator.sample(list(group.rewrites.items()), len(group.rewrites))))
            for group in generator.sample(groups, len(groups))
        ]


def sample_transfers(
    benchmark: Benchmark, systems: Sequence[System], *, sentences: int, seed: int
) -> list[Transfer]:
    """Sample `sentences` for each target style. The sample does not depend on the systems."""
    return [
        Transfer(
            direction.source,
            direction.target,
            index + 1,
            benchmark.sources(direction)[index],
            {system.name: system.outputs[direction][index] for system in systems},
        )
        for direction, index in sample_sources(list(systems[0].outputs), sentences, random.Random(seed))
    ]


def blind_study(
    transfers: Sequence[Transfer], *, reader: str, split: str, seed: int, keep_case: bool = False
) -> AcceptanceStudy:
    """Shuffle the sources and each one's distinct rewrites, and only then give them ids."""
    # Seeded by the text too: else a letter would stand for the same system in every study of this seed.
    generator = random.Random(json_digest([seed, [asdict(transfer) for transfer in transfers]]))
    groups = []
    for number, transfer in enumerate(generator.sample(transfers, len(transfers)), start=1):
        shown = {system: normalise(text, keep_case=keep_case) for system, text in transfer.outputs.items()}
        distinct = sorted(set(shown.values()) - {""})
        generator.shuffle(distinct)
        ids = {text: f"{number}{letters}" for text, letters in zip(distinct, _letters(), strict=False)}
        groups.append(
            Group(
                number,
                transfer,
                normalise(transfer.source, keep_case=keep_case),
                {name: text for text, name in ids.items()},
                {system: ids[text] for system, text in shown.items() if text},
            )
        )
    if not any(group.rewrites for group in groups):
        raise InputError("every sampled output is empty, so there is nothing to read")
    digest = json_digest([reader, [asdict(group) for group in groups]])[:6]
    signature = f"study:{digest}|kind:acceptance|reader:{reader}|split:{split}|sources:{len(groups)}"
    signature += f"|case:{'kept' if keep_case else 'lower'}|seed:{seed}"
    return AcceptanceStudy(reader, _system_names(transfers), groups, split, digest, signature)


def _system_names(transfers: Iterable[Transfer]) -> list[str]:
    return list(dict.fromkeys(system for transfer in transfers for system in transfer.outputs))


def _letters() -> Iterator[str]:
    """a to z, then aa, ab and so on."""
    for length in count(1):
        yield from map("".join, product(ascii_lowercase, repeat=length))
