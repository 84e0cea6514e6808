"""Transfer by the stored editor, and by a script in place of its search, which shows what constraints do."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from tiny_editor import STORED_EDITOR, STYLES

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.methods.editor import rewriter as rewriting
from mask_transformer_plugin.methods.editor.network import Editor, EditorConfig
from mask_transformer_plugin.search.mask_filling import Hypothesis
from mask_transformer_plugin.text.form import TextForm

YELP = TextForm(True, [".", ",", "!"], ["n't", "'s"], "_num_", [])
TWO_CLAUSES = "The soup was cold and the staff was rude."


@pytest.fixture(scope="module")
def stored():
    return load_model(STORED_EDITOR)


@pytest.fixture
def scripted(stored, backbone, monkeypatch):
    """Transfer a text as if the search found `outputs`, best first. `calls` has what it was asked."""

    def transfer(text, *outputs, form=None, kind=None, decoding="plain", **options):
        def search(network, queries, beam, copy_cost):
            transfer.calls.append((network.tokens, queries[0], beam, copy_cost))
            found = [Hypothesis(network.tokens.encode(each), -1.0 - at) for at, each in enumerate(outputs)]
            return [found] * len(queries)

        monkeypatch.setattr(rewriting, "beam_search", search)
        network, analyser = stored.rewriter.network, stored.rewriter.analyser
        if kind:
            network = Editor.from_config(EditorConfig(str(backbone(kind)), None, 0, STYLES, STYLES))
        rewriter = rewriting.EditorRewriter(network, replace(analyser, form=form or analyser.form))
        model = StyleTransfer(replace(stored, rewriter=rewriter))
        return model.transfer([text], "positive", source_style="negative", decoding=decoding, **options)[0]

    transfer.calls = []
    return transfer


def test_the_stored_editor_writes_what_it_wrote_when_it_was_stored(stored):
    for case in json.loads((STORED_EDITOR.parent / "outputs.json").read_text(encoding="utf-8")):
        (result,) = StyleTransfer(stored).transfer(
            [case["source"]], case["to"], source_style=case["from"], decoding="plain"
        )
        assert (result.text, result.confidence) == (case["text"], pytest.approx(case["confidence"], abs=1e-3))


@pytest.mark.parametrize(("least_change", "status"), [(0.0, "rewritten"), (1.1, "no_style")])
def test_the_models_own_threshold_decides_what_has_no_style(stored, monkeypatch, least_change, status):
    network = stored.rewriter.network
    monkeypatch.setattr(network, "config", replace(network.config, least_change=least_change))
    assert StyleTransfer(stored).transfer(["The soup was cold."], "positive")[0].status == status


def test_a_sentence_under_constraints_is_searched_once(scripted):
    scripted(TWO_CLAUSES, "The soup was cold and the staff was kind.", decoding="guided", keep=["cold"])
    assert [beam for _, _, beam, _ in scripted.calls] == [5]


def test_guided_decoding_rewrites_only_the_sentences_in_another_style(stored):
    (result,) = StyleTransfer(stored).transfer(["The room was great.  The soup was cold."], "positive")
    assert result.text == "The room was great.  The soup was warm." and not result.flagged
    assert result.masked == "The room was great.  The soup was <mask>."


@pytest.mark.parametrize(
    "text", ["", " \n", "😀 !!", "12.50", "x" * 5000, "é" * 99 + " \ud83d", "cold soup " * 300]
)
def test_input_without_words_or_beyond_the_backbones_length_is_returned(scripted, text):
    assert scripted(text, decoding="guided").text == text


@pytest.mark.parametrize("form", [None, YELP], ids=["prose", "tokenised corpus"])
@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("THE SOUP WAS COLD!", "The soup was warm!", "THE SOUP WAS WARM!"),
        ("the soup was cold", "The soup was warm", "the soup was warm"),
        ("i did n't like it .", "I loved it.", "i loved it ."),
        ("Luigi's $12.50 soup was cold.", "Luigi's $12.50 soup was warm.", "Luigi's $12.50 soup was warm."),
        ("We waited 45 minutes.", "We waited 5 minutes.", "We waited 45 minutes."),
        ("It gets 1 star.", "It gets 5 stars.", "It gets 5 stars."),
        ("It was a <b>bad</b> day.", "It was an excellent day.", "It was an <b>excellent</b> day."),
        ("The  soup was cold 😀.", "The soup was warm 😀.", "The  soup was warm 😀."),
        ("Give me the damn menu.", "Could I see the menu?", "Could I see the menu?"),
        ("Bad food at www.a.com today.", "Good food at www.b.com today.", "Good food at www.a.com today."),
    ],
)
def test_the_output_is_spliced_into_the_text_as_typed(scripted, form, text, output, expected):
    assert scripted(text, output, form=form).text == expected


def test_the_network_reads_prose(scripted):
    scripted("i did n't like the **soup** .", form=YELP)
    tokens, query, _, _ = scripted.calls[0]
    assert tokens.decode(query.source.tokens) == "I didn't like the soup."


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("The soup was cold 😀.", "The soup was warm.", "The soup was warm 😀."),
        ("The café was very cold.", "The was warm.", "The café was warm."),
        ("A bad café it was.", "A very good it was.", "A very good café it was."),
    ],
)
def test_what_the_tokenizer_cannot_write_survives_beside_a_change(scripted, text, output, expected):
    assert scripted(text, output, kind="t5").text == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (TWO_CLAUSES, {}, "The soup was warm and the staff was kind."),
        (TWO_CLAUSES, {"keep": ["cold"]}, "The soup was cold and the staff was kind."),
        (TWO_CLAUSES, {"keep": ["cold", "/ru.e/"]}, "The broth was cold and the staff was rude."),
        (TWO_CLAUSES, {"ban": ["was warm"]}, "The broth was hot and the staff was kind."),
        (TWO_CLAUSES, {"ban": ["kind"]}, TWO_CLAUSES),
        (TWO_CLAUSES, {"add": ["soup"]}, "The broth was hot and the staff was kind."),
        (TWO_CLAUSES, {"add": ["staff"]}, TWO_CLAUSES),
        (
            TWO_CLAUSES.replace("rude", "[[rude]]"),
            {"marked": True},
            "The soup was cold and the staff was kind.",
        ),
        (
            "The soup was cold and [[the staff was rude]].",
            {"marked": True},
            "The soup was cold and the staff was kind.",
        ),
    ],
)
def test_constraints_choose_and_trim_the_outputs(scripted, text, options, expected):
    outputs = ["The soup was warm and the staff was kind.", "The broth was hot and the staff was kind."]
    assert scripted(text, *outputs, **options).text == expected


def test_constraints_and_strength_set_the_searchs_costs(scripted):
    scripted("The soup [[was bland]].", keep=["soup"], ban=["tasty"], marked=True, strength=1)
    scripted("The soup was bland.", strength=0)
    (tokens, query, *constrained), (_, free, *plain) = scripted.calls
    costs = [query.costs.get(tokens.encode(word)[0]) for word in (" soup", " was", " bland", " tasty")]
    assert costs == [0, None, 20, math.inf] and constrained == [5, 4]
    assert not free.costs and plain == [1, 0]


def test_nbest_gives_distinct_rewrites_and_never_the_source(scripted):
    outputs = [f"The soup was {word}." for word in ("cold", "warm", "Warm", "hot", "fine")]
    result = scripted("The soup was cold.", *outputs, nbest=2)
    assert [each.text for each in (result, *result.alternatives)] == [outputs[1], outputs[3]]


def test_reranking_prefers_the_target_style_to_a_likelier_output(scripted):
    outputs = ["The soup was awful.", "The soup was warm."]
    found = [scripted("The soup was cold.", *outputs, decoding=each) for each in ("plain", "guided")]
    assert [(each.text, each.flagged) for each in found] == [(outputs[0], True), (outputs[1], False)]


def test_transfer_mask_and_report_commands(command, tmp_path):
    (tmp_path / "in.txt").write_text("The soup was awful.\n\n")
    line = [tmp_path / "in.txt", "--model", STORED_EDITOR]
    assert command("transfer", *line, "--to", "positive").out == "The soup was great.\n\n"
    assert "great" not in command("transfer", *line, "--to", "positive", "--ban", "great").out
    assert "<mask>" in command("mask", *line).out
    command("report", *line, "--to", "positive", "--out", tmp_path / "page.html")
    assert "great" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_another_engine_is_refused():
    with pytest.raises(InputError, match="does not run the editor"):
        load_model(STORED_EDITOR, engine="ctranslate2")


@pytest.mark.parametrize(
    ("options", "must_change", "beams"),
    [({}, 0.71, [1, 4]), ({}, 0.69, [4]), ({"strength": 1}, 0.9, [5]), ({"keep": ["soup"]}, 0.9, [5])],
)
def test_the_beams_of_guided_decoding(scripted, monkeypatch, options, must_change, beams):
    monkeypatch.setattr(
        rewriting.Encoded, "must_change", lambda self, style: np.linspace(0, must_change, len(self.edits))
    )
    monkeypatch.setattr(rewriting.EditorRewriter, "good_enough", 2)
    scripted("The soup was cold.", "The soup was hot.", decoding="guided", **options)
    assert [beam for _, _, beam, _ in scripted.calls] == beams
