"""Fit the weights of `joint` to blind ratings of valid outputs, and print them for calibration.py.

Each MARKS is a file that `mask-transformer ratings read --marks` wrote, or a .tsv without quoting. It needs
the columns source_style, target_style, source, output, style, meaning and fluency. Give it as CORPUS=MARKS,
unless it has a column `corpus`. A corpus is named by its folder in --corpora.
"""

import argparse
import csv
import json
import random
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mask_transformer_plugin.corpus.corpus import read_corpus, style_index
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.evaluation.joint.calibration import WEIGHTS, chance
from mask_transformer_plugin.evaluation.joint.features import Features
from mask_transformer_plugin.evaluation.joint.judge import JointJudge, Rewrite
from mask_transformer_plugin.evaluation.joint.regression import fit_logistic
from mask_transformer_plugin.evaluation.joint.style_probe import WordCounts

FOLDS = 5
STYLE_WORDS = 50  # of each style, from which the appended ones are drawn
Marked = tuple[Rewrite, dict[str, int]]


class Example(NamedTuple):
    features: Features
    marks: dict[str, int]
    rated: bool  # or else constructed
    fold: int


def read_marks(argument: str) -> Iterator[dict[str, Any]]:
    corpus, _, name = argument.rpartition("=")
    with open(name, encoding="utf-8", newline="") as file:
        if name.endswith(".jsonl"):
            rows = [json.loads(line) for line in file]
        elif name.endswith(".tsv"):
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        else:
            rows = list(csv.DictReader(file))
    for number, row in enumerate(rows, 1):
        if corpus:
            row["corpus"] = corpus
        if missing := [key for key in ("corpus", *Rewrite._fields, *WEIGHTS) if row.get(key) is None]:
            raise InputError(f"{name}, row {number}: there is no {', '.join(missing)}")
        if any(str(row[part]) not in ("0", "1") for part in WEIGHTS):
            raise InputError(f"{name}, row {number}: a mark must be 0 or 1")
        if row.get("split", "valid") != "valid":
            raise InputError(
                f"{name}, row {number}: only the valid split may be fitted to; got {row['split']}"
            )
        yield row


def constructed(rewrites: Sequence[Rewrite], counts: WordCounts) -> Iterator[Marked]:
    """Two failures for each source. Rated systems seldom fail so plainly, which leaves the fit too flat."""
    generator = random.Random(1)
    for old, new in dict.fromkeys((each.source_style, each.target_style) for each in rewrites):
        own = [each for each in rewrites if (each.source_style, each.target_style) == (old, new)]
        words = sorted(counts.by_style[new], key=lambda word: counts.log_ratio(word, old, new))[:STYLE_WORDS]
        for source in dict.fromkeys(each.source for each in own):
            appended = " ".join([source, *generator.choices(words, k=2)])
            yield Rewrite(source, appended, old, new), {"style": 0, "fluency": 0}
            if others := [each.output for each in own if each.source != source]:
                yield Rewrite(source, generator.choice(others), old, new), {"meaning": 0}


def examples_of(folder: Path, rows: Sequence[dict[str, Any]]) -> Iterator[Example]:
    corpus = read_corpus([str(folder)])
    # Equal outputs of several systems were read once, and count once for each reader.
    rated: dict[tuple[Rewrite, str], Marked] = {}
    for row in rows:
        rewrite = Rewrite(*(row[key] for key in Rewrite._fields))
        for style in (rewrite.source_style, rewrite.target_style):
            style_index(corpus.styles, style)
        rated[rewrite, row.get("reader", "")] = rewrite, {part: int(row[part]) for part in WEIGHTS}
    judge = JointJudge.load({style: corpus.splits["train"][style] for style in corpus.styles})
    marked = [*rated.values(), *constructed([rewrite for rewrite, _ in rated], judge.probe.counts)]
    found = judge.features([rewrite for rewrite, _ in marked])
    for index, ((rewrite, marks), features) in enumerate(zip(marked, found, strict=True)):
        if isinstance(features, Features):
            yield Example(features, marks, index < len(rated), zlib.crc32(rewrite.source.encode()) % FOLDS)


def fit(part: str, examples: Sequence[Example]) -> dict[str, float]:
    names = [name for name in WEIGHTS[part] if name != "bias"]
    own = [example for example in examples if part in example.marks]
    values = np.array([[getattr(example.features, name) for name in names] for example in own])
    weights, biases = fit_logistic(values, np.array([example.marks[part] for example in own]), penalty=1)
    fitted = [biases[1] - biases[0], *(weights[:, 1] - weights[:, 0])]
    return {name: round(float(weight), 2) for name, weight in zip(["bias", *names], fitted, strict=True)}


def area_under_curve(scores: np.ndarray, marks: np.ndarray) -> float:
    return float((np.sign(scores[marks == 1, None] - scores[marks == 0]).mean() + 1) / 2)


def cross_validate(examples: Sequence[Example]) -> dict[str, float]:
    """The AUC on the rated outputs, each scored by a fit that saw no rewrite of its source."""
    rated = [example for example in examples if example.rated]
    folds = [[example for example in examples if example.fold != fold] for fold in range(FOLDS)]
    fits = [{part: fit(part, others) for part in WEIGHTS} for others in folds]
    scores = np.array([[chance(fits[each.fold][part], each.features) for part in WEIGHTS] for each in rated])
    marks = np.array([[each.marks[part] for part in WEIGHTS] for each in rated])  # [rated, parts]
    areas = dict(zip(WEIGHTS, map(area_under_curve, scores.T, marks.T), strict=True))
    return {**areas, "joint": area_under_curve(scores.prod(axis=1), marks.prod(axis=1))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("marks", nargs="+", metavar="[CORPUS=]MARKS")
    parser.add_argument("--corpora", type=Path, required=True, help="the folder that holds the corpora")
    args = parser.parse_args()
    rows = [row for argument in args.marks for row in read_marks(argument)]
    examples: list[Example] = []
    for corpus in dict.fromkeys(row["corpus"] for row in rows):
        examples += examples_of(args.corpora / corpus, [row for row in rows if row["corpus"] == corpus])
    rated = [example for example in examples if example.rated]
    if lacking := [part for part in WEIGHTS if len({example.marks[part] for example in rated}) < 2]:
        raise InputError(f"the ratings need both a 0 and a 1 for {', '.join(lacking)}")
    print(f"WEIGHTS = {json.dumps({part: fit(part, examples) for part in WEIGHTS})}")
    print(f"{len(rated)} rated and {len(examples) - len(rated)} constructed outputs")
    print("cross-validated AUC:", ", ".join(f"{k} {v:.2f}" for k, v in cross_validate(examples).items()))


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
