"""The ready model `sentiment` against its own weights under transformers, as whole processes."""

import subprocess
import sys
from itertools import chain, islice
from pathlib import Path

import torch
from measuring import Row, Run, as_prose, timed, watched

from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.files.storage import write_json, write_text
from mask_transformer_plugin.inference.model_folder import find_model, load_model

_SOURCE, _TARGET = "neg", "pos"  # the harder direction
_SENTENCES, _FEWEST_WORDS = 1000, 7
_MEMORY_AFTER = (1000, 5000, 10_000, 20_000)  # lines
_TRANSFER = ["mask-transformer", "transfer", "--model", "sentiment"]
_SETTINGS = {
    "slowest": ["--engine", "torch", "--beam", "10"],
    "default": [],
    "plain": ["--decoding", "plain"],
}


def measure_editor(corpus: Path, out: Path) -> dict[str, Row]:
    """It leaves the sentences and each system's outputs in OUT/editor, as a corpus and systems to rate."""
    folder, name = out / "editor", f"valid.{_SOURCE}.txt"
    lines = dict.fromkeys(read_lines(corpus / name))
    prose = [as_prose(line) for line in lines if len(line.split()) >= _FEWEST_WORDS][:_SENTENCES]
    write_text(sources := folder / "corpus" / name, "\n".join(prose) + "\n")
    write_text(folder / "corpus" / f"valid.{_TARGET}.txt", "Great.\n")
    _write_for_transformers(stock := folder / "stock")
    commands = {"transformers": [sys.executable, Path(__file__).with_name("transformers_rival.py"), stock]}
    direction = ["--from", _SOURCE, "--to", _TARGET]
    commands |= {setting: [*_TRANSFER, *direction, *options] for setting, options in _SETTINGS.items()}
    rows = {}
    for system, command in commands.items():
        run = _filtering(command, sources)
        write_text(folder / system / name, run.output)
        rows[system] = {"seconds": run.seconds, "sentences": len(prose), "megabytes": run.megabytes}
    write_json(cases := folder / "input.json", [[text, _SOURCE, _TARGET] for text in prose[:400]])
    rows["transformers"]["single"] = timed("transformers", stock, cases)
    rows["default"]["single"] = timed("ours", "sentiment", cases, "auto", "guided")
    return rows


def measure_editor_memory(corpus: Path, out: Path) -> dict[str, Row]:
    """One process's peak so far, on reviews of both styles."""
    styles = (dict.fromkeys(read_lines(corpus / f"train.{style}.txt")) for style in (_SOURCE, _TARGET))
    mixed = islice(chain.from_iterable(zip(*styles, strict=False)), _MEMORY_AFTER[-1])
    write_text(path := out / "editor" / "lines.txt", "".join(f"{as_prose(line)}\n" for line in mixed))
    command, rows = [*_TRANSFER, "--to", _SOURCE, "--workers", 1], {}
    with path.open() as file, watched(command, stdin=file, stdout=subprocess.PIPE) as (process, run):
        for count, _ in enumerate(process.stdout, 1):
            if count in _MEMORY_AFTER:
                rows[str(count)] = {"megabytes": run.megabytes}
    return rows


def _filtering(command: list[object], lines: Path) -> Run:
    with lines.open() as file, watched(command, stdin=file, stdout=subprocess.PIPE) as (process, run):
        run.output = process.communicate()[0]
    return run


@torch.no_grad()
def _write_for_transformers(folder: Path) -> None:
    """The editor adds the target style's vector to each input of its decoder, as BART adds a position's."""
    network = load_model(find_model("sentiment")).rewriter.network
    style = network.style_embeddings(torch.tensor([network.config.styles.index(_TARGET)]))
    network.backbone.get_decoder().embed_positions.weight += style
    network.backbone.save_pretrained(folder)
    network.pretrained.tokenizer.save_pretrained(folder)
