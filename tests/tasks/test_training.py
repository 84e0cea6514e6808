import math
from collections import Counter

import pytest
import torch
from pytest import approx
from support import SHORT_ROUNDS, TINY_RUN, build_trainer, parse_training, same_weights, snapshot

from mask_transformer_plugin import InputError
from mask_transformer_plugin.methods.schedule import Schedule

PAPER = ["--arch", "mask_transformer", "--criterion", "style_discriminator"]
FP16 = ["--fp16", "--fp16-init-scale", 4]


def test_the_schedule_warms_up_and_then_alternates():
    schedule = Schedule(3, 2, discriminator_steps=3, generator_steps=2)
    phases = [schedule.phase(update) for update in range(16)]
    assert "".join(phase.value[0] for phase in phases) == "rrr" + "dd" + "dddgg" * 2 + "d"
    for updates in range(16):
        assert +Counter(schedule.steps(updates)) == Counter(phases[:updates])


@pytest.mark.parametrize(
    "options", [["--discriminator", "multiclass"], ["--discriminator", "conditional"], FP16]
)
def test_each_update_moves_one_network_and_leaves_the_other_bit_for_bit(
    prepared_three, options, as_if_on_a_gpu
):
    steady = ["--weight-decay", 0.1, "--discriminator-init", "random", "--lr", 0.01]
    rates = ["--generator-lr", 0.01, "--discriminator-lr", 0.01]
    trainer, batches = build_trainer(prepared_three, *SHORT_ROUNDS, *steady, *rates, *options)
    moved = []
    for _ in range(9):
        networks = {"G": trainer.model, "D": trainer.criterion}
        before = {name: snapshot(network) for name, network in networks.items()}
        trainer.train_step([next(batches)])
        moved.append(
            "".join(name for name in networks if not same_weights(before[name], snapshot(networks[name])))
        )
    assert moved == list("GGD" + "DDG" * 2)


def test_zero_gradients_do_not_move_the_frozen_network(prepared):
    trainer, batches = build_trainer(prepared, *SHORT_ROUNDS)
    for _ in range(2):  # gives Adam momentum
        trainer.train_step([next(batches)])
    before = snapshot(trainer.model)
    for parameter in trainer.optimizer.params:
        parameter.grad = torch.zeros_like(parameter)  # as data parallel leaves them
    trainer.task.optimizer_step(trainer.optimizer, trainer.model, update_num=2)
    assert same_weights(before, snapshot(trainer.model))


@pytest.mark.parametrize("precision", [[], FP16])
def test_the_discriminator_starts_from_the_trained_encoder(prepared, precision, as_if_on_a_gpu):
    trainer, batches = build_trainer(prepared, *SHORT_ROUNDS, "--discriminator-lr", 0, *precision)
    for _ in range(3):
        trainer.train_step([next(batches)])
    assert same_weights(
        snapshot(trainer.criterion.discriminator.stack), snapshot(trainer.model.encoder.stack)
    )


def test_each_phase_has_its_own_rate(prepared):
    schedule = ["--reconstruction-updates", 100, "--warmup-updates", 20, "--discriminator-warmup-updates", 30]
    rates = ["--lr", 0.9, "--generator-lr", 0.1, "--discriminator-lr", 0.5]
    trainer, _ = build_trainer(prepared, *SHORT_ROUNDS, *schedule, *rates)
    updates = [9, 20, 60, 100, 120, 132, 192, 193]
    assert list(map(trainer.lr_scheduler.rate, updates)) == approx(
        [0.45, 0.9, 0.5, 0.05, 0.5, 0.01, 0.1, 0.5]
    )


def test_the_bare_line_gets_an_optimizer_a_batch_size_and_an_end(prepared):
    args = parse_training(prepared, *PAPER)
    assert (args.optimizer, args.lr, args.batch_size, args.clip_norm) == ("torch_adam", [0.001], 64, 5)
    assert 0 < args.reconstruction_updates < args.max_update
    assert (args.best_checkpoint_metric, args.maximize_best_checkpoint_metric) == ("transfer_score", True)


def test_given_flags_win_over_defaults_and_presets(prepared):
    flags = "--optimizer sgd --lr-scheduler fixed --lr 0.25 --max-tokens 500 --clip-norm 0 --max-update 100"
    more = ["--best-checkpoint-metric", "loss", "--preset", "paper", "--generator-steps", 7, "--dropout", 0.3]
    args = parse_training(prepared, *PAPER, *flags.split(), *more)
    assert (args.optimizer, args.lr_scheduler, args.lr, args.clip_norm) == ("sgd", "fixed", [0.25], 0)
    assert (args.batch_size, args.max_update, args.generator_steps, args.dropout) == (None, 100, 7, 0.3)
    assert not args.maximize_best_checkpoint_metric


@pytest.mark.parametrize("optimizer", ["adam", "adafactor"])
@pytest.mark.parametrize("scheduler", ["fixed", "inverse_sqrt"])
def test_stock_optimizers_and_schedulers_work(prepared, optimizer, scheduler):
    trainer, batches = build_trainer(
        prepared, *SHORT_ROUNDS, "--optimizer", optimizer, "--lr-scheduler", scheduler
    )
    before = snapshot(trainer.model)
    trainer.lr_step_begin_epoch(1)
    for _ in range(2):
        trainer.train_step([next(batches)])
    assert not same_weights(before, snapshot(trainer.model))


def test_the_settings_of_the_paper_are_available_by_name(prepared_three):
    args = parse_training(prepared_three, *PAPER, "--preset", "paper")
    assert (args.discriminator_steps, args.generator_steps, args.batch_size) == (10, 5, 3 * 64)
    assert args.lr == [args.generator_lr] == [args.discriminator_lr] == [1e-4]


@pytest.mark.parametrize("limit", [["--max-update", 40], ["--max-epoch", 1]])
def test_a_short_limit_still_leaves_room_for_rounds(prepared, limit):
    args = parse_training(prepared, *PAPER, *limit)
    assert all(Schedule.from_options(args).steps(args.max_update).values())


@pytest.mark.parametrize("batch", [["--batch-size", 20], ["--max-tokens", 100], ["--update-freq", 3]])
def test_max_epoch_plans_for_whole_epochs(prepared, batch):
    trainer, batches = build_trainer(prepared, "--max-epoch", 2, *batch)
    options = trainer.cfg.optimization
    assert options.max_update == 2 * math.ceil(len(batches) / options.update_freq[0])


def test_the_default_criterion_only_reconstructs(prepared):
    args = parse_training(prepared, *TINY_RUN)
    assert args.reconstruction_updates == args.max_update > 0


def test_a_run_can_start_from_the_generator_of_another_run(prepared, checkpoint):
    sizes = ["--embed-dim", 64, "--ffn-dim", 128, "--encoder-layers", 2]
    start = ["--criterion", "style_discriminator", "--init-generator", checkpoint]
    trainer, _ = build_trainer(prepared, *start, *sizes)
    assert same_weights(snapshot(trainer.model), torch.load(checkpoint)["model"])
    assert trainer.task.cfg.reconstruction_updates == 0
    with pytest.raises(InputError, match="other sizes"):
        build_trainer(prepared, *start, *sizes, "--attention-heads", 8)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--preset", "fast"], "unknown preset 'fast'"),
        ([*SHORT_ROUNDS, "--reconstruction-updates", 0, "--rounds", 0], "nothing to train"),
        (["--cpu-precision", "fp8"], "--cpu-precision must be auto, fp32 or bf16; got 'fp8'"),
        (["--decoding", "magic"], "unknown decoding 'magic'"),
        (["--generator-steps", 0], "--generator-steps must be at least 1; got 0"),
        (["--word-dropout", 2], "--word-dropout must be from 0 to 1"),
        (["--target-style", "happy"], "unknown style 'happy'; the styles are negative, positive"),
    ],
)
def test_bad_options_are_named(prepared, flags, cause):
    with pytest.raises(InputError, match=cause):
        build_trainer(prepared, *flags)
