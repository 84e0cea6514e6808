"""A whole method in one file. It learns a word for each style, and writes that over every masked word."""

import json
import shutil
from contextlib import ExitStack
from dataclasses import dataclass, replace
from unittest.mock import patch

import pytest
import torch
from fairseq import models
from support import STORED

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.cli.main import main
from mask_transformer_plugin.data.datasets import Noise, ReconstructionDataset
from mask_transformer_plugin.methods import run_length
from mask_transformer_plugin.methods.exported import (
    MODEL_FORMAT,
    export_network,
    exported_config,
    with_exported_weights,
)
from mask_transformer_plugin.methods.objective import Objective, StyleTransferCriterion
from mask_transformer_plugin.methods.options import fill
from mask_transformer_plugin.methods.protocol import Description, Method
from mask_transformer_plugin.methods.registry import METHODS, method_named, register_method
from mask_transformer_plugin.search.candidates import Candidate
from mask_transformer_plugin.search.mask_sets import plain_mask_set
from mask_transformer_plugin.search.rewriter import Rewriter
from mask_transformer_plugin.text.words import join_words, split_words, word_keys


@dataclass
class ToyConfig:
    words: list[str]
    num_styles: int


class ToyNetwork(models.BaseFairseqModel):
    def __init__(self, config):
        super().__init__()
        self.config = config
        self.logits = torch.nn.Parameter(torch.zeros(config.num_styles, len(config.words)))

    @classmethod
    def add_args(cls, parser):
        parser.add_argument("--toy-words")

    @classmethod
    def build_model(cls, args, task):
        return cls(ToyConfig(args.toy_words.split(","), len(task.styles)))


class ToyCriterion(StyleTransferCriterion):
    """The negative log-probability, in its sentence's style, of each of the network's words that occurs."""

    def forward(self, model, sample):
        texts = map(
            self.task.preprocessor.subwords.decode, (each.tokens() for each in sample["transfers"].sentences)
        )
        counts = torch.tensor([list(map(text.count, model.config.words)) for text in texts])
        loss = -(counts.to(model.logits) * model.logits[sample["styles"]].log_softmax(dim=1)).sum()
        log = {"loss": loss.item(), "nsentences": sample["nsentences"], "ntokens": sample["ntokens"]}
        return loss, sample["nsentences"], log


class ToyRewriter(Rewriter):
    def __init__(self, network, analyser):
        self.network, self.analyser = network, analyser

    def __call__(self, requests, options):
        return [[self._candidate(request, options)] for request in requests]

    def _candidate(self, request, options):
        masks = plain_mask_set(request, options.strength)
        new = self.network.config.words[self.network.logits[request.target].argmax()]
        text = join_words(
            word._replace(text=new) if index in masks.words else word
            for index, word in enumerate(request.words)
        )
        return Candidate(text, tuple(word_keys(split_words(text))), masks)


class ToyMethod(Method):
    @property
    def description(self):
        return TOY

    def settle_options(self, args, prepared, resumed):
        fill(
            args,
            batch_size=120,
            valid_transfers=8,
            lr=[0.1],
            generator_lr=0.1,
            discriminator_lr=0.0,
            warmup_updates=0,
        )
        per_epoch = run_length.settle_epochs(args, run_length.plain_sentences(args, prepared), resumed)
        run_length.settle_one_stage(args, updates=2 * per_epoch)
        run_length.settle_intervals(args, per_epoch)

    def dataset(self, network, prepared, options):
        return ReconstructionDataset(prepared.split(options.train_subset), Noise(), options.seed)

    def objective(self, task, network, criterion_options):
        return Objective(network, ToyCriterion(task))

    def rewriter(self, network, prepared, engine):
        return ToyRewriter(network, prepared.preprocessor)

    def export(self, checkpoint, prepared, folder, *, half):
        export_network(ToyNetwork(ToyConfig(**checkpoint.config)), checkpoint, folder / "toy", half=half)

    def load(self, folder, analyser, device, engine):
        network = ToyNetwork(ToyConfig(**exported_config(folder / "toy")))
        return ToyRewriter(with_exported_weights(network, folder / "toy", device), analyser)


TOY = Description(
    name="toy",
    summary="one word for each style",
    model="toy_network",
    architectures=("toy_tiny",),
    criterion="cross_entropy",
    load=ToyMethod,
    flags={"toy_words": {"help": "the words to choose from, between commas"}},
    fairseq_options=lambda given, preset: {"toy-words": given["toy_words"]},
)


def register_toy():
    """Leaving the returned context takes it out of our registry and fairseq's again."""
    undo = ExitStack()
    for registry in [METHODS, *(value for name, value in vars(models).items() if name.endswith("REGISTRY"))]:
        undo.enter_context(patch.dict(registry))
    register_method(TOY)
    models.register_model(TOY.model)(ToyNetwork)
    return undo


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("toy")
    prepared = shutil.copytree(STORED / "v1" / "prepared", root / "prepared")
    options = ["--method", "toy", "--toy-words", "unused,awful,loved", "--keep-work"]
    with register_toy():
        assert main(["train", str(prepared), *options, "--out", str(root / "model")]) == 0
    return root


@pytest.fixture
def toy():
    with register_toy():
        yield


@pytest.mark.parametrize("decoding", ["plain", "guided"])
@pytest.mark.parametrize(
    ("source", "target", "word"), [("negative", "positive", "loved"), ("positive", "negative", "awful")]
)
def test_it_writes_the_word_that_it_learnt_for_each_style(trained, toy, decoding, source, target, word):
    (result,) = StyleTransfer.load(trained / "model").transfer(
        ["The soup was <b>[[cold]]</b>."], target, source_style=source, marked=True, decoding=decoding
    )
    assert (result.masked, result.text) == ("The soup was <b><mask></b>.", f"The soup was <b>{word}</b>.")


def test_its_model_folder_has_its_own_subfolder_and_no_subwords(trained):
    manifest = MODEL_FORMAT.read(trained / "model")
    assert (manifest["method"], manifest["updates"]) == ("toy", 4)
    shared = {"classifier.pt", "ranker.pt", "dictionary.tsv", "history.json", "README.md"}
    assert set(manifest["files"]) == shared | {"toy/generator.json", "toy/generator.pt"}


def test_its_checkpoint_exports_and_the_command_transfers(trained, toy, tmp_path, command):
    checkpoint = trained / "model.work" / "checkpoints" / "checkpoint_last.pt"
    for _ in range(2):
        command(
            "export", trained / "prepared", checkpoint, "--out", tmp_path / "again", "--half", "--overwrite"
        )
    (tmp_path / "in").write_text("We [[hated]] it.\n")
    line = [
        "transfer",
        "--model",
        tmp_path / "again",
        "--to",
        "positive",
        "--marked",
        "--json",
        tmp_path / "in",
    ]
    assert json.loads(command(*line).out)["text"] == "We loved it."


def test_its_flag_is_refused_for_another_method_and_its_name_for_a_second_one(
    trained, toy, tmp_path, command
):
    refused = command("train", trained / "prepared", "--toy-words", "a", "--out", tmp_path / "out", status=2)
    assert "--toy-words has no effect with --method transformer" in refused.err
    with pytest.raises(ValueError, match="already a method called toy"):
        register_method(replace(TOY))


def test_once_it_is_unregistered_its_files_are_refused_by_name(trained, tmp_path, command):
    assert TOY.name not in METHODS and "toy_tiny" not in models.ARCH_MODEL_REGISTRY
    with pytest.raises(KeyError):
        method_named(TOY.name)
    with pytest.raises(InputError, match="uses the method 'toy'"):
        StyleTransfer.load(trained / "model")
    checkpoint = trained / "model.work" / "checkpoints" / "checkpoint_last.pt"
    refused = command("export", trained / "prepared", checkpoint, "--out", tmp_path / "out", status=2)
    assert "uses the method 'toy'" in refused.err
