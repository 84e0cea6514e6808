"""Time and memory on ten times the corpus, on a million lines, and on long sentences."""

import random
import shutil
import string
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import STYLES, Row, run_command, watched
from paper_models import PLUGIN

from mask_transformer_plugin.files.input_file import read_lines

_NEW_WORDS = 0.1  # the share of lines with an invented word, so that the vocabulary grows as a real one does


def varied(lines: list[str], count: int) -> Iterator[str]:
    """Each is the first half of one line and the second half of another."""
    rng, rows = random.Random(1), [line.split() for line in lines]
    for _ in range(count):
        first, second = rng.choice(rows), rng.choice(rows)
        new = ["".join(rng.choices(string.ascii_lowercase, k=5))] * (rng.random() < _NEW_WORDS)
        yield " ".join([*first[: len(first) // 2], *new, *second[len(second) // 2 :]]) + "\n"


def measure_scale(corpus: Path, out: Path) -> dict[str, Row]:
    folder, model, rows = out / "scale", out / "yelp-fast/model", {}
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "corpus").mkdir(parents=True)
    for style in STYLES:
        lines = read_lines(corpus / f"train.{style}.txt")
        with (folder / "corpus" / f"train.{style}.txt").open("w") as file:
            file.writelines(varied(lines, 10 * len(lines)))
        shutil.copy(corpus / f"valid.{style}.txt", folder / "corpus")

    for size, source in (("small", corpus), ("large", folder / "corpus")):
        training = ["--arch=mask_transformer_small", "--max-update=100", "--no-save"]
        for work, command in {
            "prepare": ["mask-transformer", "prepare", source, "--out", folder / size],
            "train": ["fairseq-train", folder / size, *PLUGIN, *training, "--save-dir", folder / "unsaved"],
        }.items():
            run = run_command(*command)
            rows[f"{work} {size}"] = {
                "seconds": run.seconds,
                "megabytes": run.megabytes,
                "own": run.own_megabytes,
            }
    return rows | _long_sentences(model, read_lines(corpus / "train.neg.txt"))


def measure_stream(corpus: Path, out: Path) -> dict[str, Row]:
    """Memory alone, so the machine need not be idle."""
    lines, rows = read_lines(corpus / "train.neg.txt"), {}
    command = ["mask-transformer", "transfer", "--model", out / "yelp-fast/model", "--decoding=plain"]
    command += ["--from=neg", "--to=pos"]
    for size, count in (("small", 100_000), ("large", 1_000_000)):
        with watched(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as (process, run):
            process.stdin.writelines(varied(lines, count))
        rows[f"transfer {size}"] = {"megabytes": run.megabytes}
    return rows


def _long_sentences(folder: Path, lines: list[str]) -> dict[str, Row]:
    """The same words as 5,000 sentences, and as 500 of ten times the length."""
    from mask_transformer_plugin import StyleTransfer

    model, rows = StyleTransfer.load(folder), {}
    short = [line.rstrip(" .!?") for line in lines[:5000]]
    long = [" , ".join(short[start : start + 10]) for start in range(0, len(short), 10)]
    for decoding in ("plain", "guided"):
        for size, texts in (("small", short), ("large", long)):
            started = time.perf_counter()
            model.transfer([f"{text} ." for text in texts], "pos", source_style="neg", decoding=decoding)
            rows[f"{decoding} {size}"] = {"milliseconds": 1000 * (time.perf_counter() - started) / len(texts)}
    return rows
