"""Training and decoding in 16 bits, and on a GPU where there is one."""

import math

import pytest
import torch
from support import (
    PLUGIN,
    SHORT_ROUNDS,
    STORED,
    TINY_RUN,
    build_trainer,
    run,
    same_weights,
    snapshot,
    tiny_infill,
)
from torch.nn.utils import parameters_to_vector

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.methods.editor.objective import EditorObjective
from mask_transformer_plugin.methods.objective import Objective
from mask_transformer_plugin.nn import devices

VARIABLE = "MASK_TRANSFORMER_CPU_PRECISION"
TEXTS = ["The soup was awful.", "Our waiter was rude, and the room was dirty."]


@pytest.fixture(params=["transformer", "infill"])
def options(request, monkeypatch):
    """A tiny model of each method, on a schedule that has every phase within six updates."""
    if request.param == "transformer":
        return [*TINY_RUN, *SHORT_ROUNDS]
    monkeypatch.setattr("mask_transformer_plugin.methods.infill.soft_sampling._CLASSIFIER_SENTENCES", 12)
    encoder = request.getfixturevalue("tiny_encoder")
    return [*tiny_infill(encoder), "--criterion", "style_discriminator", "--reconstruction-updates", 2]


@pytest.mark.parametrize("native", [False, True])
def test_auto_follows_the_cpu_and_then_the_environment_and_a_flag_wins(monkeypatch, native):
    monkeypatch.setattr(devices, "has_native_bf16", lambda: native)
    monkeypatch.delenv(VARIABLE)
    assert list(map(devices.cpu_uses_bf16, ["auto", "fp32", "bf16"])) == [native, False, True]
    monkeypatch.setenv(VARIABLE, "fp32" if native else "bf16")
    assert list(map(devices.cpu_uses_bf16, ["auto", "fp32", "bf16"])) == [not native, False, True]
    monkeypatch.setenv(VARIABLE, "half")
    with pytest.raises(InputError, match=f"{VARIABLE} must be auto, fp32 or bf16; got 'half'"):
        devices.cpu_uses_bf16("auto")


@pytest.mark.parametrize("has_bf16", [False, True])
@pytest.mark.parametrize(("objective", "wants_bf16"), [(Objective, False), (EditorObjective, True)])
def test_on_a_gpu_the_editor_alone_trains_in_bf16(monkeypatch, has_bf16, objective, wants_bf16):
    monkeypatch.setattr(devices, "gpu_has_bf16", lambda device: has_bf16)
    monkeypatch.setattr(torch, "autocast", lambda device, dtype, enabled: enabled and (device, dtype))
    chosen = devices.training_autocast(torch.device("cuda"), "bf16", bf16_on_gpu=objective.bf16_on_gpu)
    assert chosen == (("cuda", torch.bfloat16) if has_bf16 and wants_bf16 else False)
    chosen = devices.training_autocast(torch.device("cuda"), "bf16", bf16_on_gpu=wants_bf16, amp=True)
    assert chosen == ("cuda", torch.half)


@pytest.mark.parametrize(
    ("flags", "products", "weights"),
    [
        (["--cpu-precision", "bf16"], torch.bfloat16, torch.float32),
        (["--cpu-precision", "bf16", "--fp16", "--fp16-init-scale", 1], torch.half, torch.half),
    ],
)
def test_every_phase_trains_and_validates_in_16_bits(
    prepared_three, options, flags, products, weights, as_if_on_a_gpu
):
    trainer, batches = build_trainer(prepared_three, *flags, model=options)
    before, seen = snapshot(trainer.model), set()
    linear = next(part for part in trainer.model.modules() if isinstance(part, torch.nn.Linear))
    linear.register_forward_hook(lambda module, inputs, output: seen.add(output.dtype))
    logs = [trainer.train_step([next(batches)]) for _ in range(6)]
    assert seen == {products} and {each.dtype for each in trainer.model.parameters()} == {weights}
    assert all(math.isfinite(log["loss"]) for log in logs) and "style_loss" in logs[-1]
    assert not same_weights(before, snapshot(trainer.model))
    trainer.task.load_dataset("valid")
    assert math.isfinite(trainer.valid_step(trainer.get_valid_iterator("valid").first_batch)["loss"])


def test_under_bf16_on_a_cpu_attention_stays_in_fp32(prepared_three, monkeypatch):
    attend, seen = torch.nn.functional.scaled_dot_product_attention, set()

    def watched(*tensors, **options):
        seen.add((mixed := attend(*tensors, **options)).dtype)
        return mixed

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    trainer, batches = build_trainer(prepared_three, *SHORT_ROUNDS, "--cpu-precision", "bf16")
    for _ in range(6):
        trainer.train_step([next(batches)])
    assert seen == {torch.float32}


def test_under_amp_the_gradients_are_unscaled_once(prepared_three, as_if_on_a_gpu):
    def weights_after_an_update(scale):
        torch.manual_seed(0)
        plain_step = ["--optimizer", "sgd", "--lr", 0.1, "--clip-norm", 0, "--dropout", 0]
        trainer, batches = build_trainer(prepared_three, "--amp", *plain_step)
        trainer.optimizer._grad_scaler = torch.amp.GradScaler("cpu", init_scale=scale)  # fairseq's is CUDA's
        before = parameters_to_vector(trainer.model.parameters())
        trainer.lr_step_update()
        trainer.train_step([next(batches)])
        return parameters_to_vector(trainer.model.parameters()) - before

    unscaled, scaled = map(weights_after_an_update, (1, 16))
    assert unscaled.norm() > 0 and (scaled - unscaled).norm() < 0.01 * unscaled.norm()


def test_under_fp16_an_overflow_is_left_to_fairseq(prepared_three, as_if_on_a_gpu):
    trainer, batches = build_trainer(prepared_three, *SHORT_ROUNDS, "--fp16")
    next(trainer.model.parameters()).data.fill_(math.inf)
    loss, _, _ = trainer.task.train_step(
        next(batches), trainer.model, trainer.criterion, trainer.optimizer, 0
    )
    assert not loss.isfinite()


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.half])
@pytest.mark.parametrize("method", ["transformer", "infill"])
def test_both_decodings_write_in_16_bits_what_they_write_in_32(model_folder, negative, method, precision):
    loaded = load_model(model_folder if method == "transformer" else STORED / "v1" / "infill-model")
    network, seen = loaded.rewriter.network, set()

    def transfer(decoding):
        return StyleTransfer(loaded).transfer(
            negative[:20], "positive", source_style="negative", decoding=decoding
        )

    exact = {decoding: transfer(decoding) for decoding in ("plain", "guided")}
    linear = next(part for part in network.modules() if isinstance(part, torch.nn.Linear))
    linear.register_forward_hook(lambda module, inputs, output: seen.add(output.dtype))
    if precision == torch.half:
        network.half()
    for decoding, wanted in exact.items():
        with torch.autocast("cpu", enabled=precision == torch.bfloat16):
            pairs = list(zip(transfer(decoding), wanted, strict=True))
        same = [(found, full) for found, full in pairs if found.text == full.text]
        assert len(same) >= 0.8 * len(pairs), decoding  # numerical ties aside
        assert all(found.confidence == pytest.approx(full.confidence, abs=0.05) for found, full in same)
        assert any(found.edits for found, _ in same)
    assert seen == {precision}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("flag", ["--fp16", "--amp"])
def test_a_gpu_trains_and_transfers(prepared_three, options, tmp_path, command, flag):
    run("fairseq-train", prepared_three, *PLUGIN, *options, flag, "--max-update", 6, cwd=tmp_path)
    command(
        "export", prepared_three, tmp_path / "checkpoints/checkpoint_last.pt", "--out", tmp_path / "model"
    )
    model = StyleTransfer.load(tmp_path / "model", device="cuda")
    for decoding in ("plain", "guided"):
        results = model.transfer(TEXTS, "positive", source_style="negative", decoding=decoding)
        assert [0 <= result.confidence <= 1 for result in results] == [True, True]
