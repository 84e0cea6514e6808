"""Guided decoding and the user's controls, on a model that has learnt the synthetic corpus."""

import json
import re
from collections import Counter
from statistics import fmean

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from mask_transformer_plugin.decoding.filling import Filling

from mask_transformer_plugin import InputError
from mask_transformer_plugin.editing.edits import apply_edits, mask_edits, output_edits
from mask_transformer_plugin.inference import pipeline as rewriting
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.methods.transformer.span_search import SpanSearch
from mask_transformer_plugin.nn.batching import pad_tokens
from mask_transformer_plugin.search import guided
from mask_transformer_plugin.search.candidates import Plan, Request
from mask_transformer_plugin.search.constraints import Controls
from mask_transformer_plugin.search.mask_sets import first_plans, wider_plans
from mask_transformer_plugin.search.objective import leftover, phrase_overlap, phrases
from mask_transformer_plugin.tasks.validation import words_kept
from mask_transformer_plugin.text.form import TextForm
from mask_transformer_plugin.text.marked_spans import take_marked_spans
from mask_transformer_plugin.text.sentences import split_sentences
from mask_transformer_plugin.text.subwords import EOS
from mask_transformer_plugin.text.word_lists import WordList
from mask_transformer_plugin.text.words import split_words

BOTH = pytest.mark.parametrize("decoding", ["plain", "guided"])
TWO_FAULTS = "The soup was awful and the waiter was rude."


@pytest.fixture
def positive(model):
    def transfer(*texts, **options):
        results = model.transfer(texts, "positive", source_style="negative", **options)
        return results if len(texts) > 1 else results[0]

    return transfer


def share_kept(results):
    return fmean(words_kept(result.source.split(), result.text.split()) for result in results)


def test_the_span_search_scores_each_fill_and_its_closing_token_as_the_generator_does(model_folder):
    model = load_model(model_folder)
    preprocessor, generator = model.preprocessor, model.generator
    (sentence,) = preprocessor.mask([split_words("The soup was awful, Zoë.")], 0)
    masked = Plan(frozenset([3])).apply(sentence)
    (found,) = SpanSearch(generator, preprocessor.subwords, beam=4)([masked], [1])
    assert len({tuple(each.tokens) for each in found}) == 4
    before, after = (sum(map(len, words)) for words in (sentence.words[:3], sentence.words[4:]))
    for tokens, score in found:
        assert re.fullmatch("The soup was.*, Zoë.", preprocessor.subwords.decode(tokens))
        logits, _ = generator(pad_tokens([masked.masked_tokens(1)]), None, pad_tokens([[EOS, *tokens]]))
        chosen = logits[0].log_softmax(dim=-1)[torch.arange(len(tokens)), tokens]
        assert score == pytest.approx(chosen[before : len(tokens) - after + 1].sum().item(), abs=1e-3)


def test_phrase_overlap_is_the_geometric_mean_of_f1_over_four_lengths():
    by_hand = (0.81 * 0.76 * (2 / 3 + 0.01) * 0.51) ** 0.25  # 4 of 5, 3 of 4, 2 of 3, 1 of 2
    assert phrase_overlap(phrases(tuple("abcde")), phrases(tuple("abcdx"))) == pytest.approx(by_hand)


def test_a_phrase_that_is_written_twice_costs_overlap():
    source, once, twice = (phrases(tuple(text)) for text in ("abcdx", "abcd", "abcdcd"))
    assert phrase_overlap(source, twice) < 0.8 * phrase_overlap(source, once)


def test_only_words_that_lean_clearly_to_the_source_style_are_left_over():
    assert leftover(np.array([2.0, 0.3, -5.0, 1.0])) == 2


def test_masks_widen_only_where_the_style_has_not_changed(positive, negative, monkeypatch):
    asked, next_plans = [], guided._Progress.next_plans

    def recording(self):
        asked.append((self.request.keys, self.has_changed))
        return next_plans(self)

    monkeypatch.setattr(guided._Progress, "next_plans", recording)
    easy, hard, *_ = positive("The soup was awful.", TWO_FAULTS, *negative)
    rounds = Counter(keys for keys, _ in asked).values()
    assert not any(has_changed for _, has_changed in asked) and min(rounds) == 1 < max(rounds)
    assert easy.text.startswith("The soup was") and not easy.flagged
    assert not re.search("awful|rude", hard.text) and "soup" in hard.text and "waiter" in hard.text


def test_deleting_is_always_a_candidate(positive):
    best = positive("The soup was [[awful]] and fresh.", marked=True, nbest=20)
    assert "The soup was and fresh." in [each.text for each in [best, *best.alternatives]]


@pytest.mark.parametrize(("text", "masked"), [("a b.", "a b <mask>."), ("a b", "a b <mask>")])
def test_a_phrase_may_be_added_at_the_end(text, masked):
    words = split_words(text)
    plan = first_plans(Request(None, tuple(word.text for word in words), 1), [0, 1])[-1]
    assert apply_edits(text, mask_edits(text, words, [False] * len(words), plan.gaps)) == masked


def test_a_sentence_that_passes_as_it_is_may_stay(positive):
    assert positive("The soup was delicious.").text == "The soup was delicious."


def test_a_wider_beam_tries_more(positive, negative, monkeypatch):
    counts, fill = Counter(), Filling.__call__

    def counting(self, cases):
        filled = fill(self, cases)
        counts[self._controls.beam] += sum(map(len, filled))
        return filled

    monkeypatch.setattr(Filling, "__call__", counting)
    for beam in (2, 10):
        positive(*negative, beam=beam)
    assert counts[10] > 2 * counts[2] > 0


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
def test_a_kept_phrase_survives_across_a_sentence_s_end(positive, decoding):
    text = "The soup was awful. The waiter was rude."
    assert "awful. The" in positive(text, keep=["awful. The"], decoding=decoding).text


def test_a_named_number_is_not_every_number():
    numbers = WordList("add", ["1"], TextForm(number_placeholder="_num_"))
    assert numbers.find("1 star, 45 minutes") == [(0, 1)]


def test_a_clitic_is_never_parted_from_its_stem():
    request = Request(None, ("i", "ca", "n't", "go"), 1, clitics=frozenset([2]))
    plans = first_plans(request, [2, 3, 1]) + wider_plans(request, Plan(frozenset([3])), [2])
    assert Plan(frozenset([1, 2])) in plans and Plan(frozenset([1, 2, 3])) in plans
    assert all((1 in plan.words or 2 not in plan.words) and 2 not in plan.gaps for plan in plans)
    text, form = "we really didn't go", TextForm(clitics=["n't"])
    assert [len(words) for words in split_sentences(text, form.words(text), longest=3)] == [4, 1]


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("see (rude.com), Rude.COM or a.co.uk/bad now", ["rude.com", "Rude.COM", "a.co.uk/bad"]),
        ("awful...but bad..no", []),
    ],
)
def test_addresses_are_told_from_prose(model_folder, text, addresses):
    found = Controls(load_model(model_folder).preprocessor, "guided").find(text)
    assert [text[start:end] for start, end in found.addresses] == addresses


def test_a_kept_first_word_keeps_its_capital():
    source, form = "Starbucks again", TextForm(lowercased=True)
    edits = output_edits(source, form.words(source), "love starbucks again", form, kept={0})
    assert apply_edits(source, edits) == "Love Starbucks again"


def test_naming_the_target_as_the_source_changes_nothing(model):
    assert model.transfer([TWO_FAULTS], "positive", source_style="positive")[0].text == TWO_FAULTS


def test_names_numbers_addresses_and_unknown_words_survive_unasked(positive):
    facts = ["Noël Okafor", "4.50", "221B", "help@soup.example", "https://soup.example/the?was=1", "borscht"]
    for result, fact in zip(
        positive(*(f"The {fact} was awful." for fact in facts), strength=1), facts, strict=True
    ):
        assert fact in result.text and "awful" not in result.text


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


def test_the_confidence_is_that_of_the_text_that_is_returned(positive, monkeypatch):
    assert not positive("The soup was awful.").flagged
    monkeypatch.setattr(rewriting, "output_edits", lambda *_: [])  # as if no change could be made sound
    assert positive("The soup was awful.").flagged


def test_overlapping_matches_cover_their_words_and_no_others(model_folder):
    preprocessor, text = load_model(model_folder).preprocessor, "a bb c d ee f g"
    controls, words = Controls(preprocessor, "guided", add=["a bb c", "bb", "/e f/"]), split_words(text)
    request = controls.request(controls.find(text), words, preprocessor.mask([words], 0)[0], 1)
    assert request.required == {0, 1, 2, 4, 5}


def test_a_kept_word_is_not_spliced_over_when_a_longer_match_crosses_it():
    source, form = "so ANA was very bad", TextForm(lowercased=True)
    edits = output_edits(source, form.words(source), "was very bad ana", form, kept={1})
    assert apply_edits(source, edits) == "was very bad ANA"


@BOTH
def test_marks_are_the_only_masks(positive, decoding):
    result = positive(
        "The soup was awful and the waiter was [[rude]]. The bread was awful.", marked=True, decoding=decoding
    )
    assert result.masked == "The soup was awful and the waiter was <mask>. The bread was awful."
    assert result.text.startswith("The soup was awful and the waiter was") and "rude" not in result.text
    assert result.text.endswith(". The bread was awful.")


def test_marks_are_found_and_are_plain_text_unless_asked_for(model):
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


def test_a_warning_does_not_start_on_the_progress_bar_s_line(model_folder, tmp_path, command, monkeypatch):
    for name, value in {"_BAR_DELAY": 0, "_BAR_INTERVAL": 0, "_FIRST_BATCH": 1, "_LARGEST_BATCH": 1}.items():
        monkeypatch.setattr(f"mask_transformer_plugin.cli.line_filter.{name}", value)
    (tmp_path / "in").write_text("The soup was awful.\nThe waiter was rude.\n")
    line = ["transfer", "--model", model_folder, "--to", "positive", "--keep", "/.*rude/", tmp_path / "in"]
    assert re.search(r"(?s)1/2.*[\r\n]warning: ", command(*line).err)


def test_the_command_names_a_line_that_it_could_not_transfer(model_folder, tmp_path, command):
    (tmp_path / "in").write_text("The soup was awful.\n\nThe waiter was rude.\n")
    line = ["transfer", "--model", model_folder, "--to", "positive", "--keep", "/.*rude/", tmp_path / "in"]
    printed = command(*line)
    assert printed.out.endswith("\n\nThe waiter was rude.\n")
    assert re.findall(r"line (\d): not transferred", printed.err) == ["3"]
    records = list(map(json.loads, command(*line, "--json", "--nbest", 2).out.splitlines()))
    assert [(each["flagged"], len(each["alternatives"])) for each in records] == [
        (False, 1),
        (False, 0),
        (True, 0),
    ]
    assert "needs --json" in command(*line, "--nbest", 2, status=2).err
    (tmp_path / "in").write_text("Fine.\nIt was [[bad.\n")
    assert "line 2: a mark is opened" in command(*line, "--marked", status=2).err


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
def test_bad_controls_are_named(positive, text, options, cause):
    with pytest.raises(InputError, match=cause):
        positive(text, **options)
