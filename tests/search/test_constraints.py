"""Where the constraints apply, before any search."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from support import STORED

from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.inference.pipeline import read_sentences
from mask_transformer_plugin.search.constraints import Constraints
from mask_transformer_plugin.text import word_lists
from mask_transformer_plugin.text.form import TextForm
from mask_transformer_plugin.text.word_lists import WordList
from mask_transformer_plugin.text.words import split_words


@pytest.fixture(scope="module")
def analyser():
    return PreparedFolder(STORED / "v1" / "prepared").preprocessor


def constrained(analyser, text, **lists):
    constraints = Constraints(analyser, **lists)
    ((request,),) = read_sentences(analyser, [text], 0, longest=None, scored=False)
    return constraints.apply(request._replace(target=1), constraints.find(text), guided=True)


def test_a_named_number_is_not_every_number():
    numbers = WordList("add", ["1"], TextForm(number_placeholder="_num_"))
    assert numbers.find("1 star, 45 minutes") == [(0, 1)]


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("see (rude.com), Rude.COM or a.co.uk/bad now", ["rude.com", "Rude.COM", "a.co.uk/bad"]),
        ("awful...but bad..no", []),
    ],
)
def test_addresses_are_told_from_prose(analyser, text, addresses):
    found = Constraints(analyser).find(text)
    assert [text[start:end] for start, end in found.addresses] == addresses


def test_overlapping_matches_cover_their_words_and_no_others(analyser):
    assert constrained(analyser, "a bb c d ee f g", add=["a bb c", "bb", "/e f/"]).required == {0, 1, 2, 4, 5}


@pytest.mark.parametrize(
    ("corpus", "text", "protected"),
    [
        (
            "A pub, a bar, a hotel, an inn, an egg, an oak.",
            "Then Anna paid 12 euros.",
            ["Anna", "12", "euros"],
        ),
        ("The soup, the bread.", "Then Anna paid 12 euros.", ["Anna", "12", "euros"]),
        ("Er denkt an dich, an sie und an uns.", "Der Kellner war 12 Mal ein Flegel.", ["12", "Mal"]),
    ],
    ids=["English", "English without a or an", "German"],
)
def test_a_capital_in_mid_sentence_protects_a_word_only_in_english(analyser, corpus, text, protected):
    all_common = SimpleNamespace(
        knows=lambda key: key != "the" or key in corpus, log_frequencies=lambda key: [-5.0, -5.0]
    )
    form = TextForm.detect([split_words(corpus)] * 20)
    request = constrained(
        replace(analyser, form=form, scorers=replace(analyser.scorers, statistics=all_common)), text
    )
    assert [request.words[index].text for index in sorted(request.kept)] == protected


def test_a_pattern_with_nested_repeats_ends():
    pattern, words = (
        WordList("keep", [r"/^(\w+\s?)+$/"], TextForm()),
        "the soup was really terribly cold " * 3,
    )
    assert pattern.find(f"{words}!") == []
    assert pattern.find(words) == [(0, len(words))]


def test_a_pattern_that_takes_too_long_is_named_in_an_error(monkeypatch):
    monkeypatch.setattr(word_lists, "_SECONDS", 0.05)
    with pytest.raises(InputError, match=r"keep: /\^\(a\|aa\)\+\$/ took over"):
        WordList("keep", ["/^(a|aa)+$/"], TextForm()).find("a" * 80 + "!")
