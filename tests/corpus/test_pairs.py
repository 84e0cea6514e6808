"""Tables of pairs, and telling them from tables of labelled texts."""

import json
import runpy
import sys

import openpyxl
import pytest
from support import ROOT

from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.corpus.pairs import read_pairs, write_pairs
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.files.table import ReadingOptions

STYLES = ["rude", "plain", "polite"]
ROWS = [
    ["Shut the door, idiot.", "Shut the door.", "Please shut the door."],
    ['Your "café" stinks.', "", "Your café could be fresher."],
    ["", "Send it by 5 pm.", "Could you send it by 5 pm?"],
    ["Get lost right now!", "Leave right now.", ""],
]
PAIRS = [{style: text for style, text in zip(STYLES, row, strict=True) if text} for row in ROWS]
TWO = "neg,pos\nThe soup was cold.,The soup was hot.\nWe hated the room.,We loved the room.\n"


def written(folder, text, name="pairs.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([cell or None for cell in row])
    book.save(path)
    return path


@pytest.fixture(params=["csv", "tsv", "jsonl", "xlsx"])
def table(request, tmp_path):
    path = tmp_path / f"pairs.{request.param}"
    if request.param == "csv":
        write_pairs(path, STYLES, PAIRS)
    elif request.param == "tsv":
        written(tmp_path, "\n".join(map("\t".join, [STYLES, *ROWS])), path.name)
    elif request.param == "jsonl":
        written(tmp_path, "\n".join(map(json.dumps, [*PAIRS[:3], PAIRS[3] | {"polite": None}])), path.name)
    else:
        workbook(path, [STYLES, *ROWS])
    return path


def test_every_format_gives_three_styles_without_the_empty_cells(table):
    assert read_pairs(table) == PAIRS


def test_a_table_of_pairs_is_a_corpus(table):
    corpus = read_corpus([str(table)])
    assert corpus.is_paired and corpus.styles == ("plain", "polite", "rude")
    assert corpus.splits["train"]["plain"] == ["Shut the door.", "Send it by 5 pm.", "Leave right now."]


@pytest.mark.parametrize(
    "text",
    [
        TWO.replace(",", ";"),
        TWO.replace("\n", ",\r\n"),
        TWO.replace("\nWe", "\n\n,\nneg,pos\nWe"),
        "My pairs\n\n" + TWO,
        TWO.replace("The soup was cold.", '" The soup\nwas  cold. "'),
    ],
)
def test_layout_does_not_change_the_pairs(tmp_path, text):
    assert read_pairs(written(tmp_path, text)) == [
        {"neg": "The soup was cold.", "pos": "The soup was hot."},
        {"neg": "We hated the room.", "pos": "We loved the room."},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (TWO.partition("\n")[2], "has no header"),
        ("neg\nThe soup was cold.\nWe hated it.\n", "single column"),
        (TWO.replace("pos", "neg"), "2 columns named 'neg'"),
        (TWO.replace("pos", "pos/good"), "got 'pos/good'"),
        ("neg,pos\nThe soup was cold.,\nWe hated the room.,\n", "'pos' has no text"),
        (TWO + "Cold, and late.,Hot and early.\n", "line 4 has 3 cells.*put quotes"),
        (TWO + "Cold, and late.,\n", "line 4 has 3 cells.*put quotes"),
        (TWO + "Which style is this?\n", "line 4 has 1 cell,.*for each empty cell"),
        ("a,b,c\n" + "It is bad.,It is fine.,It is good.\n" * 2 + "So bad.,So good.\n", "line 4 has 2 cells"),
        ("text,label\nThe soup was cold.,very bad\nWe loved the room.,very good\n", "'label' seems to hold"),
        ("id,neg,pos\n1,It was cold.,It was hot.\n2,We hated it.,We loved it.\n", "'id' seems to hold"),
        ("review,mood\nThe soup was cold.,sad\nWe loved the room.,glad\n", "'mood' seems to hold"),
        (
            "review,mood\n" + "".join(f"It took {n} days.,very sad\n" for n in range(20)),
            "'mood' seems to hold",
        ),
        (
            '{"a": "It is bad.", "b": "It is good."}\n' * 1001 + '{"a": "So bad.", "b?": "So good."}',
            "got 'b\\?'",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_pairs(written(tmp_path, text))


def test_a_stray_cell_in_a_workbook_is_named(tmp_path):
    path = workbook(tmp_path / "pairs.xlsx", [STYLES, *ROWS[:3], [*ROWS[3], "check this"]])
    with pytest.raises(InputError, match="row 5 has 4 cells.*under no style"):
        read_pairs(path)


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("text,label", ["neg", "pos"]),
        ("review,stars", ["1 star", "5 stars", "5 stars"]),
        ("review,verdict", ["not at all good", "really very good"] * 2),
        ("text,style", ["very bad", "very good", "quite plain"]),
        ("review,verdict", ["very bad"] * 1100 + ["very good"] * 5),
    ],
)
def test_a_labelled_table_is_not_taken_for_pairs(tmp_path, header, labels):
    rows = [
        f"The soup that we had on day {at} was just what it was.,{each}" for at, each in enumerate(labels)
    ]
    corpus = read_corpus([str(written(tmp_path, "\n".join([header, *rows])))])
    assert not corpus.is_paired and corpus.styles == tuple(sorted(set(labels)))


def test_naming_a_column_means_that_the_table_is_labelled(tmp_path):
    path = written(tmp_path, "a,b\nThe soup was cold.,very bad\nWe loved the room.,very good\n")
    assert read_corpus([str(path)], ReadingOptions(style_column="b")).styles == ("very bad", "very good")


def test_join_pairs_joins_parallel_files_and_refuses_others(tmp_path, monkeypatch):
    written(tmp_path, "Go away, fool.\nIt is crap.\n", "train.rude.txt")
    written(tmp_path, "Please leave.\nIt is poor.\n", "train.polite.txt")
    monkeypatch.setattr(sys, "argv", ["join_pairs.py", str(tmp_path), str(tmp_path / "out.csv")])
    main = runpy.run_path(str(ROOT / "preprocess" / "join_pairs.py"))["main"]
    main()
    assert read_pairs(tmp_path / "out.csv") == [
        {"rude": "Go away, fool.", "polite": "Please leave."},
        {"rude": "It is crap.", "polite": "It is poor."},
    ]
    written(tmp_path, "Please leave.\n", "train.polite.txt")
    with pytest.raises(InputError, match="polite 1, rude 2"):
        main()


def test_the_column_only_to_gives_a_row_s_direction_and_is_no_style(tmp_path):
    rows = "neg,pos,only_to\nIt was cold.,It was hot.,neg\nA rude host.,A kind host.,\n"
    first, second = read_pairs(path := written(tmp_path, rows))
    assert (first, first.only_to) == ({"neg": "It was cold.", "pos": "It was hot."}, "neg")
    assert not hasattr(second, "only_to") and read_corpus([str(path)]).styles == ("neg", "pos")
    with pytest.raises(InputError, match="line 2 has only_to 'bad'"):
        read_pairs(written(tmp_path, rows.replace(",neg\n", ",bad\n")))
