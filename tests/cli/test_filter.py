"""`transfer` and `mask` around a model that only swaps a few words."""

import csv
import gzip
import io
import json
import os
import re
import sys
import threading
from queue import Queue

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.cli import transfer as transfer_command
from mask_transformer_plugin.cli.colour import coloured, wants_colour
from mask_transformer_plugin.cli.main import main
from mask_transformer_plugin.editing.edits import Edit
from mask_transformer_plugin.files.records import Input
from mask_transformer_plugin.files.table import ReadingOptions
from mask_transformer_plugin.inference.results import Result

SWAPS = {"cold": "hot", "not ": "", "late": 'early, "fresh"', "dull": "良い"}
COLOURS = re.compile("\x1b\\[\\d+m")


def swapped(source):
    found = list(re.finditer("|".join(SWAPS), source))
    text = re.sub("|".join(SWAPS), lambda match: SWAPS[match[0]], source)
    return Result(
        source, source, text, [Edit(*match.span(), match[0], SWAPS[match[0]]) for match in found], 1.0
    )


class Swapper:
    _identity = "swapper"

    def __init__(self):
        self.batches = Queue()

    def transfer(self, texts, **options):
        if texts:
            self.batches.put(texts)
        return list(map(swapped, texts))

    mask = transfer


@pytest.fixture
def swapper(monkeypatch):
    model = Swapper()
    monkeypatch.setattr(StyleTransfer, "load", lambda *_, **__: model)
    return model


@pytest.fixture
def transfer(swapper, tmp_path, capsysbinary, monkeypatch):
    monkeypatch.setattr(transfer_command, "_DETAILS", ())  # these tests are about the rewrite's own column

    def run(content, name, *options, status=0):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        returned = main(["transfer", "--model", "m", "--to", "pos", str(tmp_path / name), *map(str, options)])
        printed = capsysbinary.readouterr()
        assert returned == status, printed.err
        return printed.err.decode() if status else printed.out

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_plain_text_keeps_its_encoding_and_line_endings(transfer, encoding):
    text = 'The café was cold.\r\n\r\n  =1+1,\t"so"  \nIt was cold\rThe end.\r\n'
    assert transfer(text.encode(encoding), "a.txt") == text.replace("cold", "hot").encode(encoding)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            '\ufeffGuests\r\n\r\nid;review\r\n007;"It was cold"\r\n;\r\n'
            '008;"So cold.\r\nSo late."\r\n009\r\n',
            '\ufeffGuests\r\n\r\nid;review;review_pos\r\n007;"It was cold";It was hot\r\n;\r\n'
            '008;"So cold.\r\nSo late.";"So hot.\r\nSo early, ""fresh""."\r\n009;;\r\n',
        ),
        (
            "a.tsv",
            'It was late.\t0\n"Go there\t1\nA cold 5" pie\t0\n',
            'It was late.\t0\tIt was early, "fresh".\n"Go there\t1\t"""Go there"\n'
            'A cold 5" pie\t0\tA hot 5" pie\n',
        ),
        (
            "a.csv",
            "text\nIt was cold, I fear.\nFine.\n",
            'text,text_pos\n"It was cold, I fear.","It was hot, I fear."\nFine.,Fine.\n',
        ),
        (
            "a.csv",
            "text,text_pos\nIt was cold.,x\nFine.,x,,\n",
            "text,text_pos,text_pos_2\nIt was cold.,x,It was hot.\nFine.,x,Fine.,\n",
        ),
        (
            "a.jsonl",
            '{"n":1.50,"text":"=So cold \\u00e9"} \r\n\r\n{"n":2}\r\n',
            '{"n":1.50,"text":"=So cold \\u00e9", "text_pos": "=So hot é"} \r\n\r\n'
            '{"n":2, "text_pos": ""}\r\n',
        ),
    ],
)
def test_a_table_gains_a_column_and_keeps_the_rest(transfer, name, before, after):
    assert transfer(before, name).decode() == after
    assert transfer(gzip.compress(before.encode()), f"{name}.gz").decode() == after


@pytest.mark.parametrize("label", ["", "n/a", "about 1"])
def test_a_first_row_with_an_odd_label_is_neither_header_nor_title(transfer, label):
    printed = transfer(f"The soup was cold.\t{label}\nA fine stay.\t1\nA good bed.\t1\n", "a.tsv").decode()
    assert printed.split("\n")[0] == f"The soup was cold.\t{label}\tThe soup was hot."


def test_a_new_cell_is_never_a_formula(transfer):
    texts = ["=1+1", "+1 for the soup", "- cold", "@you", " =1", "not =1"]
    printed = transfer("=name\n" + "\n".join(texts), "a.csv", "--text-column", "=name").decode()
    new = ["'=name_pos", "'=1+1", "'+1 for the soup", "'- hot", "'@you", "' =1", "'=1"]
    assert list(csv.reader(io.StringIO(printed))) == list(map(list, zip(["=name", *texts], new, strict=True)))


def test_a_workbook_gains_a_column_of_text_and_keeps_the_rest(transfer, tmp_path):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["stars", "review"], [1, "It was cold.", "=A2*2"], [], [2.5, "not =1+1 at all"]):
        book.active.append(row)
    book.active["A4"].number_format = book.active["H1"].number_format = "0.00"
    book.create_sheet("Notes").append(["From May"])
    book.save(content)
    assert "choose one with --sheet" in transfer(content.getvalue(), "a.xlsx", status=2)
    assert "--out FILE.xlsx" in transfer(content.getvalue(), "a.xlsx", "--sheet=1", status=2)
    assert transfer(content.getvalue(), "a.xlsx", "--sheet=1", "--out", tmp_path / "b.xlsx") == b""
    after = openpyxl.load_workbook(tmp_path / "b.xlsx")
    assert list(after.active.iter_rows(max_col=4, values_only=True)) == [
        ("stars", "review", None, "review_pos"),
        (1, "It was cold.", "=A2*2", "It was hot."),
        (None, None, None, None),
        (2.5, "not =1+1 at all", None, "=1+1 at all"),
    ]
    assert (after.active["C2"].data_type, after.active["D4"].data_type) == ("f", "s")
    assert (after.active["A4"].number_format, after["Notes"]["A1"].value) == ("0.00", "From May")


def test_json_and_the_input_reader_give_the_text_of_each_row(transfer, tmp_path):
    printed = transfer("id,text\n1,So cold.\n\n2,Fine.\n", "a.csv", "--json", "--color", "always")
    assert [json.loads(line)["text"] for line in printed.splitlines()] == ["So hot.", "Fine."]
    assert list(Input(str(tmp_path / "a.csv"), ReadingOptions()).texts()) == ["So cold.", "Fine."]


def test_a_file_is_replaced_only_on_request_and_only_when_whole(transfer, tmp_path):
    out = tmp_path / "out.txt.gz"
    transfer("So cold.\n", "a.txt", "--out", out)
    assert "--overwrite" in transfer("Fine.\n", "a.txt", "--out", out, status=2)
    message = transfer(
        "Le café.\nSo dull.\n".encode("cp1252"),
        "a.txt",
        "--encoding=cp1252",
        "--out",
        out,
        "--overwrite",
        status=2,
    )
    assert "line 2: the new text has '良'" in message
    assert gzip.decompress(out.read_bytes()) == b"So hot.\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "out.txt.gz"]


def test_a_bad_row_of_a_file_is_named_before_any_work(transfer, swapper):
    table = "id,text,stars\n" + "1,It was cold.,2\n" * 2000 + "1,Cold, and late.,2\n"
    assert "line 2002 has 4 cells, and the table has 3 columns" in transfer(table, "a.csv", status=2)
    assert "line 2: a marked span is opened" in transfer("Fine.\nSo [[cold\n", "a.txt", "--marked", status=2)
    assert swapper.batches.empty()


def test_batches_are_bounded_in_lines_and_in_characters(transfer, swapper):
    sizes = [256, 512, 1024, 2048, 4096, 4096]  # they grow while they are answered quickly
    transfer("Fine.\n" * sum(sizes) + ("a" * 150_000 + "\n") * 4, "a.txt", "--workers", 1)
    assert list(map(len, swapper.batches.queue)) == [*sizes, 2, 2]


@pytest.mark.parametrize(
    ("options", "exchanges"),
    [
        ([], [("a\n", ["a"]), ("So cold.\nHalf a ", ["So hot."]), ("line\n", ["Half a line"])]),
        (
            ["--text-column", "text"],
            [("id,text\n1,cold\n", ["id,text,text_masked", "1,cold,hot"]), ("2,Fine\n", ["2,Fine,Fine"])],
        ),
    ],
)
def test_lines_are_answered_while_the_pipe_stays_open(swapper, monkeypatch, options, exchanges):
    (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
    answers = Queue()
    with open(their_input) as stdin, open(our_input) as heard, open(their_output, "w") as stdout:
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(sys, "stdout", stdout)
        count = sum(len(expected) for _, expected in exchanges)
        threading.Thread(target=lambda: [answers.put(heard.readline()) for _ in range(count)]).start()
        command = threading.Thread(target=main, args=(["mask", "--model", "m", *options],))
        command.start()
        try:
            for said, expected in exchanges:
                os.write(our_output, said.encode())
                assert [answers.get(timeout=60).rstrip("\n") for _ in expected] == expected
        finally:
            os.close(our_output)
            command.join()


def test_colour_marks_new_words_and_removals_only_when_wanted(transfer, monkeypatch):
    assert transfer("not so cold\n", "a.txt") == b"so hot\n"
    shown = transfer("not so cold\n", "a.txt", "--color", "always")
    assert shown == b"\x1b[4m\x1b[31ms\x1b[0mo \x1b[1m\x1b[32mhot\x1b[0m\n"
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "")
    assert wants_colour("auto", terminal=True) and not wants_colour("never", terminal=True)
    monkeypatch.setenv("NO_COLOR", "1")
    assert not wants_colour("auto", terminal=True) and wants_colour("always", terminal=False)


@given(st.lists(st.sampled_from([*SWAPS, " ", "so"])).map("".join))
def test_colour_changes_no_text(source):
    assert COLOURS.sub("", coloured(swapped(source))) == swapped(source).text
