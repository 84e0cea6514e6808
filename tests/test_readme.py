"""The examples in the README and on the Python page do what they say."""

import csv
import re
import shlex
import subprocess

import pytest
from support import BIN, ENVIRONMENT, ROOT, ready_editor

from mask_transformer_plugin.cli.main import build_parser
from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus
from mask_transformer_plugin.files.input_file import read_lines

README = (ROOT / "README.md").read_text(encoding="utf-8")
COMMANDS = [
    line.split("  #")[0].strip() for line in README.splitlines() if re.match(r"(echo .*\| )?mask-", line)
]


def test_the_examples_come_from_the_ready_models():
    rows = re.findall(r"^\| (pos|neg|polite) \| (.+?) \| (.+?) \| ([\d.]+) \|$", README, re.MULTILINE)
    others = 0
    for target, source, text, quality in rows:
        model = ready_editor("polite" if target == "polite" else "sentiment")
        (best,) = model.transfer([source], to=target, nbest=5)
        qualities = {each.text: each.quality for each in (best, *best.alternatives)}
        assert qualities[text] == pytest.approx(float(quality), abs=0.05)
        others += best.text != text
    assert len(rows) == 8 and others <= 1  # another CPU rounds differently, which can break a near tie


def test_the_pipe_prints_what_its_comment_says(tmp_path):
    ready_editor("sentiment")
    line, wanted = re.search(r"^(echo .*?) +# (.*)$", README, re.MULTILINE).groups()
    environment = {**ENVIRONMENT, "PATH": f"{BIN}:{ENVIRONMENT['PATH']}"}
    done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{wanted}\n", "1 rewritten\n")


def test_the_commands_for_a_table_of_labelled_texts_run(tmp_path, monkeypatch, command):
    write_synthetic_corpus(tmp_path / "corpus", train=60, valid=2, test=2)
    monkeypatch.chdir(tmp_path)
    for name, split in (("reviews.csv", "train"), ("new.csv", "test")):
        with open(name, "w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["review", "label"])
            for style in ("negative", "positive"):
                writer.writerows(
                    [text, style] for text in read_lines(tmp_path / f"corpus/{split}.{style}.txt")
                )
    for line in COMMANDS[1:]:
        _, name, *arguments = shlex.split(line)
        command(name, *arguments, *["--updates", 2] * (name == "train"))
    assert (
        read_lines(tmp_path / "rewritten.csv")[0]
        == "review,label,review_positive,review_positive_quality,review_positive_status"
    )
    assert (
        read_lines(tmp_path / "corpus/test.negative.txt")[0].split()[-1][:-1]
        in (tmp_path / "why.html").read_text()
    )


@pytest.mark.parametrize("page", ["README.md", "docs/rewriting.md"])
def test_the_python_example_runs(page, capsys):
    ready_editor("sentiment")
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    exec(code, {})
    assert "The soup was hot." in capsys.readouterr().out


def test_the_quickstart_trains_for_a_number_of_updates_whatever_the_machines_speed():
    (line,) = re.findall(r"(?m)^mask-transformer (train .*)", (ROOT / "scripts/quickstart.sh").read_text())
    args = build_parser().parse_args(shlex.split(line))
    assert args.minutes is None and args.updates >= 600
