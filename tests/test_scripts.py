"""The scripts: the recipes on a tiny model, and how set-up chooses a Python."""

import json
import shutil
import subprocess
import sys

import pytest
from support import BIN, ENVIRONMENT, ROOT, TINY_RUN
from tiny_editor import tiny_backbone

from mask_transformer_plugin.files.input_file import read_lines

RECIPE = f"""
prepare=(--classifier-dim 8 --classifier-epochs 1 --ranker-dim 8 --ranker-epochs 1)
model=({" ".join(TINY_RUN)})
warmup=(--max-update 2)
rounds=(--discriminator-warmup-updates 1 --rounds 1)
decode=(--beam 1 --max-len-b 12)
valid_accuracy=0 mask_shares=(0.2 0.3)
"""

pytestmark = pytest.mark.skipif(
    BIN.resolve() != ROOT.resolve() / ".venv" / "bin", reason="the scripts would install a .venv of their own"
)


def script(name, *arguments, cwd, status=0):
    environment = {**ENVIRONMENT, "MASK_TRANSFORMER_CACHE": str(cwd / "cache")}
    line = [ROOT / "scripts" / name, *map(str, arguments)]
    done = subprocess.run(line, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stderr[-4000:]
    return done


def test_reproduce_goes_from_a_corpus_to_scores_and_resumes(prepared_three, tmp_path):
    corpus, out = prepared_three.with_name("corpus"), tmp_path / "out"
    (tmp_path / "tiny.sh").write_text(RECIPE)
    first = script("reproduce.sh", "tiny.sh", corpus, "out", cwd=tmp_path)
    assert "self-BLEU" in first.stdout and "discriminator warm-up" in first.stderr
    assert "decoding with --mask-share 0.2" in first.stderr and not (out / "scores-valid-0.3.json").exists()
    assert len(read_lines(out / "outputs" / "test.neutral.to-positive.txt")) == 20

    (out / "test.done").unlink()  # as if killed while decoding
    again = script("reproduce.sh", "tiny.sh", corpus, "out", cwd=tmp_path)
    assert again.stdout == first.stdout and "training from" not in again.stderr

    scored = script("evaluate.sh", "--data", corpus, "--json", "--no-joint", "tiny=out/outputs", cwd=tmp_path)
    assert json.loads(scored.stdout) == json.loads((out / "scores-test.json").read_text())

    refused = script("reproduce.sh", "yelp-multiclass", corpus, "out", cwd=tmp_path, status=2)
    assert "other settings" in refused.stderr


def test_reproduce_runs_a_recipe_that_makes_its_own_model(prepared_three, tmp_path):
    corpus, out = prepared_three.with_name("corpus"), tmp_path / "out"
    tiny_backbone(tmp_path / "backbone")
    (tmp_path / "own.sh").write_text(
        """
prepare=(--classifier-dim 8 --classifier-epochs 1 --ranker-dim 8 --ranker-epochs 1)
evaluation=(--from negative --to positive --no-joint)
make_model() {
  python "$root/preprocess/join_pairs.py" "$corpus" "$out/pairs.csv"
  mask-transformer train "$shared/prepared" --method editor --pairs "$out/pairs.csv" --mined-pairs 0 \\
    --backbone backbone --updates 1 --out "$out/model"
}
"""
    )
    assert "self-BLEU" in script("reproduce.sh", "own.sh", corpus, "out", cwd=tmp_path).stdout
    assert json.loads((out / "model" / "model.json").read_text())["method"] == "editor"
    assert json.loads((out / "scores-test.json").read_text())["sentences"] == 20
    assert len(read_lines(out / "outputs" / "test.negative.to-positive.txt")) == 20


def test_reproduce_names_a_bad_recipe_or_folder(corpus, tmp_path):
    assert "yelp-multiclass" in script("reproduce.sh", "yelp", corpus, "out", cwd=tmp_path, status=2).stderr
    refused = script("reproduce.sh", "yelp-multiclass", corpus, corpus, cwd=tmp_path, status=2)
    assert "holds something else" in refused.stderr


def set_up_with(tmp_path, **versions):
    """Run a copy of setup.sh where the only Pythons are these, which stop when asked for an environment."""
    checkout, programs = tmp_path / "checkout", tmp_path / "bin"
    needed = "setup.py pyproject.toml scripts/setup.sh scripts/constraints.txt".split()
    for name in [*needed, "mask_transformer_plugin/_startup_hook.py"]:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, checkout / name)
    programs.mkdir()
    for name in ("bash", "cat", "cksum", "dirname"):
        (programs / name).symlink_to(shutil.which(name))
    for name, version in versions.items():
        (programs / name).write_text(
            f"""#!/bin/sh
            [ "$1" = -c ] || {{ echo "chose {name}"; exit 9; }}
            exec "{sys.executable}" -c "import ensurepip, sys; sys.version_info = {version}; $2"
            """
        )
        (programs / name).chmod(0o755)
    environment = {"PATH": str(programs), "CXX": "cat"}
    return subprocess.run([checkout / "scripts/setup.sh"], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("version", [(3, 10), (3, 13)])
def test_setup_passes_over_an_unsupported_python(tmp_path, version):
    assert set_up_with(tmp_path, python3=(3, 14), python=version).stderr == "chose python\n"


def test_setup_asks_for_a_supported_python_in_one_message(tmp_path):
    done = set_up_with(tmp_path, python3=(3, 14), python=(3, 9))
    (message,) = done.stderr.splitlines()
    assert done.returncode == 2 and "Python 3.10 to 3.13" in message and "name it in PYTHON" in message
