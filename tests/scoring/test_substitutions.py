import math
import random

import pytest

from mask_transformer_plugin.scoring.substitutions import (
    SubstitutionTable,
    load_substitutions,
    save_substitutions,
)
from mask_transformer_plugin.search.candidates import Request
from mask_transformer_plugin.search.substitution import substitute
from mask_transformer_plugin.text.words import split_words

PAIRS = [
    ("the soup was cold", "the soup was hot"),
    ("a cold welcome", "a warm welcome"),
    ("the tea was cold", "the tea was hot"),
    ("we sat down", "we sat down"),
]


@pytest.fixture(scope="module")
def table():
    return SubstitutionTable.learn([tuple(tuple(text.split()) for text in pair) for pair in PAIRS])


def test_an_edit_s_chance_is_its_share_in_the_most_telling_context(table):
    found = {each.new: each.chance for each in table.substitutions(("it", "was", "cold"))}
    assert found == {
        ("hot",): pytest.approx(2 / 3, abs=1e-3),
        ("warm",): 1 / 4,
    }  # one more is counted as unseen


def test_the_chance_that_a_word_changes_is_smoothed_towards_the_mean(table):
    mean = 3 / 15
    chances = [table.must_change(key) for key in ("cold", "the", "unseen")]
    assert chances == pytest.approx([(3 + mean) / 4, mean / 3, mean])


def test_texts_that_stay_tell_which_words_are_usual_without_style(table):
    assert table.without_style == pytest.approx(dict.fromkeys(("we", "sat", "down"), 1 / 3))


def test_a_stored_table_gives_the_same_edits(table, tmp_path):
    save_substitutions({(0, 1): table}, tmp_path / "table")
    keys = ("a", "cold", "day")
    assert load_substitutions(tmp_path / "table")[0, 1].substitutions(keys) == table.substitutions(keys) != []


@pytest.mark.parametrize("seed", range(10))
def test_the_likeliest_rewrites_are_those_that_trying_every_set_of_edits_finds(seed):
    rng, keys = random.Random(seed), tuple("abcde")
    replacements = {
        f"\t{' '.join(keys[first : first + length])}\t": {
            f"{letter}{keys[first] * length}": rng.random() for letter in "uvwxyz"
        }
        for length in (1, 2)
        for first in range(len(keys) + 1 - length)
    }
    replacements |= {f"{key}\t\t": {f"after{key}": rng.random()} for key in keys}
    replacements["\tc\t"][""] = rng.random()
    table = SubstitutionTable(replacements, {key: (rng.randrange(10), 10) for key in keys}, {})
    edits, staying = table.substitutions(keys), [*(1 - table.must_change(key) for key in keys), 1]
    assert len(edits) == 9 * 6 + 5 + 1

    def chances(at):
        """Of every way to go on from a word, before which no edit ends."""
        if at > len(keys):
            return [1.0]
        found = [staying[at] * rest for rest in chances(at + 1)]
        for edit in (each for each in edits if each.first == at):
            found += [edit.chance * staying[edit.last] * rest for rest in chances(edit.last + 1)]
        return found

    text = " ".join(keys)
    found = substitute(Request(text, split_words(text), text, keys, 0, 1, None), table, 4)
    edited = sorted(chances(0)[1:], reverse=True)  # the first leaves every word
    assert [math.exp(each.score) for each in found] == pytest.approx(edited[:4])
