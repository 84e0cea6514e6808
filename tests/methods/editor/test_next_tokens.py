"""The shortlist, on a vocabulary of six tokens of which the first three are common."""

import math

import pytest
import torch

from mask_transformer_plugin.methods.editor.next_tokens import Logits, Shortlist, next_tokens


def choose(chances, costs, *, shortlisted=True):
    """Each path's two best tokens, their chances, and the paths that needed the whole vocabulary."""
    logits, asked = torch.tensor(chances).log(), []

    def of_paths(rows):
        asked.extend(rows.tolist())
        return logits[rows]

    shortlist = Shortlist(logits[:, :3], lambda tokens: logits.gather(1, tokens)) if shortlisted else None
    charged, nats = (torch.tensor([list(part(own)) for own in costs]) for part in (dict.keys, dict.values))
    found = next_tokens(Logits(of_paths, shortlist), charged, nats, 2)
    return found.tokens.tolist(), found.log_probabilities.exp(), asked


def test_a_sure_copy_of_a_common_or_a_rare_token_needs_only_the_shortlist():
    chances = [[0.02, 0.9, 0.04, 0.02, 0.01, 0.01], [0.02, 0.01, 0.04, 0.02, 0.01, 0.9]]
    tokens, found, asked = choose(chances, [{1: 0.0, 5: 0.0}] * 2)
    assert (tokens, asked) == ([[1, 2], [5, 2]], [])
    assert found.flatten().tolist() == pytest.approx([0.9 / 0.97, 0.04 / 0.97] * 2)


@pytest.mark.parametrize(
    ("chances", "cost", "wanted"),
    [
        ([0.1, 0.2, 0.1, 0.5, 0.05, 0.05], 0.0, [3, 1]),  # the copy is in doubt
        ([0.3, 0.005, 0.005, 0.6, 0.08, 0.01], 0.0, [3, 0]),  # a new word leads the shortlist
        ([0.01, 0.9, 0.02, 0.05, 0.01, 0.01], 3.5, [3, 1]),  # the copy is likely, but costs much
        ([0.01, 0.9, 0.02, 0.05, 0.01, 0.01], math.inf, [3, 2]),
    ],
)
def test_any_other_path_gets_the_exact_choices(chances, cost, wanted):
    sure, costs = [0.02, 0.9, 0.04, 0.02, 0.01, 0.01], [{1: 0.0, 5: 0.0}, {1: cost, 5: 0.0}]
    for shortlisted, paths in ((True, [1]), (False, [0, 1])):
        tokens, found, asked = choose([sure, chances], costs, shortlisted=shortlisted)
        assert (tokens, asked) == ([[1, 2], wanted], paths)
        assert found[1].tolist() == pytest.approx([chances[token] for token in wanted], rel=1e-5)
