from dataclasses import replace
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from mask_transformer_plugin.editing.edits import apply_edits, mask_edits, output_edits
from mask_transformer_plugin.text.form import TextForm
from mask_transformer_plugin.text.markup import find_markup
from mask_transformer_plugin.text.sentences import split_sentences
from mask_transformer_plugin.text.words import join_words, word_keys

PROSE = TextForm(article_exceptions=["hour"])
TOKENISED = TextForm(True, [".", ",", "!", "$"], ["n't", "'s"], "_num_", ["hour"])
forms = st.sampled_from([PROSE, TOKENISED, replace(PROSE, lowercased=True)])

WELL_FORMED = "a An hour egg Soup BAD I can't Didn’t it's was , ! $ 好 吃 😡".split()
HTML = ["<b>cold</b>", "<a href='x'>so bad</a>", "&amp;", "<br />", "\n", "c<i>ol</i>d"]
MARKED = [*HTML, "**so bad**", "[inn](http://x.example)"]
TOKENS = ["<mask>", "</s>", "<unk>", "▁", "_num_"]
GARBAGE = ["n't", "'s", "ca", "wo", "7", ".", '"', "(", "``", "\ufffd", "\ud800", "\u0301", "\r", "\u2028"]


def texts(*groups, separators=(" ", " ", "  ", "\t")):
    pairs = st.tuples(st.sampled_from(sum(groups, [])), st.sampled_from(separators))
    return st.lists(pairs.map("".join), min_size=1, max_size=9).map("".join)


anything = st.one_of(st.text(), texts(WELL_FORMED, MARKED, TOKENS, GARBAGE, separators=("", " ")))


def rewritten(source, output, form):
    return apply_edits(source, output_edits(source, form.words(source), output, form))


def said(text, form):
    return ["a" if key == "an" else key for key in word_keys(form.words(text))]


def assert_well_formed(source, edits):
    assert all(source[edit.start : edit.end] == edit.old != edit.new for edit in edits)
    assert all(first.end <= second.start for first, second in pairwise(edits))
    assert all(len(f"x{edit.old}{edit.new}x".splitlines()) == 1 for edit in edits)


@given(anything, anything, forms, st.sets(st.integers(0, 5)))
def test_edits_of_any_text_are_ordered_and_hold_no_line_break(source, output, form, chosen):
    edits, masks = [], []
    for words in split_sentences(source, form.words(source), 6, form.clitics):
        flags = [
            index in chosen and source[word.start : word.end] != "<mask>" for index, word in enumerate(words)
        ]
        edits += output_edits(source, words, output, form, {index for index in chosen if index < len(words)})
        masks += mask_edits(source, words, flags, [0])
    assert_well_formed(source, edits)
    assert_well_formed(source, masks)


@given(texts(WELL_FORMED, HTML), texts(WELL_FORMED), forms)
def test_the_edited_text_says_what_the_generator_wrote(source, target, form):
    source, output = f"So {source}soup.", join_words(form.words(f"{target}egg."))
    got, wanted = said(rewritten(source, output, form), form), said(output, form)
    if any(
        {first, second} <= {",", "!"} for first, second in pairwise([",", *wanted])
    ):  # a stray mark may go
        got, wanted = ([key for key in keys if key not in ",!"] for keys in (got, wanted))
    assert got == wanted


@given(texts(WELL_FORMED, MARKED, TOKENS), texts(WELL_FORMED, TOKENS, GARBAGE), forms)
def test_no_edit_touches_markup_or_a_look_alike_token(source, output, form):
    edits = output_edits(source, form.words(source), output, form)
    assert_well_formed(source, edits)
    for start, end, _ in find_markup(source):
        assert not any(start < edit.end and edit.start < end for edit in edits)
    text = apply_edits(source, edits)
    assert all(text.count(token) == source.count(token) for token in TOKENS[:-1])
    assert "****" not in text and "[]" not in text


@given(texts(WELL_FORMED), texts(WELL_FORMED, TOKENS, GARBAGE))
def test_garbage_never_reaches_prose(source, output):
    text = rewritten(f"So {source}", output, TOKENISED).lower().replace("’", "'")
    assert not {"n't", "'s", "ca", "wo"} & set(text.replace(",", " ").split())
    assert not any(mark in text for mark in [*TOKENS, "\ufffd", "\ud800"])


@given(anything, forms)
def test_an_output_that_differs_only_in_case_makes_no_edit(source, form):
    words = form.words(source)
    output = "".join(each.lower() if each.isascii() else each for each in join_words(words))
    assert output_edits(source, words, output, form) == []
