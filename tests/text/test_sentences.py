from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mask_transformer_plugin.text.form import TextForm
from mask_transformer_plugin.text.sentences import sentence_spans, split_sentences
from mask_transformer_plugin.text.words import is_symbol, join_words, split_words

pieces = st.sampled_from([*'Ab.!?。好 \n"(😀\ud800\0', "Cold", "<br />", "<b>", "**", "&amp;"])
documents = st.one_of(st.text(), st.lists(pieces, max_size=30).map("".join))


def sentences_of(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize(
    "marked",
    [
        "It was cold.| We left at 9 p.m. with Dr. Wu.| Never again",
        "it was cold .| so bad !| really ?| `` no , '' he said .",
        "很好。|不好！|「真的？」|他说。",
        "寒かった。|帰りました。",
        "อาหารอร่อยมากจริงๆ| บริการแย่มากจริงๆ",
        "बहुत अच्छा।| ठीक है।",
        "Great 𝒜𝒜! 😀| We left.| ¿Qué?",
        "A lone \ud800 half.| Fine.",
        '"It was cold.| We left."| "Help!" is a film.',
        "It was bad.|We saw a.example/x.Html?A=b too.",
        "**Great.**| <b>Bad.</b>| Fine",
    ],
)
def test_a_document_is_cut_at_its_sentences(marked):
    assert sentences_of(marked.replace("|", "")) == [sentence.strip() for sentence in marked.split("|")]


def test_line_breaks_and_blocks_end_a_sentence():
    text = "one<br /><br />two\r\n\nthree <i>four</i><p>five</p> <b></b>"
    assert sentences_of(text) == ["one", "two", "three <i>four</i>", "five"]
    assert [len(words) for words in split_sentences(text, split_words(text), 9)] == [1, 1, 2, 1]


def test_a_long_line_is_cut_as_its_parts_are():
    parts = ["We met Dr. Wu at noon.", "He left!"] * 400
    assert sentences_of(" ".join(parts)) == parts


@pytest.mark.parametrize(
    "expected",
    [
        ["we sat down ,", "and then we left"],
        ["so we really truly did n't", "go"],
        ["菜很好，", "但是太贵"],
    ],
)
def test_an_overlong_sentence_is_cut_after_a_clause_and_never_before_a_clitic(expected):
    text = " ".join(expected)
    assert list(map(join_words, split_sentences(text, split_words(text), 5, ["n't"]))) == expected


@given(documents)
def test_the_sentences_of_any_document_are_ordered_and_hold_all_its_words(text):
    spans = sentence_spans(text)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
    for word in split_words(text):
        assert word.text[0] == "\0" or any(start <= word.start < end for start, end in spans)


@given(documents, st.integers(1, 8))
def test_the_parts_of_any_line_hold_each_word_once_and_are_short(text, longest):
    words = TextForm(clitics=["n't"]).words(text)
    pieces = list(split_sentences(text, words, longest))
    held = [word[:3] for piece in pieces for word in piece]
    assert held == [word[:3] for word in words if word[:3] in held]
    for word in (word for word in words if word[:3] not in held):  # a symbol or a list's "1." or "a)"
        assert is_symbol(word.text) or text[word.end : word.end + 1] in (".", ")")
        assert not any(piece[0].start <= word.start < piece[-1].end for piece in pieces)
    assert all(0 < len(piece) <= longest + 3 and piece[0].spaced for piece in pieces)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I would never... recommend it.", ["I would never... recommend it."]),
        ("We left... It was bad.", ["We left...", "It was bad."]),
        (r"Lunch.\n\nBad soup\nRude staff.", ["Lunch.", "Bad soup", "Rude staff."]),
        ("It broke in minutes.MAJOR PROBLEMS!!", ["It broke in minutes.", "MAJOR PROBLEMS!!"]),
        ("It was bad.we left.", ["It was bad.", "we left."]),
        ("See amazon.it or error.log now.", ["See amazon.it or error.log now."]),
        ("iv. Bad soup.\nB. Bad tea.\n(iii) Bad egg.", ["Bad soup.", "Bad tea.", "Bad egg."]),
        ("---\ntitle: Bad soup\n---\n# Bad tea", ["Bad tea"]),
        ("> - 😡 Bad soup. $5 is a lot.", ["Bad soup.", "$5 is a lot."]),
    ],
)
def test_a_pause_ends_no_sentence_and_a_written_line_break_does(text, expected):
    assert list(map(join_words, split_sentences(text, split_words(text), 30))) == expected
