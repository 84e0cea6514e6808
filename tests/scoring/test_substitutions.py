import pytest

from mask_transformer_plugin.scoring.substitutions import (
    SubstitutionTable,
    load_substitutions,
    save_substitutions,
)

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
