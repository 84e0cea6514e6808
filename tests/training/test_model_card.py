"""The card in every model folder."""

import shutil

import pytest
import yaml
from support import STORED

from mask_transformer_plugin import StyleTransfer, __version__
from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.methods.checkpoints import read_checkpoint
from mask_transformer_plugin.training.model_card import model_card


def card_of(folder):
    _, metadata, text = (folder / "README.md").read_text(encoding="utf-8").split("---\n", 2)
    return yaml.safe_load(metadata), text


def test_the_card_has_the_seed_data_options_and_version_but_no_path_or_sentence(
    tiny_encoder, tmp_path, command
):
    write_synthetic_corpus(tmp_path / "private", train=40, valid=1, test=1)
    texts = {
        label: read_lines(tmp_path / f"private/train.{style}.txt")
        for label, style in ((1, "negative"), (5, "positive"))
    }
    rows = [f"{text}\t{label}\n" for label, own in texts.items() for text in own]
    (table := tmp_path / "private" / "my reviews.tsv").write_text("".join(["text\tstars\n", *rows]))
    options = "--updates 1 --style bad=1 --style good=5 --seed 7 --classifier-dim 8 --ranker-dim 8"
    line = ["train", table, "--out", tmp_path / "model", "--method", "infill", "--encoder", tiny_encoder]
    command(*line, *options.split(), "--keep-work")

    metadata, text = card_of(tmp_path / "model")
    assert metadata == {"library_name": "mask-transformer", "tags": ["text-style-transfer"]}
    assert f"mask-transformer {__version__},\nwith the `infill` method and seed 7" in text
    assert (
        f"train 'my reviews.tsv' --out MODEL --method infill --encoder {tiny_encoder.name} {options}\n"
        in text
    )
    assert "| `bad` | 38 | 2 |" in text and "--mask-share 0.15\n" in text and "--max-update 1\n" in text
    assert tmp_path.parent.name not in text and "private" not in text
    assert not any(each in text for own in texts.values() for each in own)


@pytest.fixture
def export(tmp_path, command):
    line = ["export", STORED / "v1/prepared", STORED / "v1/checkpoint.pt", "--out", tmp_path / "model"]
    return lambda *options: command(*line, *options)


def test_an_exported_checkpoint_has_a_card_that_may_be_edited_or_removed(export, tmp_path):
    export()
    _, text = card_of(folder := tmp_path / "model")
    assert "and seed 1," in text and "--arch mask_transformer_small\n" in text and "--lr " in text
    (folder / "README.md").write_text("Mine.\n")
    assert StyleTransfer.load(folder).styles == ["negative", "positive"]
    (folder / "README.md").unlink()
    assert StyleTransfer.load(shutil.copytree(folder, tmp_path / "copy")).styles == ["negative", "positive"]
    export("--overwrite")
    assert card_of(folder)[1] == text


def test_a_pretrained_model_from_the_hub_is_the_base_model():
    prepared = PreparedFolder(STORED / "v1/prepared")
    checkpoint = read_checkpoint(STORED / "v1-runs/infill.pt", prepared)
    checkpoint.options["model"].encoder = "owner/encoder"
    card = model_card(prepared, checkpoint, command=None, is_interrupted=True)
    assert next(yaml.safe_load_all(card))["base_model"] == "owner/encoder" and "was interrupted" in card
