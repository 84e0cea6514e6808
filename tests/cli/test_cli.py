import json
import shutil

import pytest
from support import kill_once_there_is, run

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.methods.exported import MODEL_FORMAT


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_transfer_writes_one_line_for_each_line_and_nothing_else(model_folder, corpus, tmp_path):
    lines = [*read_lines(corpus / "test.negative.txt")[:2], "", "  "]
    options = ["--model", model_folder, "--to", "positive"]
    done = run("mask-transformer", "transfer", *options, cwd=tmp_path, stdin="\n".join(lines))
    expected = [result.text for result in StyleTransfer.load(model_folder).transfer(lines, "positive")]
    assert done.stdout == "".join(f"{line}\n" for line in expected) and expected[2:] == ["", "  "]
    assert expected[:2] != lines[:2] and done.stderr == "2 rewritten\n"


@pytest.mark.parametrize("arguments", [["mask"], ["transfer", "--to", "positive"]])
def test_json_has_the_documented_fields(model_folder, corpus, command, arguments):
    path = corpus / "test.negative.txt"
    printed = command(*arguments, "--model", model_folder, "--from", "negative", "--json", path)
    records = list(map(json.loads, printed.out.splitlines()))
    assert [record["source"] for record in records] == read_lines(path)
    fields = "source masked text edits confidence flagged alternatives quality status source_style".split()
    assert all(list(record) == fields for record in records)
    assert all("<mask>" in record["masked"] for record in records)
    assert {tuple(edit) for record in records for edit in record["edits"]} == {("start", "end", "old", "new")}


def test_train_resumes_after_a_kill_and_cleans_up(prepared_three, tmp_path):
    pairs = [
        f"{style}={prepared_three.with_name('corpus')}/valid.{style}.txt"
        for style in ("negative", "positive")
    ]
    line = ["train", *pairs, "--out", "model", "--updates", "60", "--discriminator", "conditional"]
    last = tmp_path / "model.work/checkpoints/checkpoint_last.pt"
    kill_once_there_is(last, "mask-transformer", *line, cwd=tmp_path)
    assert not (tmp_path / "model").exists()
    assert (
        "other data or options" in run("mask-transformer", *line, "--seed", 2, cwd=tmp_path, status=2).stderr
    )
    done = run("mask-transformer", *line, cwd=tmp_path)
    assert (
        "training from update 50 of 60" in done.stderr
        and "classifier accuracy" in done.stderr
        and not done.stdout
    )
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert StyleTransfer.load(tmp_path / "model").styles == ["negative", "positive"]


def test_train_fits_a_prepared_folder_into_its_minutes(prepared_three, tmp_path, command):
    run(
        "mask-transformer",
        "train",
        prepared_three,
        "--out",
        "m",
        "--minutes",
        0.1,
        "--keep-work",
        cwd=tmp_path,
    )
    assert 0 < MODEL_FORMAT.read(tmp_path / "m")["updates"] < 200
    assert "done training" in (tmp_path / "m.work" / "train.log").read_text()
    shutil.copytree(prepared_three, tmp_path / "m.work/prepared")
    refused = command("train", tmp_path / "m.work/prepared", "--out", tmp_path / "m", "--overwrite", status=2)
    assert "which this run would clear" in refused.err


@pytest.mark.parametrize("name", ["prepare", "train"])
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "is empty: it has no train.<style>.txt"),
        ({"train.a.txt": "x\ny\n"}, "a single style (a)"),
        ({"train.a.txt": "x\ny\n", "train.b.txt": " \n"}, "train.b.txt is empty"),
        ({"train.a.txt": "x\ny\n", "train.b.txt": "x\nx\n"}, "'b' has one distinct sentence"),
        ({"train.a.txt": "x\n", "train.b.txt": "x\n", "test.c.txt": "x\n"}, "'c' has no train.c.txt"),
    ],
)
def test_a_bad_corpus_is_named_and_nothing_is_written(tmp_path, command, name, files, cause):
    (tmp_path / "corpus").mkdir()
    for file, text in files.items():
        (tmp_path / "corpus" / file).write_text(text)
    assert cause in command(name, tmp_path / "corpus", "--out", tmp_path / "out", status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_a_folder_that_holds_something_else_is_never_written(
    corpus, prepared, checkpoint, tmp_path, command, overwrite
):
    (tmp_path / "thesis.txt").write_text("years of work")
    for line in (["prepare", corpus], ["train", corpus], ["export", prepared, checkpoint]):
        assert (
            "holds something else (thesis.txt)" in command(*line, "--out", tmp_path, *overwrite, status=2).err
        )
        assert "is a file" in command(*line, "--out", tmp_path / "thesis.txt", *overwrite, status=2).err
    assert contents(tmp_path) == {tmp_path / "thesis.txt": b"years of work"}


def test_a_model_is_replaced_only_on_request(prepared, checkpoint, tmp_path, command):
    line = ["export", prepared, checkpoint, "--out", tmp_path]
    command(*line)
    (tmp_path / "dictionary.tsv").write_text("negative\tmine\t5\n")
    before = contents(tmp_path)
    assert "--overwrite" in command(*line, status=2).err
    assert contents(tmp_path) == before
    command(*line, "--overwrite")
    assert contents(tmp_path) != before


def test_a_failed_write_leaves_the_earlier_model(model_folder, tmp_path):
    model = shutil.copytree(model_folder, tmp_path / "model")
    before = contents(tmp_path)
    with pytest.raises(OSError), MODEL_FORMAT.create(model, overwrite=True) as (staging, _):
        (staging / "generator.pt").write_text("half")
        raise OSError("disk full")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("file", ["model.json", "generator.pt", "classifier.pt", "subwords.model"])
def test_a_damaged_model_is_named(model_folder, tmp_path, command, file):
    model = shutil.copytree(model_folder, tmp_path / "model")
    (model / file).write_bytes((model / file).read_bytes()[:100])
    message = command("mask", "--model", model, status=2).err
    assert "damaged" in message and file in message
    (model / file).unlink()
    assert file in command("mask", "--model", model, status=2).err


@pytest.mark.parametrize(
    ("change", "cause"), [({"format_version": 3}, "upgrade"), ({"styles": ["a"]}, "model.json was changed")]
)
def test_a_newer_or_altered_manifest_is_refused(model_folder, tmp_path, command, change, cause):
    path = shutil.copytree(model_folder, tmp_path / "model") / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert cause in command("mask", "--model", path.parent, status=2).err


def test_other_mistakes_are_named(model_folder, prepared, prepared_three, checkpoint, tmp_path, command):
    (tmp_path / "cut.pt").write_bytes(checkpoint.read_bytes()[:5000])
    out = ["--out", tmp_path / "out"]
    for line, cause in [
        (["transfer", "--model", model_folder, "--to", "glad"], "unknown style 'glad'"),
        (["mask", "--model", model_folder, "--from", "glad"], "unknown style 'glad'"),
        (["mask", "--model", tmp_path / "absent"], "does not exist"),
        (["mask", "--model", prepared], "is not a model folder"),
        (["mask", "--model", model_folder, tmp_path / "absent"], "cannot read"),
        (["export", prepared, tmp_path / "cut.pt", *out], "cut off"),
        (["export", prepared_three, checkpoint, *out], "other styles"),
        (["train", prepared, "--masker", "attention", *out], "--masker has no effect"),
        (["prepare", prepared.with_name("corpus"), "--mask-share", 15, *out], "from 0 to 1; got 15"),
    ]:
        assert cause in command(*line, status=2).err


def test_the_command_counts_the_lines_that_it_could_not_transfer(model_folder, tmp_path, command):
    (tmp_path / "in").write_text("The soup was awful.\n\nThe waiter was rude.\n")
    line = ["transfer", "--model", model_folder, "--to", "positive", "--keep", "/.*rude/", tmp_path / "in"]
    printed = command(*line)
    assert printed.out.endswith("\n\nThe waiter was rude.\n")
    assert printed.err.endswith("1 rewritten, 1 failed\n")
    records = list(map(json.loads, command(*line, "--json", "--nbest", 2).out.splitlines()))
    assert [(each["flagged"], len(each["alternatives"])) for each in records] == [
        (False, 1),
        (False, 0),
        (True, 0),
    ]
    assert "needs --json" in command(*line, "--nbest", 2, status=2).err
    (tmp_path / "in").write_text("Fine.\nIt was [[bad.\n")
    assert "line 2: a marked span is opened" in command(*line, "--marked", status=2).err
