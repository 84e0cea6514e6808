"""What flipped copies are worth as training rows, measured as Kaushik, Hovy and Lipton (2020) do.

TF-IDF with logistic regression learns from a sample of imdb_reviews.tsv: alone, with a model's copies, and
with people's. It is tested on the other reviews, and on people's flips of those. It needs scikit-learn.
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tabulate import tabulate

from mask_transformer_plugin import augment


def read_rows(path, delimiter):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def reviews_and_flips(folder):
    originals, batches = (
        {row["Text"] for row in read_rows(folder / "imdb_reviews.tsv", "\t")},
        defaultdict(list),
    )
    for row in read_rows(folder / "imdb_pairs.tsv", "\t"):
        batches[row["batch_id"]].append((row["Text"], row["Sentiment"]))
    pairs = (sorted(own, key=lambda each: each[0] not in originals) for own in batches.values())
    return [pair for pair in pairs if len(pair) == 2 and pair[0][0] in originals]


def main(args):
    pairs = reviews_and_flips(args.folder)
    random.Random(args.seed).shuffle(pairs)
    (own, peoples), tests = (
        list(zip(*part, strict=True)) for part in (pairs[: args.rows], pairs[args.rows :])
    )
    args.out.mkdir(parents=True, exist_ok=True)
    with open(table := args.out / "train.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *own])
    training = {"no copies": own, "people's": own + peoples}
    for model in args.models:
        if not (out := args.out / f"{Path(model).name}-{args.rows}-{args.seed}.csv").exists():
            augment(table, model=model, out=out, progress=True, workers=args.workers)
        training[model] = [(row["text"], row["label"]) for row in read_rows(out, ",")]
    scores = []
    for name, rows in training.items():
        classifier = make_pipeline(TfidfVectorizer(), LogisticRegression(max_iter=1000))
        classifier.fit(*zip(*rows, strict=True))
        scores.append(
            [name, len(rows), *(100 * classifier.score(*zip(*each, strict=True)) for each in tests)]
        )
    print(tabulate(scores, ["copies", "training rows", "originals, %", "flips, %"], "pipe", floatfmt=".1f"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with imdb_reviews.tsv and imdb_pairs.tsv")
    parser.add_argument("out", type=Path, help="a folder for the augmented tables")
    parser.add_argument("models", nargs="*")
    parser.add_argument("--rows", type=int, default=400, help="reviews to train on")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1)
    main(parser.parse_args())
