"""Guided decoding and the user's constraints, on a model that has learnt the synthetic corpus."""

import re
from collections import Counter
from dataclasses import replace
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mask_transformer_plugin import InputError
from mask_transformer_plugin.editing.edits import apply_edits, mask_edits
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.inference.pipeline import Pipeline
from mask_transformer_plugin.masking.masker import WordMasks
from mask_transformer_plugin.search.candidates import Candidate, MaskSet, Request
from mask_transformer_plugin.search.constraints import Constraints
from mask_transformer_plugin.search.guided import GuidedSearch
from mask_transformer_plugin.search.mask_sets import first_mask_sets, wider_mask_sets
from mask_transformer_plugin.search.objective import FeatureTable, SearchObjective, Weights, residual_style
from mask_transformer_plugin.search.options import SearchOptions
from mask_transformer_plugin.tasks.validation import words_kept
from mask_transformer_plugin.text.form import TextForm
from mask_transformer_plugin.text.marked_spans import take_marked_spans
from mask_transformer_plugin.text.sentences import split_sentences
from mask_transformer_plugin.text.words import split_words, word_keys

BOTH = pytest.mark.parametrize("decoding", ["plain", "guided"])
TWO_FAULTS = "The soup was awful and the waiter was rude."


@pytest.fixture
def positive(model):
    def transfer(*texts, **options):
        results = model.transfer(texts, "positive", source_style="negative", **options)
        return results if len(texts) > 1 else results[0]

    return transfer


def request_for(text):
    words = split_words(text)
    masks = WordMasks([0.0] * len(words), [False] * len(words))
    return Request(text, words, text, tuple(word_keys(words)), 0, 1, masks)


def requests_for(rewriter, texts):
    pipeline = Pipeline(rewriter, SearchOptions(), Constraints(rewriter.analyser))
    return [request for _, (request,) in pipeline.requests(texts, 0, 1, longest=None)]


@pytest.fixture(scope="module")
def rewriter(model_folder):
    return load_model(model_folder).rewriter


def share_kept(results):
    return fmean(words_kept(result.source.split(), result.text.split()) for result in results)


def test_only_words_that_clearly_favour_the_source_style_count_as_residual_style():
    assert residual_style(np.array([2.0, 0.3, -5.0, 1.0])) == 2


def test_masks_widen_only_where_the_style_has_not_changed(rewriter, negative):
    scorers, options = rewriter.analyser.scorers, SearchOptions()
    features, iterations, scored = FeatureTable(scorers.statistics, 0, 1), Counter(), {}

    class RecordingMeaning:
        def compare(self, sources, outputs):
            meanings = scorers.meaning.compare(sources, outputs)
            for source, output, scores, meaning in zip(
                sources, outputs, scorers.score(outputs), meanings, strict=True
            ):
                objective = SearchObjective(source, features, options.strength, Weights())
                scored.setdefault(source.keys, []).append(objective.score(output.keys, scores, meaning))
            return meanings

    def fill(cases):
        asked = {request.keys for request, _ in cases}
        assert not any(max(scored[keys]).has_changed for keys in asked & scored.keys())
        iterations.update(asked)
        return rewriter.fill(cases, options)

    search = GuidedSearch(fill, replace(scorers, meaning=RecordingMeaning()), options)
    (easy,), (hard,), *_ = search(requests_for(rewriter, ["The soup was awful.", TWO_FAULTS, *negative]))
    assert min(iterations.values()) == 1 < max(iterations.values())
    assert easy.text.startswith("The soup was") and easy.confidence >= 0.5
    assert not re.search("awful|rude", hard.text) and "soup" in hard.text and "waiter" in hard.text


def test_deleting_is_always_a_candidate(positive):
    best = positive("The soup was [[awful]] and fresh.", marked=True, nbest=20)
    assert "The soup was and fresh." in [each.text for each in [best, *best.alternatives]]


@pytest.mark.parametrize(("text", "masked"), [("a b.", "a b <mask>."), ("a b", "a b <mask>")])
def test_a_phrase_may_be_added_at_the_end(text, masked):
    words = split_words(text)
    masks = first_mask_sets(request_for(text), [0, 1])[-1]
    assert apply_edits(text, mask_edits(text, words, [False] * len(words), masks.gaps)) == masked


def test_a_sentence_that_passes_as_it_is_may_stay(positive):
    assert positive("The soup was delicious.").text == "The soup was delicious."


def test_a_wider_beam_tries_more(rewriter, negative):
    def fills_tried(options):
        tried = []

        def fill(cases):
            tried.extend(filled := rewriter.fill(cases, options))
            return filled

        GuidedSearch(fill, rewriter.analyser.scorers, options)(requests_for(rewriter, negative))
        return sum(map(len, tried))

    assert fills_tried(SearchOptions(beam=10)) > 2 * fills_tried(SearchOptions(beam=2)) > 0


@BOTH
def test_more_strength_changes_the_style_more_surely_and_keeps_less(positive, negative, decoding):
    weak, strong = (positive(*negative, decoding=decoding, strength=strength) for strength in (0, 1))
    assert fmean(each.confidence for each in weak) < fmean(each.confidence for each in strong)
    assert share_kept(weak) > share_kept(strong)


@BOTH
def test_the_n_best_are_distinct_and_have_their_own_edits(positive, decoding):
    best = positive(TWO_FAULTS, nbest=4, decoding=decoding)
    assert len({each.text for each in [best, *best.alternatives]}) == 4
    assert all(apply_edits(TWO_FAULTS, each.edits) == each.text for each in best.alternatives)


def test_asking_for_alternatives_does_not_change_the_best(positive):
    assert positive(TWO_FAULTS, nbest=5).text == positive(TWO_FAULTS).text


@BOTH
@pytest.mark.parametrize("entry", ["AWFUL", "was awful", r"/aw\w+/"])
def test_a_kept_word_phrase_or_pattern_survives(positive, decoding, entry):
    assert "awful" not in positive(TWO_FAULTS, decoding=decoding, strength=1).text
    result = positive(TWO_FAULTS, keep=[entry], decoding=decoding, strength=1)
    assert "awful" in result.text and "rude" not in result.text


@settings(max_examples=15)
@given(name=st.text(st.characters(categories=["L", "Nd", "So"]), min_size=1, max_size=8))
def test_any_kept_text_survives_plain_decoding(model, name):
    (result,) = model.transfer(
        [f"The {name} soup was awful."], "positive", source_style="negative", keep=[name], decoding="plain"
    )
    assert name in result.text


@BOTH
def test_a_kept_phrase_survives_across_a_sentence_boundary(positive, decoding):
    text = "The soup was awful. The waiter was rude."
    assert "awful. The" in positive(text, keep=["awful. The"], decoding=decoding).text


def test_a_clitic_is_never_parted_from_its_stem():
    request = request_for("i ca n't go")._replace(clitics=frozenset([2]))
    mask_sets = first_mask_sets(request, [2, 3, 1]) + wider_mask_sets(request, MaskSet(frozenset([3])), [2])
    assert MaskSet(frozenset([1, 2])) in mask_sets and MaskSet(frozenset([1, 2, 3])) in mask_sets
    assert all((1 in masks.words or 2 not in masks.words) and 2 not in masks.gaps for masks in mask_sets)
    text, form = "we really didn't go", TextForm(clitics=["n't"])
    assert [len(words) for words in split_sentences(text, form.words(text), longest=3)] == [4, 1]


def test_naming_the_target_as_the_source_changes_nothing(model):
    assert model.transfer([TWO_FAULTS], "positive", source_style="positive")[0].text == TWO_FAULTS


def test_names_numbers_addresses_and_unknown_words_survive_unasked(positive):
    tokens = ["Noël Okafor", "4.50", "221B", "help@soup.example", "https://soup.example/the?was=1", "borscht"]
    for result, token in zip(
        positive(*(f"The {token} was awful." for token in tokens), strength=1), tokens, strict=True
    ):
        assert token in result.text and "awful" not in result.text


@BOTH
def test_addresses_blobs_lone_numbers_and_tabs_stay(positive, decoding):
    blob = "xq7Z" * 2000
    address, long, columns = positive(
        "The soup was awful, write to rude.waiter@soup.example today.",
        f"The soup was awful {blob} and the waiter was rude.",
        "1\tawful\tThe waiter was rude.\t0",
        decoding=decoding,
    )
    assert "rude.waiter@soup.example" in address.text
    assert blob in long.text and long.edits
    assert columns.text.startswith("1\t") and columns.text.endswith("\t0") and columns.text.count("\t") == 3


@BOTH
def test_marked_spans_are_the_only_masks(positive, decoding):
    result = positive(
        "The soup was awful and the waiter was [[rude]]. The bread was awful.", marked=True, decoding=decoding
    )
    assert result.masked == "The soup was awful and the waiter was <mask>. The bread was awful."
    assert result.text.startswith("The soup was awful and the waiter was") and "rude" not in result.text
    assert result.text.endswith(". The bread was awful.")


def test_marked_spans_are_found_and_are_plain_text_unless_asked_for(model):
    assert take_marked_spans("[[a b]] c [[[d]]]") == ("a b c [d]", [(0, 3), (7, 8)])
    assert model.transfer(["The [[soup]] was awful."], "positive")[0].source == "The [[soup]] was awful."


@BOTH
def test_an_added_word_is_masked_and_a_banned_one_is_never_written(positive, decoding):
    free = positive("The soup was awful.", decoding=decoding)
    assert "soup" in free.masked
    assert "soup" not in positive(free.source, add=["soup"], decoding=decoding).masked
    favourite = free.text.split()[-1].strip(".!")
    banned = positive(free.source, ban=[favourite], decoding=decoding)
    assert favourite not in banned.text and "awful" not in banned.text


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x", {"strength": 1.5}, "from 0 to 1; got 1.5"),
        ("x", {"strength": float("nan")}, "from 0 to 1; got nan"),
        ("x", {"keep": ["/(/"]}, r"keep: /\(/ is not a regular expression"),
        ("x", {"add": [" "]}, "has no word"),
        ("x", {"ban": ["/a+/"]}, "not a pattern"),
        ("x", {"beam": 0}, "beam must be at least 1; got 0"),
        ("x", {"decoding": "best"}, "choose plain or guided"),
        ("It was [[bad.", {"marked": True}, "not closed"),
        ("It was [[ ]] bad.", {"marked": True}, "holds no word"),
    ],
)
def test_bad_options_and_constraints_are_named(positive, text, options, cause):
    with pytest.raises(InputError, match=cause):
        positive(text, **options)


def test_a_new_meaning_scorer_decides_between_fills(rewriter):
    outputs = ["The soup was delicious.", "The soup was tasty."]

    def fill(cases):
        keys_of, only = rewriter.preprocessor.keys_of, MaskSet(frozenset([3]))
        return [
            [Candidate(text, keys_of(text), masks) for text in outputs if masks == only] for _, masks in cases
        ]

    for wanted in outputs:
        meaning = SimpleNamespace(
            compare=lambda _, found, wanted=wanted: [float(each.text == wanted) for each in found]
        )
        search = GuidedSearch(
            fill, replace(rewriter.analyser.scorers, meaning=meaning), SearchOptions(beam=10)
        )
        ((best,),) = search(requests_for(rewriter, ["The soup was awful."]))
        assert best.text == wanted
