from types import SimpleNamespace

import pytest

from mask_transformer_plugin.scoring.overlap import NgramOverlap
from mask_transformer_plugin.scoring.protocols import Scorers
from mask_transformer_plugin.search.candidates import Candidate


def text_of(letters):
    return Candidate(" ".join(letters), tuple(letters))


def overlap(source, output):
    (value,) = NgramOverlap().compare([text_of(source)], [text_of(output)])
    return value


def test_ngram_overlap_is_the_geometric_mean_of_f1_over_four_orders():
    by_hand = (0.81 * 0.76 * (2 / 3 + 0.01) * 0.51) ** 0.25  # 4 of 5, 3 of 4, 2 of 3, 1 of 2
    assert overlap("abcde", "abcdx") == pytest.approx(by_hand)


def test_a_phrase_that_is_written_twice_costs_overlap():
    assert overlap("abcdx", "abcdcd") < 0.8 * overlap("abcdx", "abcd")


class Signing:
    """It answers every protocol with its own name and the text."""

    def __init__(self, name):
        self.name, self.reads = name, 0

    def score(self, texts):
        self.reads += 1
        return [
            SimpleNamespace(
                **{part: f"{part} of {each.text} by {self.name}" for part in ("styles", "words", "attention")}
            )
            for each in texts
        ]


@pytest.mark.parametrize("names", ["aaa", "aba", "abb", "abc"])
def test_each_role_is_answered_by_its_scorer_and_each_object_reads_once(names):
    objects = {name: Signing(name) for name in names}
    found = Scorers(*map(objects.get, names), meaning=None, statistics=None).score(
        [text_of("x"), text_of("y")]
    )
    assert [each.reads for each in objects.values()] == [1] * len(objects)
    assert found == [
        (
            f"styles of {text} by {names[0]}",
            f"words of {text} by {names[1]}",
            f"attention of {text} by {names[2]}",
        )
        for text in "xy"
    ]
