"""A file without a byte-order mark or `--encoding` is UTF-8 or Windows-1252, or is refused."""

import io
import os
from types import SimpleNamespace

import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.files.records import Input
from mask_transformer_plugin.files.table import ReadingOptions
from mask_transformer_plugin.files.writers import Destination, open_writer
from mask_transformer_plugin.inference.streaming import process_file

PLAIN = "It was cold, and we had waited for more than an hour before it came to the table.\n"
# The third puts the next line's fourth byte last in a block.
STARTS = pytest.mark.parametrize(
    "start", ["", PLAIN * 2000, "a" * 65531 + "\n"], ids=["first", "late", "edge"]
)


def texts(path, **options):
    return list(Input(str(path), ReadingOptions(**options)).texts())


def accent(texts):
    return [SimpleNamespace(source=text, text=text.replace("cold", "glacé"), status=None) for text in texts]


@STARTS
@pytest.mark.parametrize(
    "text",
    [
        "Café’s “best”, ½ off",
        "1,£5",
        "5½ stars ® ™",
        "Déjà fermé à Noël, sans prévenir",
        "Schön, aber „groß“",
    ],
)
def test_windows_1252_is_read_and_written_back_with_one_warning(tmp_path, caplog, start, text):
    (path := tmp_path / "a.txt").write_text(start + text + "\n", "cp1252")
    process_file(accent, Input(str(path), ReadingOptions()), Destination(tmp_path / "b.txt"), workers=1)
    assert (tmp_path / "b.txt").read_text("cp1252") == start.replace("cold", "glacé") + text + "\n"
    (warning,) = caplog.messages
    assert "Windows-1252" in warning and "--encoding" in warning
    assert texts(path)[-1] == text


def test_a_short_line_is_judged_with_those_around_it(tmp_path):
    (path := tmp_path / "a.txt").write_text(PLAIN + "Été à Noël", "cp1252")
    assert texts(path)[-1] == "Été à Noël"


@STARTS
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Суп был совсем холодный.", "cp1251"),
        ("スープは冷たかった。", "shift-jis"),
        ("Très bon", "mac-roman"),
    ],
)
def test_another_encoding_is_refused_until_it_is_named(tmp_path, start, text, encoding):
    (path := tmp_path / "a.txt").write_text(start + text + "\n" + PLAIN * 50, encoding)
    with pytest.raises(InputError, match=f"line {len(start.splitlines()) + 1}: byte .* --encoding"):
        texts(path)
    assert text in texts(path, encoding=encoding)


@pytest.mark.parametrize("between", [" ", "\n", "\n" + PLAIN * 2000], ids=["line", "block", "far"])
@pytest.mark.parametrize("order", [1, -1])
def test_utf_8_with_a_damaged_byte_is_refused(tmp_path, between, order):
    parts = [b"The caf\xe9 was shut.", "It’s a pity.".encode()][::order]
    (path := tmp_path / "a.txt").write_bytes(between.encode().join(parts))
    with pytest.raises(InputError, match="byte .* --encoding"):
        texts(path)


def test_each_layout_of_a_corpus_warns_once_for_a_file(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("text,label\nSo cold.,neg\nA fine café.,pos\n", "cp1252")
    for style, text in ("neg", "So cold."), ("pos", "A fine café."):
        (folder := tmp_path / "documents" / style).mkdir(parents=True)
        (folder / "1.txt").write_text(text, "cp1252")
    pairs = [f"{style}={tmp_path}/documents/{style}/1.txt" for style in ("neg", "pos")]
    for sources in [str(tmp_path / "a.csv")], [str(tmp_path / "documents")], pairs:
        caplog.clear()
        assert read_corpus(sources).splits["train"]["pos"] == ["A fine café."]
        assert caplog.text.count("Windows-1252") == 1


def test_a_pipe_is_never_answered_in_two_encodings(tmp_path):
    (reading, writing), source = os.pipe(), Input("-", ReadingOptions())
    os.write(writing, b"So cold.\n")
    with (
        io.BufferedReader(io.FileIO(reading)) as stream,
        pytest.raises(InputError, match="--encoding cp1252"),
    ):
        table = source.table(stream)
        os.write(writing, "The café was shut.\n".encode("cp1252"))
        os.close(writing)
        with open_writer(tmp_path / "b.txt", table, {}) as writer:
            for row in table.rows:
                writer.write(row, ["Glacé."])
