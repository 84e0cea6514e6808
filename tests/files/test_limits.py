import gzip
import io
import zipfile

import openpyxl
import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.files import limits
from mask_transformer_plugin.files.input_file import InputFile, open_file
from mask_transformer_plugin.files.workbook import Sheet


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


def test_a_workbook_merged_from_corner_to_corner_is_not_loaded(tmp_path):
    merged = b'</sheetData><mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>'
    path = changed_workbook(tmp_path / "a.xlsx", b"</sheetData>", merged)
    with open_file(path) as source, pytest.raises(InputError, match="1,000,000 merged cells"):
        Sheet(source, None).load_whole()


def test_entities_in_a_workbook_are_not_expanded(tmp_path):
    path = changed_workbook(
        tmp_path / "a.xlsx", b"<worksheet ", b'<!DOCTYPE w [<!ENTITY a "aa">]><worksheet '
    )
    with pytest.raises(InputError, match="is damaged"):
        read_corpus([str(path)])
