import math

import pytest
import torch
from pytest import approx
from support import SHORT_ROUNDS, build_trainer

from mask_transformer_plugin.methods.objective import other_styles, reconstruction_loss
from mask_transformer_plugin.methods.schedule import Phase
from mask_transformer_plugin.methods.transformer.discriminator import (
    conditional_cases,
    conditional_goal,
    multiclass_cases,
    multiclass_goal,
)
from mask_transformer_plugin.text.subwords import EOS, PAD

STYLES, TARGETS = torch.tensor([0, 2]), torch.tensor([1, 0])


def listed(case):
    return case.sentences, None if case.condition is None else case.condition.tolist(), case.labels.tolist()


def test_equation_11_is_the_negative_log_of_the_product_over_tokens():
    logits = torch.tensor([[[0.5, 0.1, 0.4], [0.2, 0.2, 0.6], [0.3, 0.3, 0.4]]]).log()
    assert reconstruction_loss(logits, torch.tensor([[0, 2, PAD]])).item() == approx(-math.log(0.5 * 0.6))


def test_the_labels_of_the_multiclass_discriminator_are_those_of_algorithm_1():
    cases = multiclass_cases("x", "y", "ŷ", STYLES, TARGETS)
    assert list(map(listed, cases)) == [("x", None, [1, 3]), ("y", None, [1, 3]), ("ŷ", None, [0, 0])]


def test_the_labels_of_the_conditional_discriminator_are_those_of_algorithm_1():
    cases = conditional_cases("x", "y", "ŷ", STYLES, TARGETS)
    true, false = [1, 1], [0, 0]
    expected = [("x", [0, 2], true), ("y", [0, 2], true), ("x", [1, 0], false), ("ŷ", [1, 0], false)]
    assert list(map(listed, cases)) == expected


def test_the_goals_of_the_generator_are_for_the_target_style():
    assert listed(conditional_goal("ŷ", TARGETS)) == ("ŷ", [1, 0], [1, 1])
    assert listed(multiclass_goal("ŷ", TARGETS)) == ("ŷ", None, [2, 1])


def test_the_target_is_any_style_but_the_source_style():
    styles = torch.arange(3).repeat(100)
    pairs = set(zip(styles.tolist(), other_styles(styles, 3).tolist(), strict=True))
    assert pairs == {(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)}


def with_fixed_probabilities(prepared, kind, probabilities):
    """A criterion whose discriminator gives every sentence the same class probabilities."""
    trainer, batches = build_trainer(prepared, *SHORT_ROUNDS, "--discriminator", kind)
    trainer.criterion.discriminator.output.weight.data.zero_()
    trainer.criterion.discriminator.output.bias.data = torch.tensor(probabilities).log()
    return trainer.criterion, trainer.model, next(batches)


def test_equations_9_and_12(prepared):
    criterion, model, batch = with_fixed_probabilities(prepared, "conditional", [0.2, 0.8])
    loss, sentences, log = criterion(model, batch, Phase.DISCRIMINATOR)
    assert loss.item() / sentences == approx(-math.log(0.8 * 0.8 * 0.2 * 0.2) / 4)
    assert log["discriminator_right"] / log["discriminator_count"] == 0.5
    assert criterion.style_loss(model, batch, {}).item() == approx(-sentences * math.log(0.8))


def test_equations_10_and_13(prepared):
    criterion, model, batch = with_fixed_probabilities(prepared, "multiclass", [0.1, 0.3, 0.6])
    batch["styles"] = torch.tensor([0] * 3 + [1] * 5)
    loss, _, _ = criterion(model, batch, Phase.DISCRIMINATOR)
    assert loss.item() == approx(-(3 * math.log(0.3 * 0.3 * 0.1) + 5 * math.log(0.6 * 0.6 * 0.1)) / 3)
    style = -(3 * math.log(0.6) + 5 * math.log(0.3))
    assert criterion.style_loss(model, batch, {}).item() == approx(style)
    reconstruction = criterion(model, batch, Phase.RECONSTRUCTION)[0].item()
    assert criterion(model, batch, Phase.GENERATOR)[0].item() == approx(0.25 * reconstruction + style)


@pytest.mark.parametrize("kind", ["multiclass", "conditional"])
def test_the_style_loss_alone_gives_the_generator_a_gradient(prepared_three, kind):
    trainer, batches = build_trainer(prepared_three, *SHORT_ROUNDS, "--discriminator", kind)
    # Untrained, it may end at once, and attention over a single step gives its query no gradient.
    trainer.model.decoder.embedding.weight.data[EOS] = 0
    trainer.criterion.style_loss(trainer.model, next(batches), {}).backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in trainer.model.parameters())
    assert all(parameter.grad is None for parameter in trainer.criterion.parameters())
