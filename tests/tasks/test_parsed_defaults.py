"""What fairseq's parser makes of the options that are left out, against docs/fairseq.md."""

import pytest
from support import ROOT, parse_training
from tiny_editor import PREPARED, STORED_EDITOR, pairs_file

NAMED = ["--optimizer", "torch_adam", "--lr-scheduler", "phased"]
SHARED = {"optimizer": "torch_adam", "lr_scheduler": "phased", "adam_betas": "(0.9, 0.98)", "adam_eps": 1e-8}
SHARED |= {"weight_decay": 0, "clip_norm": 5, "num_workers": 0, "ddp_backend": "legacy_ddp"}
RATES = ("lr", "warmup_updates", "generator_lr", "batch_size")
DOCUMENTED = {
    "mask_transformer": ([0.001], 200, 0.0001, 64),
    "mask_transformer --preset paper": ([0.0001], 0, 0.0001, 128),
    "mask_infill": ([0.0003], 30, 0.0001, 32),
    "mask_infill --preset paper": ([0.00002], 30, 0.00002, 32),
    "mask_editor": ([0.0005], 20, 0.000025, 16),
    "mask_editor --lora-rank 0": ([0.00005], 20, 0.0000025, 16),
}


@pytest.fixture
def parse(tiny_encoder, tmp_path):
    own = {
        "mask_infill": ["--encoder", tiny_encoder],
        "mask_editor": ["--backbone", STORED_EDITOR / "backbone", "--pairs", pairs_file(tmp_path / "p.csv")],
    }
    return lambda line, *flags: parse_training(
        PREPARED, "--arch", *line.split(), *own.get(line.split()[0], []), *flags
    )


@pytest.mark.parametrize("named", [[], NAMED], ids=["left out", "named"])
@pytest.mark.parametrize("line", DOCUMENTED)
def test_defaults_do_not_depend_on_naming_the_optimizer_and_scheduler(parse, line, named):
    args = parse(line, *named)
    assert {name: getattr(args, name) for name in SHARED} == SHARED
    assert [getattr(args, name) for name in RATES] == list(map(pytest.approx, DOCUMENTED[line]))


@pytest.mark.parametrize("named", [[], NAMED], ids=["left out", "named"])
@pytest.mark.parametrize("line", ["mask_transformer", "mask_infill", "mask_editor"])
def test_the_users_flags_win(parse, line, named):
    args = parse(
        line, *named, *"--lr 0.5 --warmup-updates 0 --generator-lr 0.25 --adam-betas (0.1,0.2)".split()
    )
    assert (args.lr, args.warmup_updates, args.generator_lr, args.adam_betas) == ([0.5], 0, 0.25, "(0.1,0.2)")


def test_the_manual_gives_the_same_warm_up():
    manual = (ROOT / "docs" / "fairseq.md").read_text(encoding="utf-8")
    assert "| `--lr`, `--warmup-updates` | 0.256 / width, 200 | 0.0001, 0 |" in manual
    assert "| `--warmup-updates` | 30 | 30 |" in manual
