"""How far raters agree. Each unit lists the ratings that one item got."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, permutations
from statistics import fmean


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


def cohen_kappa(first: Sequence[int], second: Sequence[int]) -> float | None:
    """Two raters' agreement beyond chance. None if both gave one and the same rating throughout."""
    equal = sum(a == b for a, b in zip(first, second, strict=True))
    counts = Counter(second)
    chance = sum(counts[value] for value in first)  # of the n * n pairs of a first and a second rating
    n = len(first)
    return (n * equal - chance) / (n * n - chance) if chance < n * n else None


def mean_kappa(units: Sequence[Sequence[int]]) -> float | None:
    """Cohen's kappa, averaged over the pairs of raters. Every unit has all raters, in the same order."""
    kappas = [cohen_kappa(*pair) for pair in combinations(zip(*units, strict=True), 2)]
    defined = [kappa for kappa in kappas if kappa is not None]
    return fmean(defined) if defined else None
