import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus
from mask_transformer_plugin.corpus.synthetic_grammar import STYLES
from mask_transformer_plugin.errors import InputError

RECIPE = Path(__file__).parents[2] / "preprocess" / "make_synthetic_corpus.py"
SMALL = {"train": 20, "valid": 4, "test": 2}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def run_recipe(*args):
    return subprocess.run([sys.executable, RECIPE, *args], capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic")
    result = run_recipe(folder, "--styles", *STYLES)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="module")
def corpus(folder):
    return read_corpus([str(folder)])


@pytest.fixture(scope="module")
def sentences(corpus):
    return [line for split in corpus.splits.values() for lines in split.values() for line in lines]


def test_layout_and_sizes(folder, corpus):
    for split, count in {"train": 4000, "valid": 200, "test": 100}.items():
        assert {style: len(corpus.splits[split][style]) for style in STYLES} == dict.fromkeys(STYLES, count)
    assert "synthetic" in (folder / "README.txt").read_text()


def test_no_sentence_occurs_twice(sentences):
    assert len(set(sentences)) == len(sentences)


def test_sentences_are_varied_prose(sentences):
    assert [line for line in sentences if not re.fullmatch(r"[A-Z]([\w$']|[,:]? (?=\w|\$))+[.!]", line)] == []
    assert {len(line.split()) for line in sentences} <= set(range(4, 19))
    assert len(set(re.findall(r"[a-z']+", " ".join(sentences).lower()))) > 500


def test_articles_and_number_agree(sentences):
    text = "\n".join(sentences).lower()
    assert re.findall(r"\ba (?!use)[aeiou]\w+|\ban (?:use|[^aeiou])\w+", text) == []
    assert (
        re.findall(r"(?:fries|towels|jokes) was|(?:soup|battery) were|\ban? \w+ (?:fries|bread)", text) == []
    )
    assert all(phrase in text for phrase in ("an awful", "a useless", "fries were", "wasn't fresh"))


def test_style_sits_in_the_spots_and_not_in_the_content(corpus):
    negative, positive = (
        Counter(re.findall(r"\w+", " ".join(corpus.splits["train"][style]))) for style in STYLES[:2]
    )
    assert negative["hated"] > 50 and positive["hated"] == 0
    assert positive["loved"] > 50 and negative["loved"] == 0
    for word in ("soup", "battery", "sister", "Friday", "Paris", "three", "waiter", "and"):
        total = negative[word] + positive[word]
        assert total > 20
        assert abs(negative[word] - positive[word]) < 4 * total**0.5  # four standard deviations


def test_the_seed_decides_the_corpus(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        write_synthetic_corpus(tmp_path / name, seed=seed, **SMALL)
    first, again, other = (contents(tmp_path / name) for name in ("first", "again", "other"))
    assert first == again
    assert first["train.negative.txt"] != other["train.negative.txt"]


def test_a_second_run_writes_only_what_is_missing(tmp_path):
    write_synthetic_corpus(tmp_path, **SMALL)
    before = contents(tmp_path)
    (tmp_path / "test.positive.txt").unlink()
    written = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    write_synthetic_corpus(tmp_path, **SMALL)
    assert contents(tmp_path) == before
    assert {path: path.stat().st_ino for path in written} == written


@pytest.mark.parametrize("name", ["notes.txt", "train.negative.txt"])
def test_a_folder_with_something_else_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"holds something else .{name}"):
        write_synthetic_corpus(tmp_path, **SMALL)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_file_as_the_folder_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="cannot write to"):
        write_synthetic_corpus(tmp_path / "file", **SMALL)


def test_an_empty_split_has_no_files(tmp_path):
    write_synthetic_corpus(tmp_path, train=5, valid=0, test=0)
    assert list(read_corpus([str(tmp_path)]).splits) == ["train"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"styles": ["negative", "angry"]}, "unknown style 'angry'"),
        ({"styles": ["negative", "negative"]}, "each once"),
        ({"train": 0}, "at least one sentence"),
        ({"valid": -1}, "negative"),
        ({"train": 10**7}, "at most"),
    ],
)
def test_bad_requests_are_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        write_synthetic_corpus(tmp_path, **options)


def test_the_recipe_exits_2_on_bad_input(tmp_path):
    result = run_recipe(tmp_path, "--styles", "neutral")
    assert result.returncode == 2
    assert "at least two styles" in result.stderr and "Traceback" not in result.stderr
