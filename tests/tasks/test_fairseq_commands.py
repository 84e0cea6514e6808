"""The stock commands, as subprocesses."""

import socket
import subprocess
import sys
from itertools import pairwise

import pytest
import torch
from fairseq import options as fairseq_options
from fairseq_cli import generate
from support import (
    PLUGIN,
    ROOT,
    SHORT_ROUNDS,
    TASK,
    TINY_RUN,
    kill_once_there_is,
    logged,
    run,
    same_weights,
    spliced,
    tagged,
)

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.files.input_file import read_lines

JSON_LOG = ["--log-format", "json", "--log-interval", 1]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def generate_shard(arguments, rank, folder):
    """One of fairseq-generate's two shards, in this process."""
    line = [
        *arguments,
        *TASK,
        "--distributed-world-size",
        2,
        "--distributed-rank",
        rank,
        "--results-path",
        folder,
    ]
    parser = fairseq_options.get_generation_parser()
    parser.add_argument("--arch", default="wav2vec2")  # as the command does
    generate.main(fairseq_options.parse_args_and_arch(parser, list(map(str, line))))
    return (folder / "generate-test.txt").read_text(encoding="utf-8")


def phases(output):
    """One letter for each logged update, from the losses that it reports."""
    letters = {"style_loss": "g", "discriminator_accuracy": "d", "reconstruction_loss": "r"}
    records = logged(output, "train_inner")
    return "".join(next(letters[k] for k in letters if record.get(k) is not None) for record in records)


@pytest.mark.parametrize(("kind", "inside_checkout"), [("multiclass", True), ("conditional", False)])
def test_three_styles_train_and_generate(prepared_three, tmp_path, command, kind, inside_checkout):
    cwd = ROOT if inside_checkout else tmp_path
    options = [*TINY_RUN, *SHORT_ROUNDS, "--rounds", 2, "--discriminator", kind, "--save-dir", tmp_path]
    options += ["--mask-share", 0.5]
    trained = run("fairseq-train", prepared_three, *PLUGIN, *options, *JSON_LOG, cwd=cwd)
    assert phases(trained.stdout) == "rrd" + "ddg" * 2
    assert {"valid_style", "valid_content", "valid_fluency"} < logged(trained.stdout, "valid")[0].keys()
    assert "collapsed or has not learnt" in trained.stdout

    # An untrained model samples every token that it is allowed to.
    search = ["--path", tmp_path / "checkpoint_best.pt", "--max-len-b", 20, "--beam", 1, "--sampling"]
    narrowed = ["--target-style", "neutral"] if inside_checkout else []
    output = run("fairseq-generate", prepared_three, *PLUGIN, *search, *narrowed, cwd=cwd).stdout
    targets = ["neutral", "positive", "negative", "positive", "negative", "neutral"]
    wanted = [
        (i, f"<{targets[i // 20]}>") for i in range(120) if not narrowed or targets[i // 20] == "neutral"
    ]
    assert [(i, text.split()[0]) for i, text in tagged(output, "S")] == wanted
    assert len(tagged(output, "D")) == len(wanted)
    assert not any(
        mark in text for _, text in tagged(output, "H") for mark in ("<mask>", "<style", "<unk>", "<0x0")
    )
    command("export", prepared_three, tmp_path / "checkpoint_best.pt", "--out", tmp_path / "model")
    first = read_lines(prepared_three.with_name("corpus") / "test.negative.txt")[0]
    masked = StyleTransfer.load(tmp_path / "model").mask([first], source_style="negative")[0]
    assert sum(len(edit.old.split()) for edit in masked.edits) >= len(first.split()) // 2
    assert tagged(output, "S")[0][1].count("<mask>") == len(
        masked.edits
    )  # both follow the checkpoint's share
    if narrowed:
        line = [prepared_three, *search, *narrowed, "--batch-size", 8]
        shards = [tagged(generate_shard(line, rank, tmp_path), "D") for rank in range(2)]
        assert all(shards) and sorted(shards[0] + shards[1]) == tagged(output, "D")
    else:
        (tmp_path / "generated").write_text(output, encoding="utf-8")
        data = ["--data", prepared_three.with_name("corpus")]
        scored = command("evaluate", *data, "--json", "--no-joint", tmp_path / "generated")
        assert '"self_bleu"' in scored.out


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.usefixtures("unprotected_names")  # fairseq's own search protects no words
def test_generate_gives_what_the_api_gives(prepared, corpus, checkpoint, model_folder, tmp_path, beam):
    options = ["--path", checkpoint, "--beam", beam, "--target-style", "positive", "--decoding", "plain"]
    output = run("fairseq-generate", prepared, *PLUGIN, *options, cwd=tmp_path).stdout
    sources = read_lines(corpus / "test.negative.txt")
    results = StyleTransfer.load(model_folder).transfer(
        sources, "positive", source_style="negative", decoding="plain", beam=beam
    )
    assert tagged(output, "T") == list(enumerate(sources))
    assert spliced(output, sources, prepared) == [each.text for each in results]


def test_interactive_masks_raw_text_and_picks_the_other_style(
    prepared, corpus, checkpoint, model_folder, tmp_path
):
    lines = [read_lines(corpus / f"train.{style}.txt")[0] for style in ("negative", "positive")]
    options = ["--path", checkpoint, "--beam", 1, "--buffer-size", 3, "--batch-size", 3]
    output = run(
        "fairseq-interactive", prepared, *PLUGIN, *options, cwd=tmp_path, stdin="\n".join(lines) + "\n\n"
    ).stdout
    model = StyleTransfer.load(model_folder)
    for index, target in enumerate(["positive", "negative"]):
        assert tagged(output, "S")[index][1].startswith(f"<style:{1 - index}> ")
        assert "<mask>" in tagged(output, "S")[index][1]
        assert (
            tagged(output, "D")[index][1] == model.transfer([lines[index]], target, decoding="plain")[0].text
        )
    assert len(tagged(output, "D")) == 3


def test_guided_generate_follows_its_constraints_as_the_api_does(
    prepared, corpus, checkpoint, model, tmp_path
):
    sources = read_lines(corpus / "test.negative.txt")
    free = model.transfer(sources, "positive", source_style="negative", strength=0.8)
    lists = {
        "keep": [free[0].edits[0].old.strip()],
        "add": ["/^The/"],
        "ban": [free[1].edits[0].new.split()[-1]],
    }
    options = ["--path", checkpoint, "--target-style", "positive", "--decoding", "guided", "--strength", 0.8]
    for name, entries in lists.items():
        (tmp_path / name).write_bytes("\r\n".join(["", *entries, ""]).encode("utf-8-sig"))
        options += [f"--{name}-file", name]
    output = run("fairseq-generate", prepared, *PLUGIN, *options, cwd=tmp_path).stdout
    results = model.transfer(sources, "positive", source_style="negative", strength=0.8, **lists)
    assert spliced(output, sources, prepared) == [each.text for each in results]
    assert results[0].text != free[0].text and results[1].text != free[1].text


def test_interactive_follows_marked_spans_and_leaves_the_target_style_alone(
    prepared, checkpoint, model, tmp_path
):
    lines = [
        "The soup was [[bland]].",
        "The soup was [[awful]].",
        "The [[soup]] was awful.",
        "The soup was delicious.",
    ]
    options = ["--path", checkpoint, "--decoding", "guided", "--marked", "--target-style", "positive"]
    options += ["--buffer-size", 4, "--batch-size", 4]
    done = run("fairseq-interactive", prepared, *PLUGIN, *options, cwd=tmp_path, stdin="\n".join(lines))
    expected = [result.text for result in model.transfer(lines, "positive", marked=True)]
    assert [text for _, text in tagged(done.stdout, "D")] == expected and expected[3] == lines[3]
    assert "not transferred: The soup was awful." in done.stderr


def test_a_sample_does_not_depend_on_its_batch(prepared, checkpoint, tmp_path):
    options = [
        prepared,
        *PLUGIN,
        "--path",
        checkpoint,
        "--sampling",
        "--beam",
        2,
        "--nbest",
        2,
        "--max-len-b",
        30,
    ]
    first = tagged(run("fairseq-generate", *options, "--batch-size", 7, cwd=tmp_path).stdout, "D")
    second = run("fairseq-generate", *options, "--target-style", "negative", cwd=tmp_path).stdout
    assert tagged(second, "D") == first[40:]
    assert len(set(first)) > 60  # a sentence's two samples mostly differ


def test_a_checkpoint_of_another_corpus_is_refused(prepared_three, checkpoint, tmp_path):
    done = run("fairseq-generate", prepared_three, *PLUGIN, "--path", checkpoint, cwd=tmp_path, status=1)
    assert "was trained with other styles" in done.stderr


def test_a_killed_run_goes_on_in_the_right_phase_to_the_same_weights(prepared_three, tmp_path):
    line = [prepared_three, *PLUGIN, *TINY_RUN, *SHORT_ROUNDS, *JSON_LOG, "--rounds", 8, "--dropout", 0.1]
    line += ["--save-interval-updates", 7, "--keep-interval-updates", 9]
    whole = run("fairseq-train", *line, "--save-dir", "whole", cwd=tmp_path)

    last = tmp_path / "killed" / "checkpoint_last.pt"
    kill_once_there_is(last, "fairseq-train", *line, "--save-dir", "killed", cwd=tmp_path)
    last.write_bytes(last.read_bytes()[:1000])  # as if the kill had come in the middle of this copy
    resumed = run("fairseq-train", *line, "--save-dir", "killed", cwd=tmp_path)

    assert "cut off; going on from" in resumed.stdout
    assert len(phases(resumed.stdout)) in (20, 13, 6)
    assert phases(whole.stdout).endswith(phases(resumed.stdout))
    first, second = (torch.load(tmp_path / name / "checkpoint_last.pt") for name in ("whole", "killed"))
    assert same_weights(first["model"], second["model"]) and same_weights(
        first["criterion"], second["criterion"]
    )


def test_patience_stops_a_run_that_does_not_improve_but_not_before_its_rounds(prepared_three, tmp_path):
    frozen = ["--lr", 0, "--generator-lr", 0, "--patience", 2, "--save-interval-updates", 1, *JSON_LOG]
    line = [prepared_three, *PLUGIN, *TINY_RUN, *SHORT_ROUNDS, *frozen]
    output = run("fairseq-train", *line, cwd=tmp_path).stdout
    assert "early stop" in output and phases(output) == "rrd" + "ddg"


def test_two_processes_train_and_resume_with_identical_replicas(prepared_three, tmp_path):
    launch = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", free_port()]
    line = [
        *launch,
        ROOT / "tests/tasks/traced_train.py",
        prepared_three,
        *PLUGIN,
        *TINY_RUN,
        *SHORT_ROUNDS,
        *JSON_LOG,
    ]
    line += ["--cpu", "--distributed-backend", "gloo"]
    assert phases(run("torchrun", *line, "--max-update", 4, cwd=tmp_path).stdout) == "rrdd"
    assert phases(run("torchrun", *line, "--max-update", 7, cwd=tmp_path).stdout) == "dgd"
    first, second = (
        [row.split() for row in read_lines(tmp_path / f"replica-{rank}.txt")] for rank in range(2)
    )
    assert first == second
    moved = ["G" * (old[0] != new[0]) + "D" * (old[1] != new[1]) for old, new in pairwise(first)]
    assert moved == list("GDDDGD")
    history = torch.load(tmp_path / "checkpoints/checkpoint_last.pt")["task_state"]["history"]
    assert [record["updates"] for record in history] == [4, 7]


def test_the_start_up_hook_imports_nothing_and_changes_no_other_dataclass(tmp_path):
    program = """if True:
        import sys
        assert "_mask_transformer_hook" in sys.modules
        assert not {"mask_transformer_plugin", "fairseq", "hydra", "dataclasses"} & set(sys.modules)
        import dataclasses, fairseq
        @dataclasses.dataclass
        class Mine:
            value: int
        print(Mine.__hash__, fairseq.__version__)
    """
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "None 0.12.2\n", done.stderr
