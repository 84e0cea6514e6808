"""The numbering of transfers within a split, shared by fairseq-generate's ids and the scorer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Direction(NamedTuple):
    source: str
    target: str
    ids: range  # one for each sentence of the source style, in the order of its file


def number_directions(styles: Sequence[str], counts: Mapping[str, int]) -> list[Direction]:
    """List every direction of a split that has `counts[style]` sentences, by source and then target."""
    directions, first = [], 0
    for source in styles:
        for target in styles:
            if target != source and counts.get(source):
                directions.append(Direction(source, target, range(first, first + counts[source])))
                first += counts[source]
    return directions
