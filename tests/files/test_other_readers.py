"""Pairs, rating sheets and the dictionary are tables like any other."""

import io
import os

import openpyxl
import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.corpus.pairs import read_pairs
from mask_transformer_plugin.evaluation.ratings.spreadsheet import read_rows
from mask_transformer_plugin.files.records import Input
from mask_transformer_plugin.files.table import ReadingOptions
from mask_transformer_plugin.masking.dictionary import _read_rows

READERS = {
    "pairs": (
        lambda path: [list(pair.values()) for pair in read_pairs(path)],
        [["rude", "polite"], ["Fix it, you fool.", "Please fix it."], ["This is junk.", "It needs work."]],
    ),
    "sheet": (
        lambda path: [[row.item, *row.cells] for row in read_rows(path, ["style"])],
        [["item", "style"], ["1a", "1"], ["1b", "0"]],
    ),
    "dictionary": (
        lambda path: [cells for _, cells in _read_rows(path)],
        [["style", "phrase", "score"], ["neg", "so cold", "2"], ["pos", "lovely", "3"]],
    ),
}


@pytest.mark.parametrize("kind", READERS)
def test_each_reads_semicolons_and_workbooks_and_advises_no_option_that_it_lacks(tmp_path, kind):
    (read, rows), book = READERS[kind], openpyxl.Workbook()
    (tmp_path / "a.csv").write_text("".join(";".join(row) + "\r\n" for row in rows), "utf-16")
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.csv") == read(tmp_path / "a.xlsx") == rows[1:]
    book.copy_worksheet(book.active)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="does not apply to this file: save it as CSV"):
        read(tmp_path / "a.xlsx")


def test_a_rating_sheet_may_come_back_in_any_code_page(tmp_path):
    (tmp_path / "a.csv").write_text("item;text;style\n1a;Суп остыл;1\n", "cp1251")
    assert [(row.item, row.cells) for row in read_rows(tmp_path / "a.csv", ["style"])] == [("1a", ["1"])]


def test_a_pipe_that_claims_to_be_seekable_as_on_windows_is_read_only_once():
    class Pipe(io.BufferedReader):
        def seekable(self):
            return True

    reading, writing = os.pipe()
    os.write(writing, b"So cold.\n")
    os.close(writing)
    source = Input("-", ReadingOptions())
    with Pipe(io.FileIO(reading)) as stream:
        assert source.survey(stream) == (None, [], None)
        assert [text for _, text in source.records(source.table(stream))] == ["So cold."]


def test_a_column_for_each_style_is_a_corpus_of_pairs(tmp_path):
    (path := tmp_path / "a.tsv").write_text("".join("\t".join(row) + "\n" for row in READERS["pairs"][1]))
    corpus = read_corpus([str(path)])
    assert corpus.is_paired and corpus.splits["train"]["rude"] == ["Fix it, you fool.", "This is junk."]
