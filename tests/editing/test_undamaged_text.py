"""Whatever a generator writes, the document's markup, words and punctuation stay whole."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mask_transformer_plugin.editing.edits import apply_edits, output_edits
from mask_transformer_plugin.text.form import TextForm
from mask_transformer_plugin.text.sentences import split_sentences
from mask_transformer_plugin.text.words import is_symbol, join_words, split_words

PROSE = TextForm(article_exceptions=["hour"])
TOKENISED = TextForm(True, [".", ",", "!", "(", ")"], ["n't", "'s"], "_num_", ["hour"])
forms = st.sampled_from([PROSE, TOKENISED])

PLAIN = "the soup was very cold Staff rude".split()
SPLIT_UP = "U.K. e.g. AT&T N/A n/a f**k sh1t don't cannot it’s well-made 4.50 café".split()
INLINE = [
    "{}",
    "**{}**",
    "_{}_",
    "~~{}~~",
    "`{}`",
    "``{}``",
    '[{}](http://x.example/bad "so bad")',
    "[{}][terrible]",
    "![{}](bad.png)",
    "<b>{}</b>",
    '<span hidden title="so bad">{}</span>',
    "<code>{}</code>",
    "{} &amp; cold",
    "{} <!-- so bad --> cold",
]
BLOCKS = [
    "{}.",
    "# {}",
    "{}\n===",
    "> {}.",
    "- {}\n- cold soup",
    "1. {}.\n   * cold soup",
    "```\n{}\n```",
    "<pre>\n{}\n</pre>",
    "<SCRIPT>{}</SCRIPT>",
    "<p class=bad data-x>{}</p>",
    "| {} | cold |\n|---|---|\n| soup | rude |",
]


def joined(parts, separator=" ", most=3):
    return st.lists(parts, min_size=1, max_size=most).map(separator.join)


def framed(frames, contents):
    return st.builds(str.format, st.sampled_from(frames), contents)


phrases = joined(st.sampled_from(PLAIN))
documents = joined(framed(BLOCKS, joined(framed(INLINE, phrases))), "\n\n")
# What the generator does with each word in turn: None keeps it, and {} stands for it.
fates = st.lists(
    st.sampled_from([None, None, None, "", "good", "so good {}", "{} indeed"]), min_size=1, max_size=12
)
wild_fates = st.lists(
    st.sampled_from(
        [None, None, "", "", "good", "so {}", "- {}", "{} *", "#", "1 . {}", "`", "<b>", "|", "]"]
    ),
    min_size=1,
    max_size=12,
)


def edits_of(source, fates, form):
    edits = []
    for words in split_sentences(source, form.words(source), 30, form.clitics):
        written = []
        for at, word in enumerate(words):
            fate = fates[at % len(fates)]
            written += [word] if fate is None else form.splitter.plain(fate.format(word.text))
        edits += output_edits(source, words, join_words(written), form)
    return edits


class Structure(HTMLParser):
    """Of the page that the document makes: its tags and comments, and the text of its code."""

    def __init__(self, document):
        super().__init__()
        self.parts, self.in_code = [], 0
        self.feed(MarkdownIt().enable(["table", "strikethrough"]).render(document))

    def handle_starttag(self, tag, attrs):
        self.parts.append((tag, [each for each in attrs if each[0] != "alt"]))
        self.in_code += tag in ("code", "pre", "script")

    def handle_endtag(self, tag):
        self.parts.append(tag)
        self.in_code -= tag in ("code", "pre", "script")

    def handle_comment(self, data):
        self.parts.append(data)

    def handle_data(self, data):
        self.parts += [data] * bool(self.in_code)


@given(documents, st.one_of(fates, wild_fates), forms)
@example("the <!-- so bad --> cold.", ["", None], PROSE)
@example("the the the.", [None, "`"], PROSE)
def test_a_document_has_the_same_structure_before_and_after(document, fates, form):
    source = f"{document}\n\n[terrible]: http://x.example/bad 'so bad'\n\nCold soup."
    edits = edits_of(source, fates, form)
    assert Structure(apply_edits(source, edits)).parts == Structure(source).parts


@given(framed(["{}", "# {}", "> {}", "- {}", "<p>{}</p>"], framed(INLINE, st.just("so cold"))), forms)
def test_the_prose_of_a_document_is_edited_and_its_code_is_not(source, form):
    text = apply_edits(source, edits_of(source, [None, "good"], form))
    assert ("so good" in text) == ("`" not in source and "<code>" not in source)


@pytest.mark.parametrize("block", ["```\n{}```", "<pre>\n{}</pre>", "<!--\n{}-->"])
def test_prose_beside_a_long_code_block_is_edited(block):
    code = block.format("so `cold\n" * 60)
    source = f"{code}\n\nso cold\n\n{code}"
    assert apply_edits(source, edits_of(source, [None, "good"], PROSE)) == f"{code}\n\nso good\n\n{code}"


@given(joined(st.sampled_from(PLAIN + SPLIT_UP), most=6), fates, forms)
@example("f**k", ["", None], PROSE)
@example("n/a", [None, None, None, "{} indeed"], PROSE)
def test_no_edit_starts_or_ends_inside_a_word(words, fates, form):
    source = f"So {words} today"
    inside = {at for word in re.finditer(r"\S+", source) for at in range(word.start() + 1, word.end())}
    for edit in edits_of(source, fates, form):
        assert not {edit.start, edit.end} & inside, edit


clauses = joined(framed(["{}", "{}", '"{}"', "({})", "“{}”"], phrases), most=2)
sentences = st.builds(
    lambda first, rest: first + "".join(map("".join, rest)) + ".",
    clauses,
    st.lists(st.tuples(st.sampled_from([", ", "; ", ": ", " - "]), clauses), max_size=3),
)
STRAY = re.compile(r"""^[\s,;:.-]|\s$|\s\s|\s[,;:.)”]|[(“]\s|[,;:(“-]\s*[,;:.)”-]|"\s*"(?!\w)""")


@given(sentences, st.sets(st.integers(0, 15)), forms)
def test_a_deletion_leaves_no_stray_space_or_mark(source, places, form):
    words = form.words(source)
    rest = [word for at, word in enumerate(words) if at not in places or is_symbol(word.text)]
    text = apply_edits(source, output_edits(source, words, join_words(rest), form))
    assert not STRAY.search(text), text
    assert (text.count("("), text.count("“"), text.count('"') % 2) == (text.count(")"), text.count("”"), 0)
    if said := [word.text.lower() for word in rest if not is_symbol(word.text)]:
        assert [word.text.lower() for word in split_words(text) if not is_symbol(word.text)] == said


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Most U.K. shops are bad.", "most honest.k. shops are good .", "Most honest shops are good."),
        ("It is f**king cold.", "it is very**king hot .", "It is very hot."),
        ('He said "no refunds" rudely.', 'he said refunds " kindly .', 'He said "refunds" kindly.'),
        ("Sadly, it was cold.", ", it was hot .", "It was hot."),
        ("It was cold (sadly).", "it was hot ( ) .", "It was hot."),
        ("A strong rubber/oil smell.", "a strong/oil smell .", "A strong oil smell."),
        ("A strong rubber/oil smell.", "a strong rubber/smell .", "A strong rubber smell."),
        ("So rude/slow/cold.", "so rude//cold .", "So rude/cold."),
        ("So rude/slow/cold.", "so rude/cold .", "So rude/cold."),
        ("So rude/slow/cold.", "so rude/slow .", "So rude/slow."),
        ("Rude/slow staff.", "/slow staff .", "Slow staff."),
        ("A/B tests fail.", "my a/b tests work .", "My A/B tests work."),
        ("So tea, tea.", ", tea .", "Tea."),
        ("So bad.", "so good 😀😀😀 .", "So good 😀😀😀."),
        ("I cannot go.", "i can go .", "I can go."),
        ("I cannot go.", "i can not stay .", "I cannot stay."),
        ("I can go.", "i can not go .", "I cannot go."),
        ("Rated a/bad thing", "rated a////////good thing", "Rated a/bad thing"),
    ],
)
def test_a_word_or_a_pair_of_marks_is_kept_or_replaced_whole(source, output, expected):
    assert apply_edits(source, output_edits(source, TOKENISED.words(source), output, TOKENISED)) == expected
