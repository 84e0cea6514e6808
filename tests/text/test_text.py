import json
import pickle
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.text.form import TextForm
from mask_transformer_plugin.text.markup import find_markup
from mask_transformer_plugin.text.sentences import split_sentences
from mask_transformer_plugin.text.subwords import Subwords
from mask_transformer_plugin.text.words import join_words, split_words, typed_text

TOKENISED = ["we did n't like it , at all .", "it 's _num_ miles away ."] * 20
SUBWORDS = Subwords.train(map(split_words, TOKENISED), size=300, num_styles=2)


def texts(words):
    return [word.text for word in words]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It wasn't well-made, sadly...", ["It", "wasn't", "well-made", ",", "sadly", "..."]),
        ("it 's $4.50 !", ["it", "'s", "$", "4.50", "!"]),
        ("很好ok吃。", ["很", "好", "ok", "吃", "。"]),
        ("बहुत अच्छा 👍🏽", ["बहुत", "अच्छा", "👍🏽"]),
    ],
)
def test_words_are_split_in_any_script(text, words):
    assert texts(split_words(text)) == words


@given(st.text().filter(lambda text: not find_markup(text)))
def test_without_markup_words_keep_their_offsets_and_lose_only_white_space(text):
    words = split_words(text)
    assert [text[word.start : word.end] for word in words] == texts(words)
    assert join_words(words) == " ".join(text.split())


@given(st.text(st.one_of(st.characters(codec="utf-8"), st.sampled_from("▁ <>it"))))
def test_subwords_are_lossless(text):
    words = split_words(text)
    assert SUBWORDS.decode(token for word in words for token in SUBWORDS.encode(word)) == join_words(words)


def test_text_that_looks_like_a_control_token_stays_text():
    tokens = [token for word in split_words("<mask> </s> <style:0> <unk>") for token in SUBWORDS.encode(word)]
    assert min(tokens) >= SUBWORDS.first_text_id


def test_prose_is_brought_into_the_form_of_a_tokenised_corpus_with_its_own_offsets():
    text = "We DIDN’T wait 45 minutes, it's late."
    words = TextForm.detect(map(split_words, TOKENISED)).words(text)
    assert join_words(words) == "we did n't wait _num_ minutes , it 's late ."
    assert [text[word.start : word.end] for word in words[:5]] == ["We", "DID", "N’T", "wait", "45"]


def test_a_corpus_of_prose_changes_nothing():
    assert TextForm.detect(map(split_words, ["We didn't wait 45 minutes."] * 20)) == TextForm(False, [], [])


def test_the_form_of_yelp_is_detected(yelp):
    form = TextForm.detect(map(split_words, read_lines(yelp / "valid.neg.txt")))
    assert join_words(form.words("We can't pay $12, sorry!")) == "we ca n't pay $ _num_ , sorry !"


@pytest.mark.parametrize(
    "sentences",
    [
        ["Bad. ", "Very bad?! ", "We left it. ", "No"],
        ["Dr. Wu vs. them at a.com"],
        ["ok . ", "so bad ."],
        ["很好。", "不好。"],
        ["a b c d e f g h i j ", "k l"],
    ],
)
def test_a_line_is_cut_into_sentences_of_bounded_length(sentences):
    text = "".join(sentences)
    parts = split_sentences(text, split_words(text), longest=10)
    assert list(map(join_words, parts)) == [sentence.strip() for sentence in sentences]


def test_the_articles_of_a_corpus_and_their_exceptions_are_learnt():
    lines = ["A pub, a bar, a hotel, a tea, an inn, an egg, an oak, an ant, a cup, a bun."] * 20 + [
        "An hour in a unique, a awful place."
    ]
    assert TextForm.detect(map(split_words, lines)).article_exceptions == ["hour", "unique"]


@pytest.mark.parametrize(
    "line", ["Voy a comer a un bar.", "Il a mangé un an et a bu.", "Er denkt an dich, an sie und an uns."]
)
def test_other_languages_have_no_a_and_an(line):
    assert TextForm.detect(map(split_words, [line] * 20)).article_exceptions is None


def test_a_form_that_has_been_used_can_be_stored():
    form = TextForm(True, ["."], ["n't"], "_num_", ["hour"])
    form.words("It isn't.")
    assert TextForm(**json.loads(json.dumps(asdict(form)))) == pickle.loads(pickle.dumps(form)) == form


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("  We DIDN’T\twait  45 minutes. ", "We DIDN’T wait 45 minutes."),
        ("It was <b>very</b> c<i>ol</i>d, **so** bad.", "It was very cold, so bad."),
        ("See [the caf&eacute;](http://x.example) now", "See the café now"),
        ("one<br />two", "one two"),
        ("<b></b>", ""),
    ],
)
def test_typed_text_keeps_the_spelling_and_drops_markup_whatever_the_form_of_the_corpus(text, typed):
    for form in (TextForm(), TextForm.detect(map(split_words, TOKENISED))):
        assert typed_text(text, form.words(text)) == typed


def test_typed_text_of_a_sentence_has_nothing_of_its_neighbours():
    text = "<p>It was <b>cold</b>.</p> <p>We <i>left early</i>!</p>"
    sentences = split_sentences(text, split_words(text), longest=10)
    assert [typed_text(text, words) for words in sentences] == ["It was cold.", "We left early!"]
