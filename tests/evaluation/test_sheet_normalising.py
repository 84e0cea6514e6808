"""Texts that differ only in form become one text, and faults stay."""

import pytest

from mask_transformer_plugin.evaluation.ratings.normalise import normalise


@pytest.mark.parametrize(
    ("expected", "forms"),
    [
        ("i didn't go .", ["I didn’t go.", "i did n't go .", "i did n ' t go .", "i didn ' t go ."]),
        ("i didn't go .", ["i did n t go .", "i didn t go .", "i didn 't go .", " i\tdid\u200bn't  go ."]),
        (
            "it's joe's , i can't",
            ["It's Joe's, I can't", "it 's joe ' s , i ca n't", "it s joe 's , i can t"],
        ),
        (
            'a " deal " ...',
            ["A “deal”…", "a `` deal '' ...", "a ` ` deal ' ' . . .", "a &quot;deal&quot;..."],
        ),
        ("so - so ( $ 4.50 )", ["So-so ($4.50)", "so — so -LRB- $ 4 . 50 -RRB-", "so -- so ( $ 4.50 )"]),
        ("cannot pay _num_ <unk>", ["can not pay _ num _ <UNK>", "Cannot pay _num_ [UNK]"]),
        ("汤太咸了,不好喝.", ["汤太咸了，不好喝。", "汤 太 咸 了 , 不 好 喝 。", "汤 太咸 了 ， 不 好喝 ."]),
        ('wie geht\'s , " süßer " ?', ["Wie geht’s, „Süßer“?", "wie geht 's , » su\u0308ßer « ?"]),
        ("", ["", " \u200b "]),
    ],
)
def test_forms_of_one_text_become_equal(expected, forms):
    assert {normalise(form) for form in [expected, *forms]} == {expected}


@pytest.mark.parametrize(
    "text",
    [
        "no final stop",
        "the the lid broke . .",
        "the lids n't fit",
        "it ca be used , , ever",
        "i dont like its lid",
        "नमस्ते , दुनिया",
        "great 👍🏽",
    ],
)
def test_faults_and_other_scripts_are_left_alone(text):
    assert normalise(text) == text


def test_case_can_be_kept():
    assert normalise("Kennen Sie sie? DON’T", keep_case=True) == "Kennen Sie sie ? DON'T"
