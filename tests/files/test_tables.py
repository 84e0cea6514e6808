import bz2
import csv
import gzip
import io
import json
import logging
import lzma
import sys
import zipfile

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mask_transformer_plugin import InputError
from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.files.delimited import find_dialect, read_rows
from mask_transformer_plugin.files.table import ReadingOptions

NEG = ["The soup was cold, and late.", 'They call it "fresh"; it is not.', "Never again.\nIt smelled."]
POS = ["We loved the café’s terrace.", "Lovely staff and quick service", "Great value at €12.50 a head!"]
ROWS = [row for neg, pos in zip(NEG, POS, strict=True) for row in ((neg, "neg"), (pos, "pos"))]
HEADER = ("review", "mood")
CLEAN = {"neg": NEG, "pos": POS}


def delimited(rows, **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **options}).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def parquet(objects):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(objects), content)
    return content.getvalue()


@pytest.fixture
def read(tmp_path, caplog):
    caplog.set_level(logging.INFO)

    def read_table(content, name="reviews.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus([str(tmp_path / name)], ReadingOptions(**options)).splits["train"]

    return read_table


CSV = delimited([HEADER, *ROWS])
WIDE = [(at, f"2024-03-1{at}", label, "web", text) for at, (text, label) in enumerate(ROWS)]
OBJECTS = [{"a": {"b": text}, "words": text.split(), "mood": mood} for text, mood in ROWS]
FORMS = {
    "clean.csv": CSV,
    "headless.csv": delimited(ROWS),
    "label-first.csv": delimited(row[::-1] for row in ROWS),
    "semicolons.csv": "sep=;\n" + delimited([HEADER, *ROWS], delimiter=";"),
    "tabs.txt": delimited(ROWS, delimiter="\t"),
    "all-quoted.csv": delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "backslashes.csv": CSV.replace('""', '\\"'),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "marked.csv": CSV.encode("utf-8-sig"),
    "utf-16.csv": CSV.encode("utf-16"),
    "windows.csv": CSV.encode("cp1252"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.csv.bz2": bz2.compress(CSV.encode()),
    "packed.csv.xz": lzma.compress(CSV.encode()),
    "packed.zip": zipped({"data/": "", "data/a.csv": CSV, "__MACOSX/data/._a.csv": "x", ".DS_Store": "x"}),
    "book.xlsx.gz": gzip.compress(workbook(Data=ROWS)),
    "book.zip": zipped({"a.xlsx": workbook(Data=ROWS)}),
    "array.json": json.dumps(OBJECTS, indent=2),
    "array.txt": json.dumps(OBJECTS).encode("utf-16"),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "nested.parquet": parquet(OBJECTS),
    "packed.parquet.gz": gzip.compress(parquet(OBJECTS)),
    "single-quotes.csv": delimited([HEADER, *ROWS], quotechar="'"),
    "escaped.csv": delimited([HEADER, *ROWS], quoting=csv.QUOTE_NONE, escapechar="\\"),
    "spaced.csv": delimited([("mood", "review"), *(row[::-1] for row in ROWS)]).replace(',"', ', "'),
    "title.csv": "Guest reviews\nExported 3 May, by the front desk.\n\n" + CSV,
    "padded-title.csv": "Guest reviews,\n,\n" + CSV,
    "blank-rows.csv": delimited([HEADER, (), *ROWS[:3], ("", ""), *ROWS[3:], ()]),
    "joined.csv": delimited([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "labels.csv": CSV.replace(",neg", ", NEG ", 1).replace(",pos", ",Pos.", 1).replace(",pos", ",ｐｏｓ", 1),
    "unquoted-comma.csv": CSV.replace(f'"{NEG[0]}"', NEG[0]),
    "last-comma.csv": delimited([HEADER, *((*row, "") for row in ROWS)]),
    "questions.csv": delimited([("How was your stay with us?", "How do you feel about it?"), *ROWS]),
    "wide.csv": delimited([("", "day", "mood", "via", "comment"), *WIDE]),
    "objects.jsonl": "".join(json.dumps({"a": {"b": text}, "mood": mood}) + "\n" for text, mood in ROWS),
    "book.xlsx": workbook(Notes=[["Read me"], ["From May"]], Data=[["Guest reviews"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_table_gives_the_same_corpus(read, name):
    assert read(FORMS[name], name) == CLEAN


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
@pytest.mark.parametrize("order", [1, -1])
def test_stray_quotes_swallow_no_row(read, delimiter, order):
    texts = ['"Do go there', "It was fine", 'The screen is 5"', '"Best" is a big word', "Dull", '"Not again']
    lines = [delimiter.join((text, "ab"[at % 2])[::order]) for at, text in enumerate(texts)]
    assert read("\n".join(lines)) == {"a": texts[::2], "b": texts[1::2]}


@given(
    st.lists(st.tuples(st.text('ab ",;\t\n\x85é', min_size=1).map("a{}".format), st.sampled_from("xy"))),
    st.sampled_from(",;"),
)
def test_what_the_csv_module_writes_is_read_back_with_every_byte(rows, delimiter):
    rows = [HEADER, *ROWS, *rows]
    lines = io.StringIO(delimited(rows, delimiter=delimiter), newline="").readlines()
    found = list(read_rows(lines, find_dialect(lines, "file", None, ",", ()), "file"))
    assert [tuple(row.cells) for row in found] == rows
    assert "".join(row.raw for row in found) == "".join(lines)


def test_each_row_left_out_has_a_count_and_a_reason(read, caplog):
    others = ["", ",neg", "No label here.,", "Nor here.,N/A", "Total,6", "a,b,c", "review,mood"]
    assert read("Guest reviews\n" + CSV + "\n".join(others)) == CLEAN
    assert [line.split(": skipped ")[1] for line in caplog.messages if "skipped" in line] == [
        "1 row: above the table (line 1)",
        "1 row: blank (line 10)",
        "1 row: no text (line 11)",
        "1 row: too many cells, as from an unquoted ',' (line 15)",
        "1 row: the header again (line 16)",
        "2 rows: no label (lines 12, 13)",
        "1 row: a label that no other row has (line 14)",
    ]


def test_ratings_are_mapped_to_styles_and_the_others_counted(read, caplog):
    stars = ["1", "5.0", "2 stars", "4,5", "★☆☆☆☆", "4/5"]
    rows = [*zip(dict(ROWS), stars, strict=True), ("It was all right.", "3"), ("It will do for now.", "3")]
    assert read(delimited([HEADER, *rows]), styles=("neg=1,2", "pos=4-5")) == CLEAN
    assert "skipped 2 rows: no --style has the label '3' (lines 9, 10)" in caplog.text


def test_the_style_column_of_a_long_sorted_table_is_found(read):
    rows = [(at, "web", f"Stay number {at} was as it was.", "ab"[at > 1500]) for at in range(2000)]
    assert {style: len(texts) for style, texts in read(delimited(rows)).items()} == {"a": 1501, "b": 499}


def test_a_table_in_a_script_without_spaces(read):
    rows = [
        ("评论", "情感"),
        ("汤是凉的。", "差评"),
        ("服务很周到", "好评"),
        ("等了很久", "差评"),
        ("很干净", "好评"),
    ]
    expected = {"好评": ["服务很周到", "很干净"], "差评": ["汤是凉的。", "等了很久"]}
    assert read(delimited(rows)) == read(delimited(rows).encode("gbk"), encoding="gbk") == expected


TWO_OF_EACH = delimited(
    [
        ("ask", "reply", "mood", "via"),
        *((t, t[::-1], mood, "ab"[at < 3]) for at, (t, mood) in enumerate(ROWS)),
    ]
)
RUSSIAN = "Суп был совсем холодный.,плохо\nОчень вежливые официанты.,хорошо\n" * 3


@pytest.mark.parametrize(("text", "style"), [("ask", "mood"), (" ASK", "3"), ("1", "Mood")])
def test_columns_are_chosen_by_name_or_number(read, text, style):
    assert read(TWO_OF_EACH, text_column=text, style_column=style) == CLEAN


@pytest.mark.parametrize("sheet", ["june", "3"])
def test_a_sheet_is_chosen_by_name_or_number(read, sheet):
    assert read(workbook(May=ROWS[:4], June=ROWS), "book.xlsx", sheet=sheet) == CLEAN


MISTAKES = [
    (TWO_OF_EACH, {}, r"pass --text-column; its columns are 1 \('ask'\), 2"),
    (TWO_OF_EACH, {"text_column": "ask"}, "pass --style-column"),
    (CSV, {"text_column": "body"}, "no column 'body'"),
    (CSV, {"text_column": "1", "style_column": "review"}, "both text and style"),
    (CSV, {"styles": ("a=neg", "b=glad")}, "no row has a label of --style b; the labels are 'neg', 'pos'"),
    (CSV, {"styles": ("a=neg", "b=neg,pos")}, "gives the label 'neg' to a and b"),
    (CSV, {"styles": ("../a=neg",)}, "a style name has"),
    (CSV, {"sheet": "May"}, "is not a workbook"),
    (json.dumps(OBJECTS), {"quoting": "single"}, "is JSON, so --quoting has no effect"),
    ("#,We waited far too long,neg\nweb,The soup was as cold as ice,pos\n", {}, "--header or --no-header"),
    (CSV, {"encoding": "hex"}, "unknown encoding"),
    (CSV.replace("pos", "neg"), {}, r"a single style \(neg\)"),
    (CSV.replace("pos", "4.5"), {}, "got '4.5'; map labels"),
    ("review,mood\n", {}, "a header and no rows"),
    ("", {}, "is empty"),
    ("Cold, and late.\nFine.\nWarm, kind, quick.\nSlow, I think.\n", {}, "has a single column"),
    (RUSSIAN.encode("cp1251"), {}, "line 1: byte 0xD1 is not UTF-8 text; .* --encoding"),
    (CSV.encode("cp1252") + "Très bon,pos\n".encode(), {}, "line 9: byte 0xC3 .* --encoding"),
    (CSV.encode() + "Très bon,pos\n".encode("cp1252"), {}, "line 9: byte 0xE8"),
    (CSV.encode("utf-16-le"), {}, "--encoding utf-16-le"),
    (gzip.compress(CSV.encode())[:-20], {}, "cut off"),
    (bz2.compress(CSV.encode())[:-20], {}, "cut off"),
    (lzma.compress(CSV.encode())[:-20], {}, "cut off"),
    (zipped({"a.csv": CSV, "b.csv": CSV}), {}, "holds 2 files; unpack it"),
    (zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), {}, "unusual method"),
    (zipped({"mimetype": "", "content.xml": ""}), {}, "OpenDocument"),
    (parquet(OBJECTS)[:-20], {}, "is not a Parquet file"),
    (parquet(OBJECTS), {"delimiter": ";"}, "is Parquet, so --delimiter has no effect"),
    (json.dumps(OBJECTS)[:-1], {}, "after object 6: expected , or a last ]"),
    (json.dumps(OBJECTS) * 2, {}, "after object 6"),
    (json.dumps(NEG), {}, "object 1: .* one array of objects"),
    (json.dumps({"data": OBJECTS}, indent=1), {}, "line 1: .* one array of objects"),
    (json.dumps(OBJECTS), {"text_column": "words"}, "holds a list"),
    (
        json.dumps([*OBJECTS, {"a.b": "Fine."}]),
        {},
        "object 7: 'a.b' names both a nested key and one with a dot",
    ),
    ("The soup was cold.;1,5\nWe loved it.;4,5\n", {}, "pass --delimiter ';' or --delimiter ','"),
    (delimited([HEADER, *ROWS], delimiter=":"), {}, "--delimiter ':'"),
    ("Awful,1\nCold soup and a long wait.,10\nWe loved all of it.,50\n", {}, "pass --header or --no-header"),
    (
        "day,text,score\n" + "".join(f"2024-01-0{n // 2},Fine.,0.{n}\n" for n in range(2, 6)),
        {},
        "--style-column",
    ),
    ("text,day\n" + "Fine.,5 Jan 2024\nBad.,6 Jan 2024\n" * 2, {}, "pass --style-column"),
    ('{"text": "Fine.", "mood": "pos"}\n{"text": "Cut', {}, "line 2: JSON Lines has one whole object"),
    (workbook(May=ROWS, June=ROWS), {}, "choose one with --sheet"),
    (workbook(Reviews=[[text] for text in NEG], Info=[["By", "desk"], ["On", "3 May"]]), {}, "with --sheet"),
    (workbook(May=ROWS)[:-100], {}, "is damaged"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1", {}, "old or password-protected"),
]


@pytest.mark.parametrize(("content", "options", "cause"), MISTAKES, ids=[each[2][:40] for each in MISTAKES])
def test_what_is_wrong_or_ambiguous_is_named(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


def test_flags_settle_what_the_content_leaves_open(read):
    assert read(CSV.encode("mac-roman"), encoding="mac-roman") == CLEAN
    assert read(delimited([HEADER, *ROWS], delimiter=":"), delimiter=":") == CLEAN
    assert read(delimited([("Say what you thought of us.", "neg"), *ROWS]), header=True) == CLEAN
    assert read("review,pos\n" + delimited(ROWS), header=False)["pos"] == ["review", *POS]


def test_each_repaired_line_is_named(read, caplog):
    lines = ['"Best" is a big word,neg', "Cold, and late,neg", '"Not again,neg']
    assert read(CSV + "\n".join(lines))["neg"] == [
        *NEG,
        '"Best" is a big word',
        "Cold, and late",
        '"Not again',
    ]
    assert "lines 9, 11: a stray quote was read as text" in caplog.text
    assert "line 10: a text with unquoted delimiters" in caplog.text


def test_a_valid_cell_stays_whole_even_if_its_lines_look_like_rows(read, caplog):
    found = read(CSV + '"Go there,neg\nIt is 5",pos\n')
    assert found["pos"][-1] == "Go there,neg\nIt is 5"
    assert "line 9: a quoted cell runs over lines that look like rows" in caplog.text


def test_rows_that_spill_into_unnamed_columns_are_named_and_left_out(read, caplog):
    table = delimited([(*HEADER, ""), *((*row, "") for row in ROWS)])
    assert read(table + "It was fine, but dirty.,neg\nIt was fine, but loud.,neg\n") == CLEAN
    assert "lines 9, 10: there are cells beyond the named columns" in caplog.text


def test_fasttext_lines_are_a_corpus(read):
    lines = "__label__1 Flimsy lid: it cracked, sadly.\n\n__label__2\tQuiet, quick.\n"
    assert read(lines, "train.ft.txt") == {"1": ["Flimsy lid: it cracked, sadly."], "2": ["Quiet, quick."]}


def test_fasttext_labels_may_follow_the_text(read):
    assert read("Flimsy lid __label__1\nQuiet __label__2\n", "a.txt") == {"1": ["Flimsy lid"], "2": ["Quiet"]}


def test_a_json_array_has_no_blank_rows(read, caplog):
    assert read(FORMS["array.json"], "a.json") == CLEAN and "skipped" not in caplog.text


def test_parquet_without_its_library_names_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match="`parquet` extra"):
        read(FORMS["nested.parquet"])


def test_folders_and_pairs_may_be_gzipped_and_a_pair_may_be_a_table(tmp_path):
    (tmp_path / "train.neg.txt.gz").write_bytes(gzip.compress(b"Cold.\nLate.\n"))
    (tmp_path / "train.pos.txt").write_text("Warm.\n")
    (tmp_path / "pos.csv").write_text("review\nWarm, and quick.\nKind.\nGood, fair, near.\n")
    assert read_corpus([str(tmp_path)]).splits == {"train": {"neg": ["Cold.", "Late."], "pos": ["Warm."]}}
    corpus = read_corpus([f"neg={tmp_path}/train.neg.txt.gz", f"pos={tmp_path}/pos.csv"])
    assert corpus.splits["train"]["pos"] == ["Warm, and quick.", "Kind.", "Good, fair, near."]
    (tmp_path / "train.neg.txt").write_text("Cold.\n")
    with pytest.raises(InputError, match="has both train.neg.txt and train.neg.txt.gz"):
        read_corpus([str(tmp_path)])


@pytest.mark.parametrize("name", ["prepare", "train"])
def test_the_commands_pass_their_options_on(tmp_path, command, name):
    (tmp_path / "a.csv").write_text(TWO_OF_EACH, encoding="utf-8")
    options = ["--text-column", "ask", "--style-column", "via", "--style", "x=a", "--style", "y=c"]
    printed = command(name, tmp_path / "a.csv", *options, "--out", tmp_path / "out", status=2)
    assert "column 4 ('via'): no row has a label of --style y" in printed.err


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("amazon_cells_labelled.txt", {"0": 500, "1": 500}),
        ("imdb_labelled.txt", {"0": 500, "1": 500}),
        ("imdb_reviews.tsv", {"negative": 851, "positive": 856}),
    ],
)
def test_published_files_load_whole(yelp, name, sizes):
    train = read_corpus([str(yelp.parent / "raw" / name)]).splits["train"]
    assert {style: len(texts) for style, texts in train.items()} == sizes
