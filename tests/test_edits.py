from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import join_words

from mask_transformer_plugin import Edit
from mask_transformer_plugin.decoding.edits import apply_edits, mask_edits, output_edits
from mask_transformer_plugin.text.form import TextForm

PROSE = TextForm()
TOKENISED = TextForm(True, [".", ",", "!", "$"], ["n't", "'s"], "_num_")


def edits_for(source, output, form):
    return output_edits(source, form.words(source), output, form)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("  The soup\twas  cold. ", "the soup was hot .", "  The soup\twas  hot. "),
        ("It wasn't good.", "it was very good .", "It was very good."),
        ("It was good.", "it was n't good !", "It wasn't good!"),
        ("It wasn’t good.", "it was good .", "It was good."),
        ("Awful, $12 for that.", "great , $ _num_ for that .", "Great, $12 for that."),
        ("Not worth it.", "worth it .", "Worth it."),
        ("Worth it.", "not worth it .", "Not worth it."),
        ("It was AWFUL.", "it was great .", "It was GREAT."),
        ("It was good", "it was bad , sadly", "It was bad, sadly"),
        ("It was bad, sadly.", "it was bad .", "It was bad."),
        ("A slow hour.", "a quick _num_ hour .", "A quick hour."),
        ("it was good .", "it was n't good !", "it was n't good !"),
    ],
)
def test_a_tokenised_model_s_edits_are_written_like_the_source(source, output, expected):
    assert apply_edits(source, edits_for(source, output, TOKENISED)) == expected


def test_an_edit_covers_only_what_changed():
    assert edits_for("The soup was cold.", "The soup was hot.", PROSE) == [Edit(13, 17, "cold", "hot")]
    assert edits_for("It is good.", "It is not good.", PROSE) == [Edit(6, 6, "", "not ")]
    assert edits_for("菜很好吃。", "菜很难吃。", PROSE) == [Edit(2, 3, "好", "难")]


def test_a_run_of_masked_words_is_one_mask():
    source = "It is not  good, no."
    edits = mask_edits(source, PROSE.words(source), [False, False, True, True, False, True, False])
    assert apply_edits(source, edits) == "It is <mask>, <mask>."


sentences = st.lists(st.sampled_from(["A", "b", "Cd", "n't", ".", ",", "$", "7", "好", " ", " ", "\t"])).map(
    "".join
)


@given(sentences, sentences, st.sampled_from([PROSE, TOKENISED]))
def test_edits_are_ordered_and_make_the_source_say_the_output(source, target, form):
    output = join_words(form.words(target))
    edits = edits_for(source, output, form)
    assert all(source[edit.start : edit.end] == edit.old != edit.new for edit in edits)
    assert all(first.end <= second.start for first, second in pairwise(edits))
    if form is PROSE and source.strip():
        assert "".join(apply_edits(source, edits).split()) == "".join(output.split())


@given(st.text(), st.sampled_from([PROSE, TOKENISED]))
def test_an_unchanged_output_makes_no_edit(source, form):
    assert edits_for(source, join_words(form.words(source)), form) == []
