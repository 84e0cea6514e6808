import bz2
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pyarrow.parquet
import pytest

from mask_transformer_plugin import InputError, augment
from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.files import limits
from mask_transformer_plugin.files.input_file import InputFile
from mask_transformer_plugin.files.records import Input
from mask_transformer_plugin.files.table import ReadingOptions


def zipped(data):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", data)
    return content.getvalue()


def changed_workbook(path, old, new):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["The soup was cold.", "neg"])
    book.save(content)
    with zipfile.ZipFile(content) as before, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as after:
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new))
    return path


def test_a_line_at_the_limit_is_read_and_a_longer_one_stops_the_reading():
    longest = b"a" * limits.LONGEST_LINE
    stream = io.BufferedReader(io.BytesIO(longest + b"\r\n" + longest * 20))
    lines = InputFile(stream, "file", streamed=True).lines()
    assert len(next(lines)) == limits.LONGEST_LINE
    with pytest.raises(InputError, match="file, line 2 is over the limit of 1,000,000 characters"):
        next(lines)
    assert stream.tell() < 3 * limits.LONGEST_LINE


def test_a_small_file_that_unpacks_to_too_many_lines_is_refused(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"\n" * 1_000_000) * 1000)
    with pytest.raises(InputError, match="over the limit of 1,024 MiB unpacked or 20,000,000 lines"):
        read_corpus([str(tmp_path / "a.csv.gz")])


def test_the_size_of_a_corpus_is_limited_and_that_of_a_stream_is_not(monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FILE", 100)
    packed = gzip.compress(b"Cold soup.\n" * 100)
    assert len(list(InputFile(io.BufferedReader(io.BytesIO(packed)), "file", streamed=True).lines())) == 100
    with pytest.raises(InputError, match="over the limit"):
        InputFile(io.BufferedReader(io.BytesIO(packed)), "file")


def test_a_table_to_augment_is_limited_since_it_is_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FILE", 100)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"text,label\n" + b"Cold soup.,neg\n" * 100))
    with pytest.raises(InputError, match="over the limit"):
        augment(tmp_path / "a.csv.gz", model="yelp", out=tmp_path / "b.csv")


def test_a_quoted_cell_over_the_limit_is_not_cut_into_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_LINE", 100)
    (tmp_path / "a.csv").write_text("Cold soup.,a\nWarm bread.,b\n" * 20 + '"' + "Long.\n" * 30 + '",a\n')
    with pytest.raises(InputError, match="line 41: a quote is not closed within the limit"):
        read_corpus([str(tmp_path / "a.csv")])


def test_a_workbook_that_unpacks_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_WORKBOOK", 1 << 20)
    path = changed_workbook(tmp_path / "a.xlsx", b"<sheetData>", b"<sheetData>" + b" " * (1 << 20))
    with pytest.raises(InputError, match="over the limit of 1 MiB unpacked for a workbook"):
        read_corpus([str(path)])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize(
    "content", [b"Cold soup.\n" * 1000, b"[" + b'{"a": "Cold soup."},' * 1000], ids=["lines", "array"]
)
def test_every_packing_keeps_the_limit(tmp_path, monkeypatch, pack, content):
    monkeypatch.setattr(limits, "LARGEST_FILE", 5000)
    (tmp_path / "a").write_bytes(pack(content))
    with pytest.raises(InputError, match="over the limit"):
        read_corpus([str(tmp_path / "a")])


def test_a_json_array_may_fill_one_long_line_but_is_limited_even_as_a_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_LINE", 100)
    (tmp_path / "a").write_text(json.dumps([{"text": "Cold soup."}] * 10_000))
    source = Input(str(tmp_path / "a"), ReadingOptions())
    assert list(source.texts()) == ["Cold soup."] * 10_000
    monkeypatch.setattr(limits, "LARGEST_FILE", 100_000)
    with pytest.raises(InputError, match="over the limit"):
        list(source.texts())


def test_a_parquet_corpus_is_limited_by_what_it_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FILE", 5000)
    rows = pyarrow.table({"text": ["Cold soup."] * 1000, "label": ["a", "b"] * 500})
    pyarrow.parquet.write_table(rows, tmp_path / "a")
    assert (tmp_path / "a").stat().st_size < 5000
    with pytest.raises(InputError, match="over the limit"):
        read_corpus([str(tmp_path / "a")])


def test_entities_in_a_workbook_are_not_expanded(tmp_path):
    path = changed_workbook(
        tmp_path / "a.xlsx", b"<worksheet ", b'<!DOCTYPE w [<!ENTITY a "aa">]><worksheet '
    )
    with pytest.raises(InputError, match="is damaged"):
        read_corpus([str(path)])
