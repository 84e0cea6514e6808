import json
import shutil

import pytest
import torch
import transformers
from huggingface_hub.utils import are_progress_bars_disabled

from mask_transformer_plugin import InputError
from mask_transformer_plugin.evaluation.pretrained_classifier import PretrainedClassifier
from mask_transformer_plugin.methods.infill import encoder as infill
from mask_transformer_plugin.nn.batching import padded_batches
from mask_transformer_plugin.nn.pretrained import load_pretrained

SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


def load(name):
    return load_pretrained(str(name), "AutoModelForMaskedLM", kind="an encoder", needed_by="this test")


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "model")


@pytest.fixture
def with_tokenizer(tiny_encoder, tmp_path):
    """Save a model beside the tiny encoder's tokenizer."""

    def save(model):
        model.save_pretrained(tmp_path)
        transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
        return str(tmp_path)

    return save


def test_batches_group_rows_by_length_and_mark_padding():
    rows = [[1, 2, 3, 4], [5], [6, 7]]
    batches = padded_batches(rows, max_tokens=4, padding=9, device=torch.device("cpu"))
    assert [(b.indices, b.tokens.tolist(), b.present.tolist()) for b in batches] == [
        ([1, 2], [[5, 9], [6, 7]], [[1, 0], [1, 1]]),
        ([0], [[1, 2, 3, 4]], [[1, 1, 1, 1]]),
    ]


def test_loading_is_silent_asks_for_no_kernels_and_keeps_the_download_bar(tiny_encoder, monkeypatch, capfd):
    asked = []
    monkeypatch.setattr(
        transformers.PreTrainedModel, "set_use_kernels", lambda _, use, *rest: asked.append(use)
    )
    capfd.readouterr()
    assert load(tiny_encoder).longest == 62
    assert asked == [False] and capfd.readouterr().err == "" and not are_progress_bars_disabled()


def test_a_mistyped_folder_is_said_not_to_exist(folder):
    with pytest.raises(InputError, match="modle as an encoder: the folder does not exist$"):
        load(folder.with_name("modle"))
    with pytest.raises(InputError, match="it is a file, not a folder$"):
        load(folder / "config.json")


def test_a_folder_without_a_tokenizer_is_refused(folder):
    (folder / "vocab.txt").unlink()
    with pytest.raises(InputError, match="has no tokenizer"):
        load(folder)


def test_damaged_weights_give_one_line(folder):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:100])
    with pytest.raises(InputError, match=r"\Acannot load .* as an encoder: .+\Z"):
        load(folder)


def test_an_encoder_that_cannot_run_without_its_head_is_refused_on_loading(with_tokenizer):
    sizes = {"embedding_size": 4, "intra_bottleneck_size": 4, **SIZES}
    model = transformers.MobileBertForMaskedLM(transformers.MobileBertConfig(vocab_size=64, **sizes))
    with pytest.raises(InputError, match="a mobilebert model does not run without its vocabulary head"):
        infill.load_encoder(with_tokenizer(model))


def bert_classifier(*labels):
    config = transformers.BertConfig(vocab_size=64, id2label=dict(enumerate(labels)), **SIZES)
    return transformers.BertForSequenceClassification(config)


def test_a_kernel_that_a_classifier_names_is_not_fetched(with_tokenizer, tmp_path, monkeypatch):
    name = with_tokenizer(bert_classifier("neg", "pos"))
    settings = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(settings | {"attn_implementation": "nobody/nothing"}))
    fetched = []
    monkeypatch.setattr(
        "transformers.modeling_utils.lazy_import_flash_attention", lambda *what, **_: fetched.append(what)
    )
    assert PretrainedClassifier(name, ["neg", "pos"], {}).labels == {"neg": "neg", "pos": "pos"}
    assert not fetched


def test_labels_without_a_style_are_warned_of(with_tokenizer, caplog):
    name = with_tokenizer(bert_classifier("Negative", "Positive", "Very Positive"))
    PretrainedClassifier(name, ["neg", "pos"], {})
    assert "labels 'Very Positive' stand for no style" in caplog.text


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("gpt2", {"n_embd": 8, "n_layer": 1, "n_head": 1}),
        ("xlnet", {"d_model": 8, "d_inner": 8, "n_layer": 1, "n_head": 1}),
    ],
)
def test_classifiers_without_a_padding_id_or_a_length_limit_run(with_tokenizer, kind, sizes):
    config = transformers.AutoConfig.for_model(kind, vocab_size=64, id2label={0: "neg", 1: "pos"}, **sizes)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    list(model.modules())[-1].weight.data.zero_()  # a tie goes to the first label
    classifier = PretrainedClassifier(with_tokenizer(model), ["neg", "pos"], {})
    assert classifier.predict(["the soup", "the soup was cold"]) == ["neg", "neg"]
