"""`train --method editor`, and the folders that it writes."""

import json
import shutil
import signal
import sys
from pathlib import Path

import pytest
import torch
from crashes import contents
from support import same_weights
from tiny_editor import PAIRS, PREPARED, STORED_EDITOR, STYLES, pairs_file

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.cli.main import main
from mask_transformer_plugin.corpus.pairs import read_pairs
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.methods.editor import method, mining
from mask_transformer_plugin.methods.editor.backbone import BACKBONE_VARIABLE
from mask_transformer_plugin.methods.exported import MODEL_FORMAT, exported_config
from mask_transformer_plugin.tasks.masked_style_transfer import MaskedStyleTransferTask
from mask_transformer_plugin.training import run as running

SMALL = "--classifier-dim 8 --classifier-epochs 1 --ranker-dim 8 --ranker-epochs 1".split()
UNMINED = [PREPARED, "--mined-pairs", 0]


def line(out, *options, length=("--updates", 3)):
    return list(map(str, ["train", *options, "--method", "editor", "--out", out, *length]))


@torch.no_grad()
def logits(folder):
    network = load_model(folder).rewriter.network
    row = torch.tensor([network.tokens.framed(network.tokens.encode("The soup was cold."))])
    return network(row, network.read(row, row * 0 + 1).states, row * 0 + 1, torch.tensor([1]))[0]


def weights(folder):
    return torch.load(folder / "generator.pt")


@pytest.fixture(scope="module", autouse=True)
def tiny_teacher(quick_runs):
    sizes = {"embed-dim": "16", "ffn-dim": "32", "encoder-layers": "1", "batch-size": "16", "lr": "0.02"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(method, "_TEACHER", method._TEACHER | sizes | {"valid-transfers": "1"})
        patch.setattr(method, "_TEACHER_UPDATES", 30)
        yield


@pytest.fixture(scope="module")
def adapter(backbone, pairs, tmp_path_factory):
    """From pairs alone, with its work folder."""
    out = tmp_path_factory.mktemp("adapter") / "model"
    assert (
        main(line(out, "--pairs", pairs, "--backbone", backbone(), "--lora-rank", 2, "--keep-work", *SMALL))
        == 0
    )
    return out


@pytest.fixture
def no_long_work(monkeypatch):
    monkeypatch.setattr(running, "run_fairseq", lambda *_: pytest.fail("training began"))


def test_pairs_alone_give_an_adapter_without_the_backbones_weights(adapter, backbone):
    config = exported_config(adapter)
    assert (config["backbone"], config["styles"], config["targets"]) == (str(backbone()), STYLES, STYLES)
    own = [name for name in weights(adapter) if name.startswith("backbone.")]
    assert own and all(".lora_" in name for name in own) and not (adapter / "backbone").exists()
    assert (
        all(each.any() for each in weights(adapter).values()) and MODEL_FORMAT.read(adapter)["updates"] == 3
    )
    assert sorted(path.name for path in adapter.parent.iterdir()) == ["model", "model.work"]


def test_the_variable_finds_a_moved_backbone_and_another_is_refused(adapter, backbone, tmp_path, monkeypatch):
    expected, other = logits(adapter), backbone("bart", 1)
    backbone().rename(tmp_path / "moved")
    try:
        with pytest.raises(InputError, match=f"does not exist.*{BACKBONE_VARIABLE}"):
            load_model(adapter)
        monkeypatch.setenv(BACKBONE_VARIABLE, str(tmp_path / "moved"))
        assert logits(adapter).equal(expected)
    finally:
        (tmp_path / "moved").rename(backbone())
    monkeypatch.setenv(BACKBONE_VARIABLE, str(other))
    with pytest.raises(InputError, match="is not the backbone that this adapter was trained on"):
        load_model(adapter)
    load_model(STORED_EDITOR)  # which has its own


def test_a_self_contained_export_computes_the_same_and_names_no_folder(adapter, backbone, tmp_path, command):
    work, sizes = adapter.with_name("model.work"), []
    for flags, tolerance in (([], 1e-4), (["--half"], 2e-2)):
        out = tmp_path / "model"
        source = [work / "prepared", work / "checkpoints" / "checkpoint_best.pt"]
        command("export", *source, "--out", out, "--self-contained", "--overwrite", *flags)
        assert torch.allclose(logits(out), logits(adapter), atol=tolerance)
        assert not any(str(backbone()).encode() in each for each in contents(out).values() if each)
        assert len({path.stat().st_mode for path in (out / "backbone").iterdir()}) == 1
        sizes.append((out / "backbone" / "model.safetensors").stat().st_size)
    assert sizes[1] < 0.6 * sizes[0]


def test_init_goes_on_from_an_adapter_and_keeps_its_targets(adapter, pairs, tmp_path, command):
    options = [*UNMINED, "--pairs", pairs, "--init", adapter, "--only-to", "positive"]
    command(*line(tmp_path / "model", *options, length=("--updates", 1)))
    old, new = weights(adapter), weights(tmp_path / "model")
    assert exported_config(tmp_path / "model") == exported_config(adapter)
    assert not same_weights(old, new) and all(new[name].allclose(old[name], atol=6e-4) for name in old)


def test_a_few_corrections_leave_a_model_its_scorers_and_its_one_target(backbone, pairs, tmp_path, command):
    first, second = tmp_path / "first", tmp_path / "second"
    options = ["--pairs", pairs, "--backbone", backbone(), "--only-to", "positive"]
    command(*line(first, *UNMINED, *options, length=("--updates", 1)))
    few = pairs_file(tmp_path / "few.csv", PAIRS[:12])
    assert "few.csv: 12 pairs" in command(*line(second, "--pairs", few, "--init", first, *SMALL)).err
    before, after = (load_model(each).rewriter.analyser.ranker for each in (first, second))
    assert torch.equal(before.counts, after.counts) and exported_config(second)["targets"] == ["positive"]


def test_init_from_a_self_contained_model_does_not_depend_on_it(pairs, tmp_path, command):
    start = shutil.copytree(STORED_EDITOR, tmp_path / "start")
    command(*line(tmp_path / "model", *UNMINED, "--pairs", pairs, "--init", start, length=("--updates", 1)))
    shutil.rmtree(start)
    (result,) = StyleTransfer.load(tmp_path / "model").transfer(["The soup was cold."], "positive")
    assert result.text == "The soup was warm."


@pytest.mark.parametrize("flag", [[], ["--pairs"]])
def test_the_reading_options_reach_the_pairs(flag, backbone, tmp_path, monkeypatch):
    rows = [{style: f"Café: {text}" for style, text in pair.items()} for pair in PAIRS]
    lines = [STYLES, *([row[style] for style in STYLES] for row in rows)]
    (table := tmp_path / "a.csv").write_text("".join("~".join(each) + "\n" for each in lines), "cp1252")

    def stop(args, *_):
        assert [read_pairs(Path(name)) for name in args.pairs] == [rows]
        raise RuntimeError("training began")

    monkeypatch.setattr(running, "run_fairseq", stop)
    options = [*flag, table, "--encoding", "cp1252", "--delimiter", "~", "--backbone", backbone(), *SMALL]
    with pytest.raises(RuntimeError, match="training began"):
        main(line(tmp_path / "model", *options))


def test_full_tuning_of_t5_for_one_style_from_a_corpus_of_pairs(backbone, pairs, tmp_path, command):
    out = tmp_path / "model"
    command(
        *line(out, pairs, "--backbone", backbone("t5"), "--lora-rank", 0, "--only-to", "positive", *SMALL)
    )
    network = load_model(out).rewriter.network
    before = method.load_backbone(str(backbone("t5"))).model.state_dict()
    still = {name for name, each in network.backbone.state_dict().items() if each.equal(before[name])}
    assert still == {
        "shared.weight",
        "lm_head.weight",
        "encoder.embed_tokens.weight",
        "decoder.embed_tokens.weight",
    }
    with pytest.raises(InputError, match="learnt to write only positive, and not negative"):
        StyleTransfer.load(out).transfer(["It was good."], "negative", source_style="positive")


def test_three_styles_train_even_if_one_has_no_pair(backbone, tmp_path, command):
    rows = [*PAIRS, *({"plain": f"The bill came to {at} dollars."} for at in range(9))]
    table = pairs_file(tmp_path / "pairs.csv", [rows[0] | {"plain": ""}, *rows[1:]])
    command(*line(tmp_path / "model", "--pairs", table, "--backbone", backbone("mbart"), *SMALL))
    config = exported_config(tmp_path / "model")
    assert (config["styles"], config["targets"]) == (["negative", "plain", "positive"], STYLES)


def test_a_table_of_pairs_is_a_corpus_for_the_default_method(pairs, tmp_path, command):
    command("train", pairs, "--out", tmp_path / "model", "--updates", 1, *SMALL)
    assert StyleTransfer.load(tmp_path / "model").styles == STYLES


def test_mining_resumes_in_every_stage_and_its_table_can_be_passed_back(
    backbone, tmp_path, command, monkeypatch
):
    options = [PREPARED, "--backbone", backbone(), "--mined-pairs", 2]
    whole, out, table = tmp_path / "whole", tmp_path / "model", tmp_path / "model.mined-pairs.csv"
    assert "--mined-pairs 0" in command(*line(out, *options)).err
    out.rename(whole)
    table.rename(tmp_path / "whole.mined-pairs.csv")
    calls = {"optimizer_step": 0, "_best_rewrites": 0}

    def interrupt(owner, name, *numbers):
        act = getattr(owner, name)

        def counted(*arguments, **keywords):
            calls[name] += 1
            if calls[name] in numbers:
                signal.raise_signal(signal.SIGINT)
            return act(*arguments, **keywords)

        monkeypatch.setattr(owner, name, counted)

    interrupt(MaskedStyleTransferTask, "optimizer_step", 10, 31)
    interrupt(mining, "_best_rewrites", 2)
    assert "while training the teacher" in command(*line(out, *options), status=130).err
    command(*line(out, *options), status=130)
    assert not out.exists() and not table.exists()
    assert "holds a usable model" in command(*line(out, *options), status=130).err
    mined = table.read_bytes()
    assert mined == (tmp_path / "whole.mined-pairs.csv").read_bytes()
    corrected = pairs_file(table, [*read_pairs(table), PAIRS[0]]).read_bytes()
    command(*line(out, *options))
    assert calls == {"optimizer_step": 33, "_best_rewrites": 3} and same_weights(weights(out), weights(whole))
    assert (table.read_bytes(), (tmp_path / "model.mined-pairs-2.csv").read_bytes()) == (corrected, mined)

    again = command(*line(out, *UNMINED, "--backbone", backbone(), "--pairs", table, "--overwrite"))
    assert f"{table}: 3 pairs" in again.err and calls == {"optimizer_step": 36, "_best_rewrites": 3}


def test_minutes_are_shared_among_the_stages_and_given_pairs_join_the_mined(
    backbone, pairs, tmp_path, command, monkeypatch, clock
):
    def slowly(teacher, prepared, texts, *styles, rewrite=mining._best_rewrites):
        clock.now += 10 * len(texts)
        return rewrite(teacher, prepared, texts, *styles)

    monkeypatch.setattr(mining, "_best_rewrites", slowly)
    monkeypatch.setattr(mining, "_TIMED_BATCH", 2)
    clock.seconds_for = lambda task, update: 50 if task.method.description.name == "editor" else 6
    options = [PREPARED, "--backbone", backbone(), "--mined-pairs", 8, "--pairs", pairs, "--keep-work"]
    monkeypatch.setattr(method, "_FEWEST_TO_MINE", 1)
    printed = command(*line(tmp_path / "model", *options, length=("--minutes", 10))).err
    stages = json.loads((tmp_path / "model.work" / "run.json").read_text())["stages"]
    teacher, editor = (
        MODEL_FORMAT.read(tmp_path / each)["updates"] for each in ("model.work/teacher", "model")
    )
    assert stages["teacher"] == 180 and 170 < 6 * teacher <= 180
    assert stages["mining"] == pytest.approx(0.2 * (600 - 6 * teacher))
    assert stages["mining"] <= clock.now - 6 * teacher - 50 * editor < stages["mining"] + 20
    assert 500 < clock.now <= 600
    assert f"{pairs}: 48 pairs" in printed and "mined-pairs.csv: " in printed


def test_any_legal_path_serves_for_the_model_and_the_pairs(backbone, tmp_path, command):
    folder = tmp_path / "run-10:30 ${x}"
    folder.mkdir()
    options = [PREPARED, "--backbone", shutil.copytree(backbone(), folder / "backbone"), "--mined-pairs", 2]
    command(*line(folder / "model", *options, "--pairs", pairs_file(folder / "pairs.csv")))
    assert StyleTransfer.load(folder / "model").styles == list(STYLES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give a CORPUS, or --pairs"),
        (UNMINED, "leaves nothing to learn from"),
        ([PREPARED, "--lora-rank", -1], "--lora-rank must be at least 0"),
        ([PREPARED, "--preset", "paper"], "no --preset paper"),
        ([PREPARED, "--only-to", "happy"], "unknown style 'happy'"),
        ([PREPARED, "--pairs", "missing.csv"], "cannot read missing.csv"),
        ([PREPARED, "--pairs", "other.csv"], "has a column 'glad'"),
        ([*UNMINED, "--pairs", "other.csv"], "has a column 'glad'"),
        (["--pairs", "other.csv", "--text-column", "sad"], "--text-column does not apply to pairs"),
        ([PREPARED, "--backbone", "./missing"], "does not exist. Name a folder"),
        ([PREPARED, "--init", PREPARED], "not the model folder of an editor"),
        ([PREPARED, "--init", STORED_EDITOR, "--backbone", "."], "has --backbone"),
        (["other.csv", "--init", STORED_EDITOR, *SMALL], "has the styles negative, positive, not glad, sad"),
    ],
)
def test_bad_options_are_refused_early_and_leave_nothing(
    options, message, backbone, tmp_path, command, monkeypatch, no_long_work
):
    monkeypatch.chdir(tmp_path)
    pairs_file(
        tmp_path / "other.csv", [{"sad": each["negative"], "glad": each["positive"]} for each in PAIRS]
    )
    first = [] if "--init" in options else ["--backbone", backbone()]
    assert message in command(*line("model", *first, *options), status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["other.csv"]


def test_a_variable_that_would_fail_the_export_is_refused_first(
    backbone, tmp_path, command, monkeypatch, no_long_work
):
    monkeypatch.setenv(BACKBONE_VARIABLE, str(backbone("t5")))
    assert (
        BACKBONE_VARIABLE in command(*line(tmp_path / "m", PREPARED, "--backbone", backbone()), status=2).err
    )


@pytest.mark.parametrize("missing", [["peft"], ["peft", "transformers"]])
def test_without_the_libraries_one_line_says_what_to_install(missing, tmp_path, command, monkeypatch):
    for name in missing:
        monkeypatch.setitem(sys.modules, name, None)
    (message,) = command(*line(tmp_path / "model", PREPARED), status=2).err.splitlines()
    assert "pip install transformers peft" in message


def test_without_a_network_one_line_says_to_pass_a_folder(tmp_path, command, monkeypatch):
    def unreachable(url):
        raise OSError("Network is unreachable")

    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", unreachable)
    (message,) = command(
        *line(tmp_path / "model", PREPARED, "--backbone", "not/cached"), status=2
    ).err.splitlines()
    assert "Network is unreachable. Name a folder that holds a copy of it with --backbone" in message
