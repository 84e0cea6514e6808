"""The recipes in scripts/, on a tiny model."""

import json
import subprocess

import pytest
from support import BIN, ENVIRONMENT, ROOT, TINY_RUN

from mask_transformer_plugin.text.lines import read_lines

RECIPE = f"""
prepare=(--classifier-dim 8 --classifier-epochs 1 --ranker-dim 8 --ranker-epochs 1)
model=({" ".join(TINY_RUN)})
warmup=(--max-update 2)
rounds=(--discriminator-warmup-updates 1 --rounds 1)
decode=(--beam 1 --max-len-b 12)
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
    assert len(read_lines(out / "outputs" / "test.neutral.to-positive.txt")) == 20

    (out / "test.done").unlink()  # as if killed while decoding
    again = script("reproduce.sh", "tiny.sh", corpus, "out", cwd=tmp_path)
    assert again.stdout == first.stdout and "training from" not in again.stderr

    scored = script("evaluate.sh", "--data", corpus, "--json", "tiny=out/outputs", cwd=tmp_path)
    assert json.loads(scored.stdout) == json.loads((out / "scores-test.json").read_text())

    refused = script("reproduce.sh", "yelp-multiclass", corpus, "out", cwd=tmp_path, status=2)
    assert "other settings" in refused.stderr


def test_reproduce_names_a_bad_recipe_or_folder(corpus, tmp_path):
    assert "yelp-multiclass" in script("reproduce.sh", "yelp", corpus, "out", cwd=tmp_path, status=2).stderr
    refused = script("reproduce.sh", "yelp-multiclass", corpus, corpus, cwd=tmp_path, status=2)
    assert "holds something else" in refused.stderr
