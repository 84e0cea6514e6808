"""How far raters agree. Each unit lists the ratings that one item got."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, permutations


def ordinal_alpha(units: Sequence[Sequence[int]]) -> float | None:
    """Krippendorff's alpha for ranked values. None if nothing was rated twice, or no ratings differ."""
    units = [unit for unit in units if len(unit) > 1]
    counts = Counter(value for unit in units for value in unit)
    if len(counts) < 2:
        return None
    # The ordinal distance between two values is the squared difference of their mid-ranks.
    rank = {value: sum(n for v, n in counts.items() if v < value) + counts[value] / 2 for value in counts}
    observed = sum(
        (rank[a] - rank[b]) ** 2 / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2)
    )
    expected = sum(counts[a] * counts[b] * (rank[a] - rank[b]) ** 2 for a, b in permutations(counts, 2))
    return 1 - (counts.total() - 1) * observed / expected


def exact_agreement(units: Sequence[Sequence[int]]) -> float | None:
    """The percentage of pairs of ratings of one item that are equal."""
    pairs = [a == b for unit in units for a, b in combinations(unit, 2)]
    return 100 * sum(pairs) / len(pairs) if pairs else None
