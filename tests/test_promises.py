"""What users may rely on: the public interface, files of earlier releases, and that loading runs no code."""

import json
import pickle
import shutil
import socket
from pathlib import Path

import interface
import pytest
import torch
from fairseq.checkpoint_utils import load_model_ensemble_and_task
from support import build_trainer, parse_training

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.files.storage import file_digest, json_digest
from mask_transformer_plugin.methods.infill.encoder import load_encoder

STORED = Path(__file__).with_name("stored")
V1 = STORED / "v1"
RECORDED = json.loads((V1 / "outputs.json").read_text())


@pytest.fixture
def v1(tmp_path):
    return shutil.copytree(V1, tmp_path / "v1")


def reseal(manifest_path, **changes):
    """Make a changed folder look whole."""
    manifest = json.loads(manifest_path.read_text()) | changes
    del manifest["checksum"]
    for name, digest in manifest["files"].items():
        manifest["files"][name] = digest and file_digest(manifest_path.with_name(name))
    manifest_path.write_text(json.dumps(manifest | {"checksum": json_digest(manifest)}))


def transferred(folder):
    model = StyleTransfer.load(folder, device="cpu")
    results = model.transfer(RECORDED["sources"], "positive", source_style="negative", decoding="plain")
    return [result.text for result in results]


def test_nothing_promised_is_removed_or_changed():
    assert interface.broken((STORED / "interface.txt").read_text().splitlines(), interface.facts()) == []


def test_an_optional_addition_keeps_a_promise_and_any_other_change_breaks_it():
    def keeps(function):
        promised = interface.signature_facts("f", lambda a, b=1, *, c=2: None)
        return not interface.broken(promised, list(interface.signature_facts("f", function)))

    assert keeps(lambda a, b=1, d=3, *, e=4, c=2: None)
    assert not keeps(lambda a, b=1: None)
    assert not keeps(lambda a, b=5, *, c=2: None)
    assert not keeps(lambda a, d=3, b=1, *, c=2: None)
    assert not keeps(lambda a, b=1, *, c=2, e: None)
    promised = ["train requires: --out argument 1"]
    assert not interface.broken(promised, ["train requires: --out"])
    assert (
        interface.broken(promised, ["train requires: --out argument 2"])
        == interface.broken(promised, [])
        == promised
    )


@pytest.mark.parametrize("name", ["model", "infill-model"])
@pytest.mark.usefixtures("unprotected_names")
def test_a_model_of_version_1_gives_its_recorded_outputs(name):
    assert transferred(V1 / name) == RECORDED[name]
    masked = StyleTransfer.load(V1 / name, device="cpu").mask(RECORDED["sources"], source_style="negative")
    assert [each.text for each in masked] == RECORDED["masked"]
    assert [each.confidence for each in masked] == pytest.approx(RECORDED["confidences"], abs=1e-3)


def test_a_prepared_folder_of_version_1_holds_its_recorded_sentences():
    prepared = PreparedFolder(V1 / "prepared")
    split, decode = prepared.split("test"), prepared.preprocessor.subwords.decode
    read = []
    for sentence in (split[index] for index in range(len(split))):
        words = zip((decode(word).strip() for word in sentence.words), sentence.flags, strict=True)
        shown = " ".join(f"[{word}]" if masked else word for word, masked in words)
        read.append(f"{prepared.styles[sentence.style]}: {shown}")
    assert read == RECORDED["prepared"]


@pytest.mark.usefixtures("unprotected_names")
def test_a_checkpoint_of_version_1_exports_and_resumes(v1, command):
    command("export", v1 / "prepared", v1 / "checkpoint.pt", "--out", v1 / "again", "--half")
    assert transferred(v1 / "again") == RECORDED["model"]

    trainer, batches = build_trainer(v1 / "prepared", "--max-update", 701, model=RECORDED["sizes"].split())
    trainer.load_checkpoint(str(v1 / "checkpoint.pt"))
    trainer.train_step([next(batches)])
    assert trainer.get_num_updates() == 701


def test_each_newer_format_is_refused(v1, command):
    def refusal(*line):
        return command(*line, status=2).err

    def advice(newest):
        upgrade = "upgrade mask-transformer"
        return f"has format version {newest + 1}, and this release reads up to {newest}; {upgrade}"

    export = ["export", v1 / "prepared", v1 / "checkpoint.pt", "--out", v1 / "out"]
    state = torch.load(v1 / "checkpoint.pt")
    state["task_state"]["format_version"] = 3
    torch.save(state, v1 / "checkpoint.pt")
    assert f"checkpoint.pt {advice(2)}" in refusal(*export)
    reseal(v1 / "prepared" / "prepared.json", format_version=2)
    assert f"prepared {advice(1)}" in refusal(*export)
    reseal(v1 / "model" / "model.json", format_version=3)
    assert f"model {advice(2)}" in refusal("mask", "--model", v1 / "model")


class Touch:
    """Unpickling this makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.fixture
def ran(tmp_path):
    """The file that the planted code makes."""
    return tmp_path / "ran"


def test_the_planted_pickle_does_run_without_protection(ran, tmp_path):
    torch.save(Touch(ran), tmp_path / "planted.pt")
    torch.load(tmp_path / "planted.pt", weights_only=False).close()
    assert ran.exists()


@pytest.mark.parametrize("is_archive", [True, False])
@pytest.mark.parametrize("name", sorted(path.name for path in (V1 / "model").glob("*.pt")))
def test_a_model_folder_with_code_in_a_pickle_is_refused(v1, ran, name, is_archive, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # users of fairseq often have it set
    torch.save(Touch(ran), v1 / "model" / name, _use_new_zipfile_serialization=is_archive)
    reseal(v1 / "model" / "model.json")
    with pytest.raises(InputError, match=f"{name} is damaged or holds more than weights"):
        StyleTransfer.load(v1 / "model")
    assert not ran.exists()


def test_a_prepared_folder_with_code_in_a_pickle_is_refused(v1, ran, command):
    torch.save(Touch(ran), v1 / "prepared" / "ranker.pt")
    reseal(v1 / "prepared" / "prepared.json")
    refused = command("export", v1 / "prepared", v1 / "checkpoint.pt", "--out", v1 / "out", status=2)
    assert "ranker.pt is damaged or holds more than weights" in refused.err and not ran.exists()


def test_a_checkpoint_with_code_in_its_pickle_is_refused(v1, ran, command):
    planted = v1 / "checkpoint_last.pt"
    torch.save(torch.load(v1 / "checkpoint.pt") | {"extra_state": Touch(ran)}, planted)
    refused = command("export", v1 / "prepared", planted, "--out", v1 / "out", status=2)
    assert f"{planted} is cut off, damaged or not a checkpoint" in refused.err
    with pytest.raises(InputError, match="not a checkpoint"):  # as fairseq-train resumes
        parse_training(v1 / "prepared", *RECORDED["sizes"].split(), "--save-dir", v1)
    with pytest.raises(pickle.UnpicklingError):  # as fairseq-generate reads --path, without the plugin
        load_model_ensemble_and_task([str(planted)])
    assert not ran.exists()


@pytest.fixture
def fetched(monkeypatch):
    """What transformers tried to fetch. Nothing leaves this process."""
    attempts = []

    def refuse(*what, **how):
        attempts.append(what)
        raise OSError("this test has no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr("transformers.modeling_utils.lazy_import_flash_attention", refuse)
    monkeypatch.setattr("builtins.input", lambda prompt: "y")  # to its question whether to trust the code
    return attempts


def code_in(repository):
    return dict.fromkeys(("AutoConfig", "AutoModelForMaskedLM"), f"{repository}planted.Planted")


def plant(folder, ran):
    (folder / "planted.py").write_text(f"open({str(ran)!r}, 'w')\n")


def with_encoder_settings(folder, ran, settings):
    plant(folder, ran)
    config = json.loads((folder / "generator.json").read_text())
    description = json.loads(config["description"]) | {"_name_or_path": str(folder)} | settings
    (folder / "generator.json").write_text(json.dumps(config | {"description": json.dumps(description)}))
    reseal(folder / "model.json")
    return folder


IGNORED_SETTINGS = [
    {"auto_map": code_in(""), "trust_remote_code": True},
    {"auto_map": code_in("nobody/nothing--")},
    {"attn_implementation": "nobody/nothing"},
    {"_attn_implementation_internal": "nobody/nothing"},
]


@pytest.mark.parametrize("settings", IGNORED_SETTINGS)
def test_code_that_an_infill_model_names_is_ignored(v1, ran, fetched, settings):
    assert transferred(with_encoder_settings(v1 / "infill-model", ran, settings)) == RECORDED["infill-model"]
    assert not ran.exists() and not fetched


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model_type": "planted", "auto_map": code_in("")}, "planted"),
        ({"model_type": "yoso"}, "runs code from the hub"),
        ({"text_config": {"model_type": "mra"}}, "runs code from the hub"),
    ],
)
def test_an_infill_model_that_needs_other_code_is_refused(v1, ran, fetched, settings, cause):
    with pytest.raises(InputError, match=cause):
        StyleTransfer.load(with_encoder_settings(v1 / "infill-model", ran, settings))
    assert not ran.exists() and not fetched


@pytest.mark.parametrize("settings", IGNORED_SETTINGS)
def test_code_that_an_encoder_names_is_ignored(tiny_encoder, tmp_path, ran, fetched, settings):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    plant(folder, ran)
    (folder / "config.json").write_text(
        json.dumps(json.loads((folder / "config.json").read_text()) | settings)
    )
    assert type(load_encoder(str(folder))[0]).__name__ == "BertForMaskedLM"
    assert not ran.exists() and not fetched
