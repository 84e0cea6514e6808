"""Write the tables of the README, the manual and the model cards from the scores in results/.

A table stands between the comments `<!-- KIND NAME -->` and `<!-- end -->`. Each KIND is a function here.
With --check nothing is written, and the status is 1 if a page is out of date.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmark.speed_tables import EDITOR_SYSTEMS, markdown, speed_tables

from mask_transformer_plugin.files.storage import write_text

ROOT = Path(__file__).parent.parent
PAGES = ("README.md", "docs/*.md", "mask_transformer_plugin/shipped/*/README.md")
BLOCK = re.compile(r"(?ms)^(<!-- (?!end)([^\n]+) -->\n).*?^(?=<!-- end -->)")
QUESTIONS = ("style", "meaning", "fluency")
READING_HEADER = ("system (%, model-labelled)", *QUESTIONS, "accepted")
METRICS = {"acc": "ACC", "self_bleu": "self-BLEU", "ref_bleu": "ref-BLEU", "ppl": "PPL", "joint": "joint"}


def records(name):
    """What `evaluate --json` or `ratings read --json` printed, by system."""
    path = ROOT / "results" / f"{name}.jsonl"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {each["system"]: each for each in map(json.loads, lines)}


def figure(value):
    return "" if value is None else f"{value:.1f}"


def accepted(record):
    low, high = record["intervals"]["acceptance"]
    return f"{record['acceptance']:.1f} ±{(high - low) / 2:.1f}"


def answers(record):
    """A reading's cells for one system."""
    return [*(figure(record[question]) for question in QUESTIONS), accepted(record)]


def metrics_in(scores):
    return [name for name in METRICS if any(each.get(name) is not None for each in scores.values())]


def acceptance(name):
    """A blind reading, with the automatic scores of the same systems where there are any."""
    rated, scores = records(f"acceptance-{name}"), records(f"scores-{name}")
    shown = [each for each in metrics_in(scores) if each != "ppl"]
    table = [[*READING_HEADER, *map(METRICS.get, shown)]]
    for system, own in sorted(rated.items(), key=lambda item: -item[1]["acceptance"]):
        automatic = [figure(scores.get(system, {}).get(each)) for each in shown]
        table.append([system, *answers(own), *automatic])
    return markdown(table)


def readings(*names):
    """Several small readings in one table."""
    table = [["text", *READING_HEADER]]
    for name in names:
        for at, (system, own) in enumerate(records(f"acceptance-{name}").items()):
            table.append(["" if at else name, system, *answers(own)])
    return markdown(table)


def headline(name, *systems):
    rated = records(f"acceptance-{name}")
    ranked = sorted(systems, key=lambda system: -rated[system]["acceptance"])
    rows = [[system, f"{rated[system]['acceptance']:.1f}"] for system in ranked]
    return markdown([["system", "accepted, % (model-labelled)"], *rows])


def scores(name):
    """Systems whose names differ only in `-seed-N` share a row, with their mean and range."""
    own, runs = records(f"scores-{name}"), defaultdict(list)
    for system, record in own.items():
        runs[re.sub(r"-seed-\d+$", "", system)].append(record)

    def cell(values):
        if None in values or len(values) == 1:
            return figure(values[0])
        return f"{mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"

    shown = metrics_in(own)
    rows = [[system, *(cell([run.get(m) for run in seeds]) for m in shown)] for system, seeds in runs.items()]
    return markdown([["system", *map(METRICS.get, shown)], *rows])


def speed(name):
    results = json.loads((ROOT / "results" / "speed.json").read_text(encoding="utf-8"))
    table = dict(speed_tables(results))[name]
    if name == "editor":
        rated = records("acceptance-speed")
        column = ["accepted, % (model-labelled)", *(accepted(rated[each]) for each in EDITOR_SYSTEMS)]
        table = [[*row, cell] for row, cell in zip(table, column, strict=True)]
    return markdown(table)


def printed(name):
    """A table as one of the other scripts printed it."""
    return (ROOT / "results" / f"{name}.md").read_text(encoding="utf-8").strip()


def filled(block):
    kind, *arguments = block[2].split()
    kinds = {each.__name__: each for each in (acceptance, readings, headline, scores, speed, printed)}
    return f"{block[1]}{kinds[kind](*arguments)}\n"


def main(check):
    for page in sorted(page for pattern in PAGES for page in ROOT.glob(pattern)):
        text = page.read_text(encoding="utf-8")
        if (new := BLOCK.sub(filled, text)) != text:
            if check:
                raise SystemExit(f"{page.relative_to(ROOT)} is out of date; run scripts/write_tables.py")
            write_text(page, new)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    main(parser.parse_args().check)
