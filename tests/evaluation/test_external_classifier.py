import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.evaluation.pretrained_classifier import PretrainedClassifier, match_labels


def test_labels_are_matched_by_name_or_as_given():
    matched = match_labels(["NEGATIVE", "neutral", "POSITIVE"], ["neg", "pos"], {})
    assert matched == {"NEGATIVE": "neg", "POSITIVE": "pos"}
    assert match_labels(["non-toxic", "toxic"], ["kind", "toxic"], {"non-toxic": "kind"})["toxic"] == "toxic"


@pytest.mark.parametrize(
    ("given", "message"),
    [({}, "pass --label LABEL=neg"), ({"C": "neg"}, "no label 'C'"), ({"A": "bad"}, "unknown style 'bad'")],
)
def test_labels_are_never_guessed(given, message):
    with pytest.raises(InputError, match=message):
        match_labels(["A", "B"], ["neg", "pos"], given)


@pytest.fixture
def always_second(tmp_path):
    """A tiny classifier that always answers LABEL_1, and its folder."""
    import transformers

    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nword\n")
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = transformers.BertForSequenceClassification(transformers.BertConfig(vocab_size=6, **sizes))
    model.classifier.bias.data[1] = 100
    model.save_pretrained(folder)
    return model, folder


def test_the_second_accuracy_follows_the_named_model(
    command, toy_corpus, flipped, write_files, always_second
):
    write_files("flipped", {"test.neg.txt": ["word " * 600, "a", "b", ""]})
    options = ["--classifier", always_second[1], "--label", "LABEL_0=neg", "--label", "LABEL_1=pos"]
    (record,) = command("evaluate", "--data", toy_corpus, "--json", *options, flipped).records
    assert [scores["outside_acc"] for scores in record["directions"].values()] == [75, 0]
    assert record["judges"]["outside_acc"]["trusted"] is False
    assert record["signature"].endswith("(LABEL_0=neg,LABEL_1=pos)")


def test_a_model_without_a_trained_head_is_refused(always_second):
    model, folder = always_second
    model.bert.save_pretrained(folder)
    with pytest.raises(InputError, match="not a trained classifier: it lacks classifier.bias"):
        PretrainedClassifier(str(folder), ["neg", "pos"], {})
