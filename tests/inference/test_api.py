import re
import shutil
from itertools import permutations, product
from statistics import fmean

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.corpus.synthetic_grammar import DOMAINS, SPOTS
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.tasks.validation import words_kept


def grammar_styles():
    """The style of each phrase that the synthetic grammar gives to one of the two styles alone."""
    things = [thing for domain in DOMAINS for thing in domain.things]
    spots = [*SPOTS.values(), *(spot for thing in things for spot in (thing.adjectives, thing.verbs))]
    styles = {phrase: style for spot in spots for style in ("negative", "positive") for phrase in spot[style]}
    for own, other in permutations(("negative", "positive")):
        negated = product(
            ("wasn't", "weren't"), (phrase for thing in things for phrase in thing.adjectives[other])
        )
        styles |= dict.fromkeys(map(" ".join, negated), own)
    return styles


STYLE_OF = grammar_styles()
STYLED = re.compile(rf"\b(?:{'|'.join(sorted(STYLE_OF, key=len, reverse=True))})\b")


def styles_in(text):
    """A judge that shares nothing with the ranker, which the search optimises."""
    return {STYLE_OF[phrase] for phrase in STYLED.findall(text.lower())}


@pytest.mark.parametrize("style", ["negative", "positive"])
def test_the_word_lists_of_the_grammar_judge_its_own_sentences_rightly(corpus, style):
    assert [line for line in read_lines(corpus / f"valid.{style}.txt") if styles_in(line) != {style}] == []


@pytest.mark.parametrize("decoding", ["plain", "guided"])
def test_a_trained_model_changes_the_style_and_keeps_the_content(model, negative, decoding):
    results = model.transfer(negative, to="positive", source_style="negative", decoding=decoding)
    assert fmean(styles_in(result.text) == {"positive"} for result in results) >= 0.6
    assert fmean(result.confidence > 0.5 for result in results) >= 0.7
    assert fmean(words_kept(result.source.split(), result.text.split()) for result in results) >= 0.6


@pytest.mark.parametrize("decoding", ["plain", "guided"])
def test_batched_equals_single(model, negative, decoding):
    together = model.transfer(negative, to="positive", decoding=decoding)
    alone = [model.transfer([text], to="positive", decoding=decoding)[0] for text in negative]
    assert [(result.text, result.masked) for result in together] == [
        (result.text, result.masked) for result in alone
    ]


def test_a_text_already_in_the_style_is_left_alone_unless_its_style_is_given(model, corpus):
    texts = read_lines(corpus / "train.positive.txt")[:5]
    assert [(result.text, result.edits) for result in model.transfer(texts, "positive")] == [
        (t, []) for t in texts
    ]
    forced = model.transfer(texts, "positive", source_style="negative", decoding="plain")
    assert all("<mask>" in result.masked for result in forced)  # guided decoding lets the source compete


def test_a_line_goes_sentence_by_sentence(model, negative):
    sentences = negative[:3]
    *parts, whole = model.transfer([*sentences, "  ".join(sentences)], "positive", source_style="negative")
    assert whole.text == "  ".join(part.text for part in parts)


def test_a_line_without_words_is_left_alone(model):
    results = model.transfer(["---", "😡😡"], "positive", source_style="negative")
    assert [result.text for result in results] == ["---", "😡😡"]


@settings(max_examples=25)
@given(texts=st.lists(st.text(st.characters(), max_size=30), max_size=4))
def test_any_text_gets_one_result_whose_edits_give_its_text(model, texts):
    results = model.transfer(texts, to="positive", source_style="negative")
    assert [result.source for result in results] == texts
    for result in results + model.mask(texts):
        text = result.source
        for edit in reversed(result.edits):
            assert text[edit.start : edit.end] == edit.old
            text = text[: edit.start] + edit.new + text[edit.end :]
        assert text == result.text and 0 <= result.confidence <= 1


def test_a_moved_model_follows_its_edited_dictionary(model_folder, tmp_path):
    moved = shutil.copytree(model_folder, tmp_path / "moved")
    (moved / "dictionary.tsv").write_text("negative\tthe soup\t10\n")
    result = StyleTransfer.load(moved).mask(["The soup was cold."], source_style="negative")[0]
    assert result.masked == "<mask> was cold."
    assert not any(str(model_folder.parent).encode() in path.read_bytes() for path in moved.iterdir())


def test_a_model_in_16_bits_is_half_the_size_and_writes_the_same(
    prepared, checkpoint, model_folder, model, negative, tmp_path, command
):
    command("export", prepared, checkpoint, "--half", "--out", tmp_path / "half")
    half, full = (
        sum(path.stat().st_size for path in folder.glob("*.pt"))
        for folder in (tmp_path / "half", model_folder)
    )
    assert half < 0.6 * full
    pairs = zip(
        *(each.transfer(negative, "positive") for each in (StyleTransfer.load(tmp_path / "half"), model)),
        strict=True,
    )
    assert fmean(first.text == second.text for first, second in pairs) >= 0.9  # numerical ties aside


def test_bad_arguments_are_named(model, model_folder):
    with pytest.raises(InputError, match="unknown style 'glad'; the styles are negative, positive"):
        model.transfer(["Fine."], to="glad")
    with pytest.raises(TypeError, match="not one string"):
        model.transfer("Fine.", to="positive")
    with pytest.raises(InputError, match="cannot use the device 'abacus'"):
        StyleTransfer.load(model_folder, device="abacus")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_gives_the_same_outputs_as_the_cpu(model, model_folder, negative):
    on_gpu = StyleTransfer.load(model_folder, device="cuda").transfer(negative, to="positive")
    on_cpu = model.transfer(negative, to="positive")
    assert (
        fmean(a.text == b.text for a, b in zip(on_gpu, on_cpu, strict=True)) >= 0.95
    )  # numerical ties aside
