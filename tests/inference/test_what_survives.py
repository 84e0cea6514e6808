"""What no method may damage. The stored models write nonsense, which makes them a hard test of it."""

import json
import logging

import pytest
from support import STORED

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.methods.transformer.rewriter import TransformerRewriter
from mask_transformer_plugin.search.mask_filling import Hypothesis

MODELS = {
    "yelp": "yelp",
    "transformer": STORED / "v1" / "model",
    "infill": STORED / "v1" / "infill-model",
    "editor": STORED / "v2-editor" / "model",
}
# What is between « and » must survive, and what opens a text so must stay first.
PROTECTED = [
    '«<table border cellpadding="2">»The soup was awful.',
    '«<div class="bad" data-x>»The room was dirty.«</div>»',
    "The soup «<code>was awful</code>» and cold.",
    "The [menu«][terrible]» and the [soup«](a.html 'so bad')» were awful.",
    "See the «[terrible menu]» of «{bad}», it was awful.",
    "«iv. »Awful soup.",
    "«> »Never again.",
    "«- »Never again.",
    "«12. »Awful soup.",
    "«## »Awful soup",
    "«• »Terrible service.",
    "«★☆☆☆☆ »Terrible service.",
    "See «/var/log/error.log» for the awful details.",
    r"The file «C:\Users\bad\notes.txt» is awful.",
    "Use «``bad food``» here.",
    "The photo was awful: «data:image/png;base64,XScO607RKPreFQH3/U/i/»",
    "Most «U.K.» branches don't answer the phone.",
    r"Went for lunch.«\n\n»Terrible service.«\n»Rude staff.",
    "«KFC» was awful.",
    "Omar booked a table at the cafe on «Monday», and the stew was bland.",
    "I asked «Bill» for the bill and he was rude.",
    "We ate at «Bad Daddy's» and it was bland.",
    "We waited «twenty minutes».",
    "On «03/05/2024» the staff were rude.",
    "The awful soup cost «$12.50» on «Monday».",
]
NO_PROSE = [
    '<input type="text" readonly value="terrible food">',
    '<video muted src="bad.mp4"></video>',
    "<pre>The soup was awful.</pre>",
    "<SCRIPT>The soup was awful.</SCRIPT>",
    '[bad]: https://example.com/x "awful soup"',
    "```\nif bad:\n```",
]


@pytest.fixture(scope="module")
def shipped():
    return StyleTransfer.load("yelp", device="cpu")


@pytest.mark.parametrize("decoding", ["guided", "plain"])
@pytest.mark.parametrize("name", MODELS)
def test_markup_names_and_amounts_survive(name, decoding):
    model = StyleTransfer.load(MODELS[name], device="cpu")
    sources = [each.replace("«", "").replace("»", "") for each in PROTECTED]
    options = {"source_style": model.styles[0], "decoding": decoding, "strength": 1}
    texts = [each.text for each in model.transfer(sources + NO_PROSE, model.styles[1], **options)]
    assert texts[len(sources) :] == NO_PROSE
    assert texts[: len(sources)] != sources
    for case, text in zip(PROTECTED, texts, strict=False):
        before, *parts = (part.partition("»")[0] for part in case.split("«"))
        assert all(part in text for part in parts), text
        assert before or parts == ["KFC"] or text.startswith(parts[0]), text


def test_a_plain_search_that_loops_is_tried_again_within_the_masks(shipped, monkeypatch):
    def looping_search(rewriter, options):
        words = rewriter.preprocessor.form.words("great food and " * 5)
        tokens = [token for word in words for token in rewriter.preprocessor.subwords.encode(word)]
        return lambda sentences, targets: [[Hypothesis(tokens, 0)] for _ in sentences]

    monkeypatch.setattr(TransformerRewriter, "plain_search", looping_search)
    (result,) = shipped.transfer(["Terrible food"], "pos", source_style="neg", decoding="plain")
    assert result.edits and result.text.count("food") < 3


def test_a_leading_symbol_does_not_change_the_edit(shipped):
    symbols = ["", "• ", "👎 ", "★☆☆☆☆ ", "> ", "- ", "a) "]
    texts = [each.text for each in shipped.transfer([f"{each}Bad food." for each in symbols], "pos")]
    assert texts[0] != "Bad food."
    assert texts == [each + texts[0] for each in symbols]


@pytest.mark.parametrize(
    ("typed", "as_in_corpus"),
    [
        ("I cannot recommend this place.", "I can not recommend this place."),
        ('The clerk said "no refunds" and was rude', "The clerk said ``no refunds'' and was rude"),
        (r"Lunch.\nTerrible service.", "Lunch.\nTerrible service."),
        ("The food was terrible.we left early.", "The food was terrible. we left early."),
    ],
)
def test_another_spelling_is_rewritten_like_the_usual_one(shipped, typed, as_in_corpus):
    first, second = shipped.transfer([typed, as_in_corpus], "pos", source_style="neg")
    assert first.edits
    assert list(filter(str.isalpha, first.text.replace(r"\n", ""))) == list(filter(str.isalpha, second.text))


def transferred(command, tmp_path, lines, *options):
    (tmp_path / "in.md").write_text("".join(f"{line}\n" for line in lines))
    return command(
        "transfer", "--model", "yelp", "--to", "pos", *options, tmp_path / "in.md"
    ).out.splitlines()


def test_code_over_several_lines_of_a_file_stays(command, tmp_path):
    bad = "The food was terrible."
    code = ["```text", bad, "```", "<pre>", bad, "</pre>", "<!--", bad, "-->", "", "    bad_food = terrible"]
    first, *middle, last = transferred(command, tmp_path, [bad, *code, bad])
    assert middle == code and first == last != bad
    rows = map(json.loads, transferred(command, tmp_path, code, "--json"))
    assert [(row["source"], row["text"], row["edits"]) for row in rows] == [(each, each, []) for each in code]


def warnings(caplog, about):
    return [
        each.message for each in caplog.records if each.levelno == logging.WARNING and about in each.message
    ]


def test_a_block_that_is_never_closed_gets_a_warning(command, tmp_path, caplog):
    assert transferred(command, tmp_path, ["", "```", "Bad food."]) == ["", "```", "Bad food."]
    (warning,) = warnings(caplog, "never closed")
    assert "in.md, line 2 " in warning


@pytest.mark.parametrize("workers", [1, 2])
def test_an_entry_that_matches_nothing_in_the_whole_input_gets_a_warning(command, tmp_path, caplog, workers):
    lines = ["Nice.", "Cold SOUP.", "Nice.", "Table 12.", *[""] * 70]  # the second worker's share has both
    options = ["--keep", "soup", "--keep", "suop", "--add", r"/\d+/", "--add", "/x+y/", "--ban", "stew"]
    transferred(command, tmp_path, lines, *options, "--workers", workers)
    named = [each.partition(" matched")[0] for each in warnings(caplog, "matched nothing")]
    assert named == ['--keep "suop"', '--add "/x+y/"', '--ban "stew"']
