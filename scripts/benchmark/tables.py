"""The tables of docs/speed.md, each between the comments `<!-- NAME -->` and `<!-- end -->` there."""

import os
import platform
import re
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import median, quantiles

from measuring import Row

from mask_transformer_plugin.files.storage import write_text

Results = dict[str, dict[str, Row]]
Table = list[Sequence[str]]


def write_tables(results: Results, page: Path) -> str:
    """Replace the tables for which there are results, and return them."""
    blocks = {"machine": _machine()} | {name: _markdown(table) for name, table in _tables(results)}
    text = page.read_text(encoding="utf-8")
    for name, block in blocks.items():
        before, rest = text.split(f"<!-- {name} -->\n")
        text = f"{before}<!-- {name} -->\n{block}\n{rest[rest.index('<!-- end -->') :]}"
    write_text(page, text)
    return "\n\n".join(blocks.values())


def _machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "fairseq", "ctranslate2"))
    return f"{len(os.sched_getaffinity(0))} cores of {cpu[1] if cpu else platform.machine()}; {libraries}."


def _tables(results: Results) -> Iterator[tuple[str, Table]]:
    if {"training", "recipe", "decoding"} <= results.keys():
        yield "targets", _targets(results)
    for part, table in (
        ("training", _training),
        ("recipe", _recipe),
        ("decoding", _decoding),
    ):
        if part in results:
            yield part, table(results[part])
    if {"scale", "stream"} <= results.keys():
        yield "scale", _scale(results["scale"] | results["stream"])
    if "decoding" in results:
        yield "latency", _latency(results["decoding"])


def _targets(results: Results) -> Table:
    rows = results["decoding"] | {f"training {name}": row for name, row in results["training"].items()}
    rate = {name: median(row["rates"]) for name, row in rows.items() if "rates" in row}
    half_epoch = results["training"]["stock fp32"]["epoch_tokens"] / 2 / rate["training stock fp32"]
    latency = {name: median(row["milliseconds"]) for name, row in rows.items() if "milliseconds" in row}

    def faster(name: str, rival: str, goal: float) -> str:
        return _verdict(ratio := rate[name] / rate[rival], ratio >= goal)

    def sooner(engine: str) -> str:
        return _verdict(ratio := latency[f"{engine} latency"] / latency["rival latency"], ratio <= 1)

    def recipe(precision: str) -> str:
        return _verdict(ratio := results["recipe"][precision]["seconds"] / half_epoch, ratio <= 1)

    def training(precision: str) -> str:
        return faster(f"training ours {precision}", "training stock fp32", 2 if precision == "bf16" else 1)

    def by_precision(verdict: Callable[[str], str]) -> list[str]:
        if "bf16" in results["recipe"]:
            return [f"{verdict(precision)} in {precision}" for precision in ("bf16", "fp32")]
        return [verdict("fp32"), ""]

    engine = " with `--engine ctranslate2`"
    return [
        ["work", "goal", "by default", "otherwise"],
        [
            "Time of `yelp-fast`",
            f"at most half an epoch of the stock model ({half_epoch / 60:.1f} min)",
            *by_precision(recipe),
        ],
        [
            "Greedy decoding at the paper's sizes",
            "twice the stock model",
            faster("ours", "stock", 2),
            faster("ours in int8", "stock", 2) + engine,
        ],
        [
            "`transfer`, plain",
            "one and a half times CTranslate2 int8",
            faster("plain", "ctranslate2", 1.5),
            faster("plain, `--engine ctranslate2`", "ctranslate2", 1.5) + engine,
        ],
        [
            "`transfer`, guided",
            "the stock model, greedy",
            faster("guided", "stock", 1),
            faster("guided, `--beam 3`", "stock", 1) + " with `--beam 3`",
        ],
        [
            "Time of one sentence, plain",
            "at most CTranslate2 int8's",
            sooner("torch"),
            sooner("ctranslate2") + engine,
        ],
        [
            "Reconstruction at the paper's sizes",
            "the stock model; twice that in bf16",
            *by_precision(training),
        ],
    ]


def _training(rows: dict[str, Row]) -> Table:
    names = {"stock": "stock `transformer`", "ours": "`mask_transformer`"}
    table: Table = [["model", "target tokens a second", "peak MB", "bits a token after 40 updates"]]
    for name, row in rows.items():
        system, precision = name.split()
        table.append(
            [f"{names[system]}, {precision}", _spread(row["rates"]), _megabytes(row), f"{row['loss']:.1f}"]
        )
    return table


def _recipe(rows: dict[str, Row]) -> Table:
    table: Table = [["recipe", "minutes", "peak MB", "ACC", "self-BLEU", "ref-BLEU", "PPL", "top10"]]
    for precision, row in rows.items():
        scores = [f"{row[name]:.1f}" for name in ("acc", "self_bleu", "ref_bleu", "ppl", "top10")]
        table.append([f"`yelp-fast`, {precision}", f"{row['seconds'] / 60:.1f}", _megabytes(row), *scores])
    return table


def _decoding(rows: dict[str, Row]) -> Table:
    names = {
        "stock": "stock `transformer` in `fairseq-generate`",
        "ctranslate2": "stock `transformer` under CTranslate2 int8",
        "ours": "`mask_transformer` in `fairseq-generate`",
        "ours in int8": "the same with `--engine ctranslate2`",
    }
    return [
        ["system", "sentences a second", "peak MB", "ACC", "self-BLEU"],
        *(
            [
                names.get(name, f"`transfer`, {name}"),
                _spread(row["rates"]),
                _megabytes(row),
                *(f"{row[score]:.1f}" for score in ("acc", "self_bleu")),
            ]
            for name, row in rows.items()
            if "rates" in row
        ),
    ]


def _latency(rows: dict[str, Row]) -> Table:
    table: Table = [["system", "ms for one sentence: median (10th to 90th percentile)", "peak MB"]]
    for name, system in {
        "rival": "stock `transformer` under CTranslate2 int8",
        "torch": "`StyleTransfer`, plain",
        "ctranslate2": 'the same with `engine="ctranslate2"`',
    }.items():
        row = rows[f"{name} latency"]
        tenths = quantiles(row["milliseconds"], n=10)
        table.append([system, f"{tenths[4]:.1f} ({tenths[0]:.1f} to {tenths[-1]:.1f})", _megabytes(row)])
    return table


def _scale(rows: dict[str, Row]) -> Table:
    table: Table = [["work", "measure", "usual size", "ten times that", "ratio"]]
    for work, name, measure, description in (
        ("`prepare`: Yelp", "prepare", "seconds", "seconds"),
        ("", "prepare", "megabytes", "peak MB"),
        ("`fairseq-train`: 100 updates on that", "train", "megabytes", "peak MB"),
        ("", "train", "own", "peak MB without mapped files"),
        ("`transfer`, plain: 100,000 lines", "transfer", "megabytes", "peak MB"),
        ("A sentence's length, plain", "plain", "milliseconds", "ms"),
        ("A sentence's length, guided", "guided", "milliseconds", "ms"),
    ):
        values = [rows[f"{name} {size}"][measure] for size in ("small", "large")]
        shown = [f"{value:,.{int(measure == 'milliseconds')}f}" for value in values]
        table.append([work, description, *shown, f"{values[1] / values[0]:.2f}"])
    return table


def _spread(values: list[float]) -> str:
    return f"{median(values):,.0f} ({min(values):,.0f} to {max(values):,.0f})"


def _megabytes(row: Row) -> str:
    return f"{row['megabytes']:,.0f}"


def _verdict(ratio: float, is_met: bool) -> str:
    return f"{ratio:.2f} ×" + ("" if is_met else " (**missed**)")


def _markdown(table: Table) -> str:
    header, *rows = table
    rule = [
        "---:" if all(row[column][:1].isdigit() for row in rows) else "---" for column in range(len(header))
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
