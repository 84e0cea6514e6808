"""The benchmark's results as tables."""

from collections.abc import Iterator, Sequence
from statistics import median, quantiles
from typing import Any

Row = dict[str, Any]
Table = list[Sequence[str]]
EDITOR_SYSTEMS = {
    "transformers": "`transformers`: fp32, beam 4, sorted batches of 32",
    "slowest": "`transfer --engine torch --beam 10`",
    "default": "`transfer`",
    "plain": "`transfer --decoding plain`",
}


def speed_tables(results: dict[str, dict[str, Row]]) -> Iterator[tuple[str, Table]]:
    """Those for which there are results, each with its name."""
    for name, part, table in (
        ("editor", "editor", _editor),
        ("editor-latency", "editor", _editor_latency),
        ("editor-memory", "editor-memory", _editor_memory),
        ("training", "training", _training),
        ("recipe", "recipe", _recipe),
        ("decoding", "decoding", _decoding),
        ("latency", "decoding", _latency),
    ):
        if part in results:
            yield name, table(results[part])
    if {"scale", "stream"} <= results.keys():
        yield "scale", _scale(results["scale"] | results["stream"])


def _editor(rows: dict[str, Row]) -> Table:
    table: Table = [["system", "seconds", "times as fast", "peak MB"]]
    for name, system in EDITOR_SYSTEMS.items():
        ratio = rows["transformers"]["seconds"] / (seconds := rows[name]["seconds"])
        table.append([system, f"{seconds:.1f}", f"{ratio:.1f}", _megabytes(rows[name])])
    return table


def _editor_latency(rows: dict[str, Row]) -> Table:
    return _milliseconds(
        {
            "`transformers`, beam 4": rows["transformers"]["single"],
            "`StyleTransfer`, with its quality": rows["default"]["single"],
        }
    )


def _editor_memory(rows: dict[str, Row]) -> Table:
    return [["lines", *(f"{int(count):,}" for count in rows)], ["peak MB", *map(_megabytes, rows.values())]]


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
    }
    return [
        ["system", "sentences a second", "peak MB", "ACC", "self-BLEU"],
        *(
            [
                names.get(name, f"`transfer --model yelp`, {name}"),
                _spread(row["rates"]),
                _megabytes(row),
                *(f"{row[score]:.1f}" for score in ("acc", "self_bleu")),
            ]
            for name, row in rows.items()
            if "rates" in row
        ),
    ]


def _latency(rows: dict[str, Row]) -> Table:
    names = {
        "rival": "stock `transformer` under CTranslate2 int8",
        "torch": "`StyleTransfer`, plain",
        "ctranslate2": 'the same with `engine="ctranslate2"`',
    }
    return _milliseconds({system: rows[f"{name} latency"] for name, system in names.items()})


def _milliseconds(rows: dict[str, Row]) -> Table:
    table: Table = [["system", "ms for one sentence: median (10th to 90th percentile)", "peak MB"]]
    for system, row in rows.items():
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


def markdown(table: Table) -> str:
    header, *rows = table
    rule = [
        "---:" if all(row[column][:1] in "0123456789" for row in rows) else "---"
        for column in range(len(header))
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
