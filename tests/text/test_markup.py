import pytest

from mask_transformer_plugin.text.words import split_words


def words_of(text):
    return " ".join(word.text for word in split_words(text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('It was <b class="x">very</b> cold<br />today', "It was very cold today"),
        ("<?xml version='1.0'?><a:x>one</a:x><y>two</y><!-- no -->", "one two"),
        ("<style>p { color: red }</style><b>C</b>old", "Cold"),
        ("tea&amp;cake &quot;so&quot; didn&#39;t caf&eacute;", "tea cake so didn't café"),
        ("**so** _very_ ~~bad~~ ***and*** `x = 1`", "so very bad and"),
        ('see [the inn](http://x.example/a_(b) "Inn") ![it](a.png)', "see the inn it"),
        ("很**好**吃", "很 好 吃"),
    ],
)
def test_markup_is_no_word(text, words):
    assert words_of(text) == words


@pytest.mark.parametrize(
    "text",
    [
        "a < b and c > d",
        "x<y and z>w <3",
        "2 * 3 * 4, f**k sh*t",
        "snake_case_name",
        "R&D; AT&T",
        "_num_ or _num_ * `` so '' [ sic ] ( x )",
    ],
)
def test_prose_that_resembles_markup_is_none(text):
    assert words_of(text).replace(" ", "") == text.replace(" ", "")


def test_a_look_alike_token_is_one_word():
    assert words_of("<mask> </s> <unk> <style:0> ▁ _num_") == "<mask> </s> <unk> <style:0> ▁ _num_"
