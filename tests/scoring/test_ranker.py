import math
import random

import numpy as np
import pytest
import torch
from pytest import approx

from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.scoring.language_model import StyleLanguageModel
from mask_transformer_plugin.scoring.protocols import CandidateScores
from mask_transformer_plugin.scoring.ranker_training import calibration_weights
from mask_transformer_plugin.search.candidates import Candidate


@pytest.fixture(scope="module")
def ranker(prepared):
    return PreparedFolder(prepared).preprocessor.ranker


def test_the_language_model_is_a_distribution_over_the_next_word_and_ignores_padding():
    model, style = StyleLanguageModel(vocabulary_size=5, num_styles=3, dim=8).eval(), torch.tensor([2])
    after_a_word = model(torch.tensor([[3, word] for word in range(5)]), style.expand(5))  # 0 ends it
    assert after_a_word[:, 1].exp().sum().item() == approx(1)
    assert after_a_word[0].tolist() == approx([*model(torch.tensor([[3]]), style)[0].tolist(), 0], abs=1e-6)
    assert not torch.allclose(model(torch.tensor([[3]]), style), model(torch.tensor([[3]]), style - 1))


@pytest.mark.parametrize(("vocabulary", "count"), [(4, 1000), (3000, 40), (5, 1)])
def test_reading_each_prefix_once_gives_what_reading_each_sentence_does(vocabulary, count):
    model, rng = StyleLanguageModel(vocabulary, num_styles=3, dim=8).eval(), random.Random(0)
    sentences = [rng.choices(range(1, vocabulary), k=rng.randint(1, 6)) for _ in range(count)]
    for ids, table in zip(sentences, model.in_every_style(sentences), strict=True):
        assert table == approx(model(torch.tensor([ids] * 3), torch.arange(3)).detach().numpy(), abs=1e-5)


def test_long_sentences_are_read_in_smaller_batches():
    model, rng, rows = StyleLanguageModel(50, num_styles=2, dim=8).eval(), random.Random(0), []
    model.output.register_forward_pre_hook(lambda layer, inputs: rows.append(len(inputs[0])))
    model.in_every_style([rng.choices(range(1, 50), k=100) for _ in range(200)])
    assert max(rows) < 2 * 3300 < sum(rows)


def test_a_text_is_read_once_while_the_ranker_remembers_and_afresh_afterwards(ranker, monkeypatch):
    soup, empty, evidence, read = Candidate("soup", ("soup",)), Candidate("", ()), ranker.evidence, []
    monkeypatch.setattr(ranker, "evidence", lambda sentences: read.append(sentences) or evidence(sentences))
    with ranker.memo.remembering():
        first, again = ranker.score([soup, soup])
        assert ranker.score([empty, soup])[1] is first is again
        ranker.score([soup])
    ranker.score([soup])
    assert read == [[soup.keys], [()], [soup.keys]]


def test_the_ranker_knows_style_and_word_order(ranker):
    texts = ["the soup was awful .", "the soup was delicious .", "delicious was the . soup"]
    awful, delicious, shuffled = ranker.score([Candidate(text, tuple(text.split())) for text in texts])
    assert awful.confidence(0) > 0.9 and delicious.confidence(1) > 0.9
    assert delicious.words[1].sum() > shuffled.words[1].sum() + 5


def test_log_odds_set_a_style_against_all_the_others():
    assert CandidateScores(np.log([0.1, 0.6, 0.3]), np.zeros((3, 1)), []).log_odds(1) == approx(
        math.log(0.6 / 0.4)
    )


def test_calibration_cools_an_overconfident_network_and_ignores_a_useless_one():
    true_logits = 2 * torch.randn(20_000, 3)
    styles = torch.multinomial(true_logits.softmax(dim=1), 1)[:, 0].tolist()
    evidence = torch.stack([4 * true_logits, torch.randn(20_000, 3)], dim=2)
    assert calibration_weights(evidence, styles).tolist() == approx([0.25, 0], abs=0.02)


def test_a_small_split_without_errors_gives_no_certainty():
    evidence = torch.tensor([[1.0, 0.0], [0.0, 1.0]]).repeat(4, 1).unsqueeze(2)
    assert calibration_weights(evidence, [0, 1] * 4).sigmoid().item() == approx(9 / 10, abs=1e-3)
