"""A table comes back from `transfer` with its own cells unchanged, in every format."""

import bz2
import csv
import gzip
import io
import json
import logging
import lzma
import random
import re
import zipfile
from types import SimpleNamespace

import openpyxl
import pyarrow.parquet
import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.files.records import Input
from mask_transformer_plugin.files.table import ReadingOptions
from mask_transformer_plugin.files.writers import Destination, open_writer
from mask_transformer_plugin.inference.streaming import Pacing, process_file


def shout(texts):
    return [
        SimpleNamespace(source=text, text=text.upper(), flagged=False, quality=0.12345, status="ok")
        for text in texts
    ]


@pytest.fixture
def transfer(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)

    def run(content, name="a.csv", out=None, details=(), **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        destination = Destination(tmp_path / (out or f"new-{name}"), "pos", overwrite=True, details=details)
        process_file(shout, Input(str(tmp_path / name), ReadingOptions(**options)), destination, workers=1)
        return destination.out.read_bytes()

    return run


PIECES = [
    *["the soup", "was cold", "Hello", "café", " ", " ", ", ", ". "] * 2,
    *",;\t|:\"'\\\n",
    "\r\n",
    '""',
    "5",
]
QUOTINGS = [
    *[("double", {})] * 4,
    ("double", {"quoting": csv.QUOTE_ALL}),
    ("double", {"quoting": csv.QUOTE_NONNUMERIC}),
    ("single", {"quotechar": "'"}),
    ("single", {"quotechar": "'", "quoting": csv.QUOTE_ALL}),
    ("backslash", {"doublequote": False, "escapechar": "\\"}),
    ("backslash", {"quoting": csv.QUOTE_NONE, "escapechar": "\\"}),
    ("single-backslash", {"quotechar": "'", "doublequote": False, "escapechar": "\\"}),
]


def random_table(rng):
    """The header, the rows, and which column has the texts."""

    def prose(most):
        return "".join(rng.choices(PIECES, k=rng.randint(0, most)))

    makers = {
        "id": lambda: str(rng.randrange(200)),
        "mood": lambda: rng.choice(["neg", "pos"]),
        "note": lambda: prose(3),
    }
    names = rng.sample(list(makers), rng.randint(1, 3))
    names.insert(at := rng.randint(0, len(names)), "review")
    makers["review"] = lambda: f"We found that {prose(12)} was so{prose(2)}"
    return names, [[makers[name]() for name in names] for _ in range(rng.randint(1, 8))], at


def check_copy(transfer, seed):
    """Return the quoting of a random table, and the flags that it needed."""
    rng = random.Random(seed)
    (names, rows, at), has_header = random_table(rng), rng.random() < 0.7
    delimiter, (quoting, rules) = rng.choice(",,;;\t\t|:"), rng.choice(QUOTINGS)
    csv.writer(text := io.StringIO(), delimiter=delimiter, **rules).writerows([names] * has_header + rows)
    content, name = text.getvalue(), "a.tsv" if delimiter == "\t" and seed % 2 else "a.csv"
    flags = {"delimiter": delimiter, "header": has_header, "text_column": str(at + 1), "quoting": quoting}
    given = {}
    while True:
        try:
            written = transfer(content, name, **given).decode()
            break
        except InputError as error:
            named = {flag.replace("-", "_") for flag in re.findall(r"--(?:no-)?([\w-]+)", str(error))}
            asked = named.intersection(flags).difference(given)
            assert asked, (seed, content, error)
            given |= {flag: flags[flag] for flag in asked}
    rules = rules | {"quoting": csv.QUOTE_MINIMAL}
    after = list(csv.reader(io.StringIO(written, newline=""), delimiter=delimiter, **rules))
    expected = [[*names, "review_pos"]] * has_header + [[*row, row[at].upper()] for row in rows]
    assert after == expected, (seed, content, written)
    return quoting, set(given)


def test_any_table_that_csv_writes_comes_back_whole_or_is_refused_with_the_flag_to_pass(transfer):
    cases = [check_copy(transfer, seed) for seed in [*range(600), 2414, 3083, 3748, 4669]]  # and hard ones
    # The one is a single row, which a writer of backslashes could have written too.
    assert sum("quoting" in flags for quoting, flags in cases if quoting == "double") == 1
    # An eighth have a delimiter that always needs the flag.
    assert sum(bool(flags - {"quoting"}) for _, flags in cases) < 150


@pytest.mark.parametrize(
    "text",
    [
        "'Great'",
        "'Tis the dogs'",
        "'Fresh', they say, and 'local'",
        "Saved in C:\\new\\",
        "Saved on \\\\server",
        'So \\"fresh\\".\\nNo.',
        "Oh well :\\",
        "We don\\'t",
    ],
)
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("title", [0, 1])
def test_apostrophes_and_backslashes_in_standard_csv_are_text(transfer, text, order, title):
    rows = [row[::order] for row in (["id", "text"], ["1", text], ["2", "It's fine."])]
    csv.writer(content := io.StringIO()).writerows([["Reviews"]] * title + rows)
    after = csv.reader(io.StringIO(transfer(content.getvalue()).decode(), newline=""))
    assert list(after)[1 + title] == [*rows[1], text.upper()]


@pytest.mark.parametrize(
    ("quoting", "cell", "text"),
    [("single", "'It''s'", "It's"), ("backslash", r"5\" wide", '5" wide')],
)
def test_two_quotings_that_fit_need_a_flag(transfer, tmp_path, quoting, cell, text):
    with pytest.raises(InputError, match=f"pass --quoting double or --quoting {quoting}$"):
        transfer(f"id,text\n1,{cell}\n")
    texts = {
        each: list(Input(str(tmp_path / "a.csv"), ReadingOptions(quoting=each)).texts())
        for each in ("double", quoting)
    }
    assert texts == {"double": [cell], quoting: [text]}


def test_any_table_that_json_writes_comes_back_whole(transfer):
    for seed in range(100):
        rng = random.Random(seed)
        names, rows, _ = random_table(rng)
        extras = [None, 1.5, 10**30, True, ["}", {"a": "]"}], {"b": "\u2028"}, {}]
        objects = [dict(zip(names, row, strict=True), extra=rng.choice(extras)) for row in rows]
        form = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice([None, (",", ":")])}
        name, expected = (
            rng.choice(["a.json", "a.txt"]),
            [o | {"review_pos": o["review"].upper()} for o in objects],
        )
        if seed % 2:
            content = json.dumps(objects, indent=rng.choice([None, 0, 2, "\t"]), **form)
            assert json.loads(transfer(content, name, text_column="review")) == expected
        else:
            content = "".join(json.dumps(each, **form) + "\n" for each in objects)
            assert list(map(json.loads, transfer(content, name).splitlines())) == expected


LETTER = '"Hello,\nIt was cold, sadly.\nThanks,\nAnn"'


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.csv", f"id;review\n1;{LETTER}\n", f"id;review;review_pos\n1;{LETTER};{LETTER.upper()}\n"),
        ("a.tsv", f"id\treview\n1\t{LETTER}\n", f"id\treview\treview_pos\n1\t{LETTER}\t{LETTER.upper()}\n"),
        (
            "a.csv",
            'ok,text\nno,"Cold.\nNo, sir."\nno,Bad.\n',
            'ok,text,text_pos\nno,"Cold.\nNo, sir.","COLD.\nNO, SIR."\nno,Bad.,BAD.\n',
        ),
        (
            "a.csv",
            "9,Bad service and cold soup\n10,Bad.\n11,Sad.\n",
            "9,Bad service and cold soup,BAD SERVICE AND COLD SOUP\n10,Bad.,BAD.\n11,Sad.,SAD.\n",
        ),
        (
            "a.csv",
            "sep=;\r\nreview\r\nIt was cold.\r\n",
            "sep=;\r\nreview;review_pos\r\nIt was cold.;IT WAS COLD.\r\n",
        ),
        ("a.csv", 'id,text\n"1",  Cold.\n', 'id,text,text_pos\n"1",  Cold.,  COLD.\n'),
        ("a.csv", "id,text\n1,good;=1+1 ;-)\n", "id,text,text_pos\n1,good;=1+1 ;-),GOOD; =1+1 ;-)\n"),
        (
            "a.txt",
            "Cold, and late.\t0\nIt was fine.\t1\n",
            "Cold, and late.\t0\tCOLD, AND LATE.\nIt was fine.\t1\tIT WAS FINE.\n",
        ),
        ("a.txt", "\tIt was cold.\n\tIt was late.\n", "\tIT WAS COLD.\n\tIT WAS LATE.\n"),
        ("a.txt", '[[Cold]] soup\n{"a"} is b\n', '[[COLD]] SOUP\n{"A"} IS B\n'),
        (
            "a.txt",
            "__label__a __label__b Cold.\n\n__label__b\tOk\n",
            "__label__a __label__b COLD.\n\n__label__b\tOK\n",
        ),
        ("a.txt", "\n__label__a , Cold.\n", "\n__label__a , COLD.\n"),
        ("a.txt", "Cold. __label__a __label__b\n", "COLD. __label__a __label__b\n"),
        (
            "a.json",
            '[\n  {\n    "text": "a",\n    "n": 1.50\n  }\n]\n',
            '[\n  {\n    "text": "a",\n    "n": 1.50,\n    "text_pos": "A"\n  }\n]\n',
        ),
    ],
)
def test_a_valid_file_is_read_as_its_format_says(transfer, name, before, after):
    assert transfer(before, name).decode() == after


def test_lines_with_a_comma_each_need_a_flag(transfer):
    lines = "Well, it was cold.\nSadly, it was late.\n"
    with pytest.raises(InputError, match="--delimiter ','.* or --delimiter none"):
        transfer(lines)
    assert transfer(lines, delimiter="none").startswith(b'"Well, it was cold.","WELL, IT WAS COLD."\n')
    assert transfer(lines, delimiter=",").startswith(b"Well, it was cold., IT WAS COLD.\n")
    assert transfer("a\tb\nc\td\n", "a.txt", delimiter="none") == b"A\tB\nC\tD\n"


def test_lines_that_look_like_a_table_get_a_warning(transfer, caplog):
    assert transfer("id,review\n1,Cold.\n2,Late.\n", "a.txt") == b"ID,REVIEW\n1,COLD.\n2,LATE.\n"
    assert caplog.text.count("looks like a table; if it is, pass --delimiter ','") == 1


def test_a_key_that_comes_late_is_not_written_twice(transfer):
    lines = '{"text": "a"}\n' * 1500 + '{"text": "b", "text_pos": {"c": 1}}\n'
    last = transfer(lines, "a.jsonl").splitlines()[-1]
    assert last == b'{"text": "b", "text_pos": {"c": 1}, "text_pos_2": "B"}'


def test_an_object_that_holds_the_rows_is_not_rewritten_as_a_text(transfer):
    for record in ({"data": [{"text": "So cold."}]}, {"text": {"0": "It was cold.", "1": "Ok"}}):
        with pytest.raises(InputError, match="holds a list"):
            transfer(json.dumps(record), "a.json")


def test_details_get_columns_beside_the_rewrite(transfer):
    details = (("quality", float), ("status", str))
    assert transfer("text,text_pos_status\nSo cold.,x\n", details=details).decode().splitlines() == [
        "text,text_pos_status,text_pos_2,text_pos_2_quality,text_pos_2_status",
        "So cold.,x,SO COLD.,0.123,ok",
    ]
    assert transfer("So cold.\n", "a.txt", details=details) == b"SO COLD.\n"


@pytest.mark.parametrize(
    ("ending", "unpack"),
    [
        ("gz", gzip.decompress),
        ("bz2", bz2.decompress),
        ("xz", lzma.decompress),
        ("zip", lambda data: zipfile.ZipFile(io.BytesIO(data)).read("b.csv")),
    ],
)
def test_the_output_is_packed_as_its_name_says(transfer, ending, unpack):
    assert (
        unpack(transfer("text\nSo cold.\n", out=f"b.csv.{ending}")) == b"text,text_pos\nSo cold.,SO COLD.\n"
    )


@pytest.mark.parametrize(
    ("name", "content", "out"),
    [
        *(("a.csv", "text\nSo cold.\n", out) for out in ("b.jsonl", "b.tsv", "b.parquet", "b.xlsx.gz")),
        ("a.json", '[{"text": "So cold."}]', "b.jsonl"),
        ("a.jsonl", '{"text": "So cold."}', "b.csv"),
        ("a.txt", "So cold.\n", "b.json"),
    ],
)
def test_an_output_named_for_another_format_is_refused(transfer, tmp_path, name, content, out):
    with pytest.raises(InputError, match=re.escape(f"pass --out FILE{name[1:]}") + "$"):
        transfer(content, name, out)
    assert not (tmp_path / out).exists()


def test_progress_counts_only_the_rows_with_data(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("text\nSo cold.\n\nSo late.\n")
    source = Input(str(tmp_path / "a.csv"), ReadingOptions())
    process_file(shout, source, Destination(tmp_path / "b.csv"), 1, Pacing(bar_delay=0))
    assert " 2/2 " in capsys.readouterr().err


def test_parquet_keeps_its_columns_and_their_types(transfer, caplog):
    caplog.set_level(logging.INFO)
    before = pyarrow.table(
        {
            "at": pyarrow.array(range(3000), pyarrow.timestamp("ns")),
            "picture": [b"\xff\0"] * 3000,
            "text": [f"cold {at}" if at else None for at in range(3000)],
        }
    )
    pyarrow.parquet.write_table(before, content := io.BytesIO(), row_group_size=700)
    after = pyarrow.parquet.ParquetFile(io.BytesIO(transfer(content.getvalue(), "a.parquet"))).read()
    assert after.select(before.column_names).equals(before)
    assert after["text_pos"].to_pylist() == ["", *(f"COLD {at}" for at in range(1, 3000))]


def with_copies(path, label="-1"):
    """Each row, and then a copy of the first with another text and label."""
    source, out = Input(str(path), ReadingOptions()), path.with_name(f"new-{path.name}")
    with source.open() as stream:
        table = source.table(stream)
        with open_writer(out, table, {"source_row": int, "quality": float}) as writer:
            records = list(source.records(table))
            for row, text in records:
                writer.write(row, None if text is None else [None, None])
            first = next(row for row, text in records if text is not None)
            writer.append(
                first, {table.text_column: '=So "hot", yes', 1 - table.text_column: label}, [1, 0.5]
            )
    return out


COPY = {"text": '=So "hot", yes', "label": -1, "source_row": 1, "quality": 0.5}
ORIGINAL = {"text": "So cold.", "label": 0, "source_row": None, "quality": None}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            'text;label;id\r\nSo cold.;0;"a;b"',
            'text;label;id;source_row;quality\r\nSo cold.;0;"a;b";;\r\n'
            '"\'=So ""hot"", yes";-1;"a;b";1;0.5\r\n',
        ),
        ("a.jsonl", '{"text": "So cold.", "label": 0}', f"{json.dumps(ORIGINAL)}\n{json.dumps(COPY)}\n"),
        ("a.json", '[{"text": "So cold.", "label": 0}]', f"[{json.dumps(ORIGINAL)},\n{json.dumps(COPY)}]"),
        ("a.txt", "__label__0 So cold.", '__label__0 So cold.\n__label__-1 =So "hot", yes\n'),
    ],
)
def test_copies_are_appended_in_the_format_of_the_table(tmp_path, name, before, after):
    (tmp_path / name).write_bytes(before.encode())
    assert with_copies(tmp_path / name).read_bytes().decode() == after


@pytest.mark.parametrize("label", ["+", "-", "+1"])
def test_a_copy_has_its_label_as_the_table_spells_it(tmp_path, label):
    (tmp_path / "a.csv").write_text("text,label\nSo cold.,0")
    assert with_copies(tmp_path / "a.csv", label).read_text().endswith(f",{label},1,0.5\n")


def test_copies_in_a_workbook_are_shown_and_replace_no_formula(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in ["text", "label"], ["So cold.", 0], [None, '=IF(A3="","",1)']:
        sheet.append(row)
    sheet.row_dimensions[2].hidden = True
    book.save(tmp_path / "a.xlsx")
    after = openpyxl.load_workbook(with_copies(tmp_path / "a.xlsx")).active
    assert list(after.values)[2:] == [(None, '=IF(A3="","",1)', None, None), tuple(COPY.values())]
    assert not after.row_dimensions[4].hidden


@pytest.mark.parametrize(
    "labels",
    [
        pyarrow.array([0], pyarrow.int8()),
        pyarrow.array(["0"]).dictionary_encode(),
        pyarrow.array(["0"], pyarrow.string_view()),
    ],
)
def test_copies_in_parquet_keep_the_type_of_the_label(tmp_path, labels):
    pyarrow.parquet.write_table(
        pyarrow.table({"text": ["So cold."], "label": labels}), tmp_path / "a.parquet"
    )
    after = pyarrow.parquet.read_table(with_copies(tmp_path / "a.parquet"))
    assert after["label"].type == labels.type
    assert [row | {"label": int(row["label"])} for row in after.to_pylist()] == [ORIGINAL, COPY]
