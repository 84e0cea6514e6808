"""Which words are kept without being asked for."""

from dataclasses import replace

import pytest

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.inference.pipeline import read_sentences
from mask_transformer_plugin.search.constraints import Constraints
from mask_transformer_plugin.text.form import TextForm


@pytest.fixture(scope="module")
def analyser():
    return StyleTransfer.load("yelp", device="cpu")._analyser


def kept(analyser, text, *, protect=False, **lists):
    constraints = Constraints(analyser, **lists)
    ((request,),) = read_sentences(analyser, [text], 0, longest=None, scored=False)
    request = constraints.apply(
        request._replace(target=1), constraints.find(text), guided=True, protect=protect
    )
    return "".join(text[word.start : word.end] for at, word in enumerate(request.words) if at in request.kept)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("KFC was awful.", "KFC"),
        ("It broke in a week, after a few hours.", "aweekafewhours"),
        ("Bill was rude.", "Bill"),
        ("See the [terrible menu], it is bad.", "[terriblemenu]"),
        ("[The food was bad.] So [ sic ] bad", ""),
        ("Bad {name}, {{ bad }}, ${bad} and %s", "{name}{{bad}}${bad}%s"),
        ("So bad :angry: and rude: no", ":angry:"),
        ("Run bad_food --no-bad in bad/old/ now", "bad_food--no-badbad/old/"),
        ("Rude/slow/cold--bad -- awful", ""),
        ("Omar was rude to Dr. Best.", "OmarDrBest"),
        ("We ate at Bad Daddy's and it was bland.", "BadDaddy's"),
        ("We waited two and a half hours on Friday.", "twoandahalfhoursFriday"),
        ("It cost $4.50 for 2 lbs.", "$4.502lbs"),
        ("The N/A sign in the U.K. was bad.", "N/AU.K."),
        ("两个小时才来，太差了", "两个小时"),
        ("一点都不好吃，十分差", ""),
        ("It was TERRIBLE, not good at ALL.", ""),
        ("Worst Pizza In Town", ""),
        ("Idiots are everywhere.", ""),
        ("No one helped, so 1 star, 1/5.", ""),
    ],
)
def test_names_and_amounts_are_kept_but_not_shouts_headings_or_ratings(analyser, text, expected):
    assert kept(analyser, text) == expected


@pytest.mark.parametrize(
    "text",
    ["This sh1t place was dirty.", "This f**k place was dirty.", "The food was terrible.we left."],
)
def test_a_digit_a_star_or_a_missing_space_does_not_lock_a_word(analyser, text):
    assert kept(analyser, text, protect=True) == ""


def test_an_added_word_is_not_protected(analyser):
    assert kept(analyser, "KFC was awful.", add=["kfc"]) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [("两个小时才来，太差了", "两个小时"), ("等了40分钟", "40分钟"), ("Ждали 40 минут зря", "40минут")],
)
def test_numerals_keep_their_units_in_a_corpus_of_another_language(analyser, text, expected):
    class NoEnglish:
        def knows(self, key):
            return key != "the"

        def log_frequencies(self, key):
            return [-5.0, -5.0]

    other = replace(analyser, form=TextForm(), scorers=replace(analyser.scorers, statistics=NoEnglish()))
    assert kept(other, text, protect=True) == expected
