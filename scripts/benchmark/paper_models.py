"""Our model and fairseq's stock `transformer`, at the paper's sizes and on the same masked sentences."""

import subprocess
from pathlib import Path

import torch
from fairseq.data.indexed_dataset import MMapIndexedDatasetBuilder

from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.data.vocabulary import fairseq_dictionary

BATCH_SIZE = 128
PLUGIN = ["--user-dir", "mask_transformer_plugin", "--task", "masked_style_transfer"]
# The plugin is named only because it lets fairseq's checkpoints load under current torch.
STOCK_TASK = [*PLUGIN[:2], "--task", "translation", "-s", "masked", "-t", "text"]
_STOCK = """--arch transformer --share-all-embeddings --dropout 0
    --encoder-embed-dim 256 --encoder-ffn-embed-dim 1024 --encoder-layers 4 --encoder-attention-heads 8
    --decoder-embed-dim 256 --decoder-ffn-embed-dim 1024 --decoder-layers 4 --decoder-attention-heads 8
    --encoder-normalize-before --decoder-normalize-before --optimizer adam --adam-betas (0.9,0.98)
    --lr 0.001 --lr-scheduler inverse_sqrt --warmup-updates 200 --clip-norm 5 --num-workers 0"""
_OURS = "--arch mask_transformer --word-dropout 0 --mask-widening 0 --empty-masks 0"  # the rival has no noise
_SHARED = f"--batch-size {BATCH_SIZE} --disable-validation --no-epoch-checkpoints --log-format json --cpu"


def training_command(system: str, out: Path, updates: int) -> list[str]:
    """`system` is stock or ours."""
    own = (
        [str(out / "stock-data"), *STOCK_TASK, *_STOCK.split()]
        if system == "stock"
        else [str(out / "prepared"), *PLUGIN, *_OURS.split()]
    )
    return ["fairseq-train", *own, *_SHARED.split(), f"--max-update={updates}"]


def half_epoch(out: Path) -> int:
    return sum(PreparedFolder(out / "prepared").counts("train")) // BATCH_SIZE // 2


def train(system: str, out: Path, updates: int) -> Path:
    """Train unless that was done, and return the checkpoint."""
    folder = out / system
    if not (folder / "done").exists():
        saving = [f"--save-dir={folder}", "--save-interval-updates=100", "--keep-interval-updates=1"]
        with (out / f"{system}.log").open("a") as log:
            subprocess.run([*training_command(system, out, updates), *saving], stdout=log, check=True)
        (folder / "done").touch()
    return folder / "checkpoint_last.pt"


def write_stock_data(out: Path) -> None:
    """D_mask as a translation corpus: train in each sentence's own style, and the rest in the other."""
    prepared, folder = PreparedFolder(out / "prepared"), out / "stock-data"
    if (folder / "dict.text.txt").exists():
        return
    folder.mkdir(exist_ok=True)
    for name in ("train", "valid", "test"):
        split, prefixes = (
            prepared.split(name),
            [f"{folder}/{name}.masked-text.{s}" for s in ("masked", "text")],
        )
        builders = [MMapIndexedDatasetBuilder(f"{prefix}.bin") for prefix in prefixes]
        for sentence in split.spread(len(split)):
            style = sentence.style if name == "train" else prepared.preprocessor.other_style(sentence.style)
            for builder, tokens in zip(
                builders, (sentence.masked_tokens(style), sentence.tokens()), strict=True
            ):
                builder.add_item(torch.tensor(tokens))
        for builder, prefix in zip(builders, prefixes, strict=True):
            builder.finalize(f"{prefix}.idx")
    for side in ("masked", "text"):
        fairseq_dictionary(prepared.preprocessor.subwords).save(str(folder / f"dict.{side}.txt"))
