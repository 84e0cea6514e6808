import io

import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.corpus.corpus import hold_out_valid, read_corpus
from mask_transformer_plugin.corpus.directions import number_directions
from mask_transformer_plugin.evaluation.splits import CorpusSpec, read_splits
from mask_transformer_plugin.files.input_file import read_lines, stream_lines
from mask_transformer_plugin.files.table import ReadingOptions


def test_style_names_may_be_in_any_script_and_an_unread_file_is_named(tmp_path, caplog):
    for name in ("अच्छा", "坏", "v.formal"):
        (tmp_path / f"train.{name}.txt").write_text("text\n")
    assert read_corpus([str(tmp_path)]).styles == ("अच्छा", "坏")
    assert "train.v.formal.txt is not read" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_are_the_same_however_they_were_saved(encoding, ending):
    lines = ["café\x85noir", "", "last\u2028one"]
    stream = io.BufferedReader(io.BytesIO(ending.join(lines).encode(encoding)))
    assert list(stream_lines(stream, "file")) == lines


def test_a_bad_byte_is_named_with_its_line(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"fine\ncaf\xe9\n")
    with pytest.raises(InputError, match=r"a\.txt, line 2: byte 0xE9"):
        read_lines(tmp_path / "a.txt")


def test_pairs_are_read_and_blank_lines_counted(tmp_path, caplog):
    (tmp_path / "a").write_text("one\n\n two \n")
    (tmp_path / "b").write_text("three\n")
    corpus = read_corpus([f"rude={tmp_path / 'a'}", f"kind={tmp_path / 'b'}"])
    assert corpus.styles == ("kind", "rude")
    assert corpus.splits == {"train": {"kind": ["three"], "rude": ["one", "two"]}}
    assert "skipped 1 blank lines" in caplog.text


def test_a_held_out_split_shares_no_sentence_with_train(tmp_path):
    lines = [f"sentence {number}" for number in range(100)] * 2
    for style in "ab":
        (tmp_path / f"train.{style}.txt").write_text("\n".join(lines))
    (tmp_path / "valid.b.txt").write_text("given\n")
    splits = hold_out_valid(read_corpus([str(tmp_path)]), seed=1).splits
    assert (len(splits["valid"]["a"]), len(splits["train"]["a"])) == (5, 190)
    assert not set(splits["valid"]["a"]) & set(splits["train"]["a"])
    assert (splits["valid"]["b"], splits["train"]["b"]) == (["given"], lines)


def test_directions_are_numbered_by_source_then_target():
    directions = number_directions("abc", {"a": 2, "c": 1})
    expected = [("a", "b", [0, 1]), ("a", "c", [2, 3]), ("c", "a", [4]), ("c", "b", [5])]
    assert [(source, target, list(ids)) for source, target, ids in directions] == expected


@pytest.fixture
def films(tmp_path):
    files = {
        "neg/1.txt": "Dull.\r\nToo long.\r\n",
        "neg/old/2": "Bad.",
        "pos/1.txt": "Fun.",
        "unsup/1.txt": "Hm.",
    }
    for name, text in {**files, "pos/.DS_Store": "\0", "urls.txt": "x", "../test/neg/1.txt": "No."}.items():
        (path := (tmp_path / "train" / name).resolve()).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return tmp_path


def test_a_folder_for_each_style_has_a_file_for_each_text(films):
    train = {"neg": ["Dull.\nToo long.", "Bad."], "pos": ["Fun."], "unsup": ["Hm."]}
    assert read_corpus([str(films / "train")]).splits == {"train": train}
    assert read_corpus([str(films)]).splits == {"train": train, "test": {"neg": ["No."]}}
    assert read_splits(CorpusSpec([str(films)]), None, (), needs_train=True).split == "test"


def test_style_chooses_and_renames_folders(films, caplog):
    corpus = read_corpus([str(films)], ReadingOptions(styles=("bad=neg", "pos")))
    assert corpus.styles == ("bad", "pos") and "unsup is not read" in caplog.text
    with pytest.raises(InputError, match="no folder is named after a label of --style good"):
        read_corpus([str(films)], ReadingOptions(styles=("neg", "good")))
