"""The infill method through the stock commands and through `mask-transformer`."""

import json
import shutil
from statistics import fmean

from support import PLUGIN, logged, run, spliced, tagged, tiny_infill

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.files.input_file import read_lines


def test_it_trains_and_then_resumes_and_decodes_without_the_encoder(
    prepared_three, tiny_encoder, tmp_path, command
):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    line = [prepared_three, *PLUGIN, *tiny_infill(encoder), "--criterion", "style_discriminator"]
    line += ["--reconstruction-updates", 2, "--log-format", "json", "--log-interval", 1]

    def soft_sampling_by_update(*length):
        records = logged(run("fairseq-train", *line, *length, cwd=tmp_path).stdout, "train_inner")
        return [record.get("style_loss") is not None for record in records]

    assert soft_sampling_by_update("--max-update", 3) == [False, False, True]
    shutil.rmtree(encoder)
    assert soft_sampling_by_update("--max-update", 5) == [True, True]

    checkpoint = tmp_path / "checkpoints" / "checkpoint_last.pt"
    command("export", prepared_three, checkpoint, "--out", tmp_path / "model")
    sources = read_lines(prepared_three.with_name("corpus") / "test.negative.txt")
    results = StyleTransfer.load(tmp_path / "model").transfer(
        sources, "neutral", source_style="negative", decoding="plain", beam=2
    )
    options = [prepared_three, *PLUGIN, "--path", checkpoint, "--beam", 2]
    options += ["--source-style", "negative", "--target-style", "neutral"]
    generated = run("fairseq-generate", *options, cwd=tmp_path).stdout
    assert spliced(generated, sources, prepared_three) == [each.text for each in results]
    typed = run("fairseq-interactive", *options, cwd=tmp_path, stdin="\n".join(sources[:3]) + "\n\n").stdout
    assert tagged(typed, "D") == [*tagged(generated, "D")[:3], (3, "")]


def test_a_real_encoder_learns_to_transfer(prepared, corpus, tmp_path, command):
    encoder = ["--encoder", "distilbert/distilbert-base-uncased"]
    command("train", prepared, "--method", "infill", *encoder, "--updates", 6, "--out", tmp_path / "model")
    assert json.loads((tmp_path / "model" / "model.json").read_text())["updates"] == 6
    sources = read_lines(corpus / "test.negative.txt")
    results = StyleTransfer.load(tmp_path / "model").transfer(
        sources, "positive", source_style="negative", decoding="plain"
    )
    assert fmean(result.confidence > 0.5 for result in results) >= 0.7
    assert not any(mark in result.text for result in results for mark in ("##", "[UNK]", "[MASK]"))


def test_options_of_the_other_method_and_a_bad_encoder_leave_nothing_behind(corpus, tmp_path, command):
    def refusal(*options):
        return command("train", corpus, "--out", tmp_path / "model", *options, status=2).err

    assert "--encoder has no effect" in refusal("--encoder", "x")
    assert "--arch has no effect" in refusal("--method", "infill", "--arch", "mask_transformer")
    assert "cannot load" in refusal("--method", "infill", "--encoder", corpus)
    assert not list(tmp_path.iterdir())
