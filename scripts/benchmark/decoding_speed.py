"""The ready model `yelp` on the valid split, against a stock model in fairseq-generate and CTranslate2."""

import argparse
import re
import subprocess
import threading
import time
from pathlib import Path

import torch
from measuring import STYLES, Row, as_prose, quality, run_command, timed, watched
from paper_models import STOCK_TASK

from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.data.vocabulary import PlainText
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.files.storage import write_json

_REPEATS, _WARMING = 3, 256
_GREEDY = "--gen-subset valid --beam 1 --max-tokens 4096 --max-len-a 2 --max-len-b 10 --num-workers 0 --cpu"
_ENGINE = ["--engine", "ctranslate2"]


def measure_decoding(corpus: Path, out: Path) -> dict[str, Row]:
    prepared, model = PreparedFolder(out / "prepared"), "yelp"
    prose = {style: list(map(as_prose, read_lines(corpus / f"valid.{style}.txt"))) for style in STYLES}
    rows = _in_fairseq(out) | _in_ctranslate2(out, prepared)
    for row in rows.values():
        if "outputs" in row:
            texts = map(PlainText(prepared.preprocessor).decode, row["outputs"])
            row["outputs"] = {style: [next(texts) for _ in prose[style]] for style in prepared.styles}
    for name, options in {
        "plain": ["--decoding", "plain"],
        "plain, `--engine ctranslate2`": ["--decoding", "plain", *_ENGINE],
        "guided": [],
    }.items():
        rows[name] = _through_the_command(model, prose, options)
    write_json(out / "input.json", [[text, *pair] for pair in STYLES.items() for text in prose[pair[0]]])
    for engine in ("torch", "ctranslate2"):
        rows[f"{engine} latency"] = timed("ours", model, out / "input.json", engine, "plain")
    for name, row in rows.items():
        if "outputs" in row:
            # The scorer's references are the corpus's own lines.
            outputs = {
                s: [re.sub(r"\b12\b", "_num_", line) for line in own] for s, own in row.pop("outputs").items()
            }
            row |= quality(corpus, out / "outputs" / name, outputs)
    return rows


def _in_fairseq(out: Path) -> dict[str, Row]:
    stock, rates = [out / "stock-data", *STOCK_TASK, "--path", out / "stock/checkpoint_last.pt"], []
    for _ in range(_REPEATS):
        run = run_command("fairseq-generate", *stock, *_GREEDY.split())
        rates.append(float(re.findall(r"\(([\d.]+) sentences/s", run.output + run.log)[0]))
    lines = [line[2:].split("\t") for line in run.output.split("\n") if line.startswith("H-")]
    outputs = [line[-1] for line in sorted(lines, key=lambda line: int(line[0]))]
    return {"stock": {"rates": rates, "megabytes": run.megabytes, "outputs": outputs}}


def _in_ctranslate2(out: Path, prepared: PreparedFolder) -> dict[str, Row]:
    from ctranslate2.converters import FairseqConverter

    folder, pieces = out / "ctranslate2", prepared.preprocessor.subwords.pieces
    converter = FairseqConverter(str(out / "stock/checkpoint_last.pt"), str(out / "stock-data"))
    with torch.serialization.safe_globals([argparse.Namespace]):
        converter.convert(str(folder), quantization="int8", force=True)
    split = prepared.split("valid")
    inputs = [each.masked_tokens(1 - each.style)[:-1] for each in split.spread(len(split))]
    write_json(out / "input.json", [[pieces[token] for token in row] for row in inputs])
    batched, single = (
        timed("ctranslate2", folder, out / "input.json", what) for what in ("throughput", "latency")
    )
    return {
        "ctranslate2": batched | {"outputs": list(map(" ".join, batched["outputs"]))},
        "rival latency": single,
    }


def _through_the_command(model: str, prose: dict[str, list[str]], options: list[str]) -> Row:
    """Through pipes, once the model is loaded, since the rivals' timers leave out loading too."""
    seconds, outputs, megabytes = [0.0] * _REPEATS, {}, 0.0
    for source, lines in prose.items():
        command = ["mask-transformer", "transfer", "--model", model, "--from", source, "--to", STYLES[source]]
        with watched([*command, *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as (process, run):
            _answers(process, lines[:_WARMING])
            for turn in range(_REPEATS):
                started = time.perf_counter()
                outputs[source] = _answers(process, lines)
                seconds[turn] += time.perf_counter() - started
        megabytes = max(megabytes, run.megabytes)
    count = sum(map(len, prose.values()))
    return {"rates": [count / each for each in seconds], "megabytes": megabytes, "outputs": outputs}


def _answers(process: subprocess.Popen[str], lines: list[str]) -> list[str]:
    def write() -> None:
        process.stdin.write("".join(f"{line}\n" for line in lines))
        process.stdin.flush()

    threading.Thread(target=write).start()
    return [process.stdout.readline().rstrip("\n") for _ in lines]
