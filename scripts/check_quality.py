"""Compare `quality` with a blind reading, and plot acceptance against the share of the rewrites kept.

Each NAME=RESULTS,MARKS names a file that `transfer --json` wrote, and the `--marks` table of a study that
had those outputs as the system NAME. Anything in NAME after a space is only for the legend.
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tabulate import tabulate

from mask_transformer_plugin.search.reranking import QUESTIONS

FEWEST_KEPT = 0.1  # a smaller share is too noisy to draw


def best_first(system, results, marks):
    """The rated rewrites' qualities, and whether each was accepted."""
    lines = Path(results).read_text(encoding="utf-8").splitlines()
    qualities = {each["source"].strip(): each["quality"] for each in map(json.loads, lines)}
    with open(marks, encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["system"] == system]
    rated = [(qualities[row["source"].strip()], all(int(row[each]) for each in QUESTIONS)) for row in rows]
    return map(np.array, zip(*sorted(rated, key=lambda each: -each[0]), strict=True))


def main(args):
    figure, table = Figure(figsize=(6.4, 4), layout="constrained"), []
    axes = figure.subplots()
    for study in args.studies:
        name, _, files = study.partition("=")
        qualities, accepted = best_first(name.split()[0], *files.split(","))
        kept = np.arange(1, len(accepted) + 1)
        curve, shown = 100 * accepted.cumsum() / kept, kept >= FEWEST_KEPT * len(kept)
        axes.plot(100 * kept[shown] / len(kept), curve[shown], label=name)
        gaps = qualities[accepted, None] - qualities[None, ~accepted]
        auc = (gaps > 0).mean() + (gaps == 0).mean() / 2
        table.append(
            [name, len(kept), curve[-1], 100 * qualities.mean(), curve[len(kept) // 2 - 1], 100 * auc]
        )
    names = ["system", "sources", "accepted, %", "mean quality, %", "the better half accepted, %", "AUC, %"]
    print(tabulate(table, names, "pipe", floatfmt=".1f"))
    axes.set(xlabel="rewrites kept, best quality first, %", ylabel="accepted, % (model-labelled)")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    if args.plot:
        figure.savefig(args.plot, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", metavar="NAME=RESULTS,MARKS")
    parser.add_argument("--plot", type=Path)
    main(parser.parse_args())
