"""A ready model gives away no sentence of the corpus that it learnt from."""

import io
import json
import re

import pytest
import torch
from support import ROOT

from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.shipped import READY_MODELS

_OPENING = 20  # characters


def openings_of(sentences):
    return {sentence[:_OPENING] for sentence in sentences if len(sentence.split()) >= 4}


def openings_in(data, openings):
    """Found anywhere, since in a binary file no space parts a sentence from the bytes around it."""
    text = data.replace("▁".encode(), b" ").decode("latin-1").lower()
    runs = [run for run in re.findall("[ -~]{7,}", text) if run.count(" ") >= 3]
    lengths = set(map(len, openings))
    return {run[at : at + length] for run in runs for at in range(len(run)) for length in lengths} & openings


def test_a_sentence_is_found_in_each_kind_of_file():
    sentence, archive = "the soup was cold", io.BytesIO()
    torch.save({"weights": torch.ones(9), "examples": [sentence]}, archive)
    subwords = b"\n\x17" + sentence.replace(" ", "▁").encode() + b"\x15"
    for data in (archive.getvalue(), json.dumps([sentence.capitalize()]).encode(), subwords):
        assert openings_in(data, openings_of([sentence, "the soup was hot"])) == {sentence}


@pytest.mark.parametrize(
    ("model", "corpus"), [("yelp", "yelp"), ("sentiment", "yelp"), ("polite", "paradetox")]
)
def test_a_ready_model_holds_no_sentence_of_its_corpus(yelp, model, corpus):
    files = list(yelp.with_name(corpus).glob("train.*.txt"))
    openings = openings_of(line.lower() for path in files for line in read_lines(path))
    assert openings
    for path in READY_MODELS[model].rglob("*"):
        if path.is_file() and path.name != "README.md":  # English prose has common phrases
            assert openings_in(path.read_bytes(), openings) == set(), path.name


def test_git_never_changes_the_line_endings_of_files_that_have_checksums():
    rules = (ROOT / ".gitattributes").read_text().splitlines()
    assert {"mask_transformer_plugin/shipped/** -text", "tests/stored/** -text"} <= set(rules)
