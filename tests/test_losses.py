from math import log

import pytest
import torch

from paralimr_training.loop.epochs import learning_rate_factor
from paralimr_training.method import losses


def test_classification_is_the_mean_negative_log_probability():
    logits = torch.tensor([[log(3), 0], [0, 0]])  # 3/4 for class 0, then 1/2 for class 1
    loss = losses.classification_loss(logits, torch.tensor([0, 1]), torch.zeros(2))
    assert loss.item() == pytest.approx((log(4 / 3) + log(2)) / 2)


def test_the_prior_makes_a_rare_class_cost_more():
    prior = torch.tensor([0.9, 0.1]).log()
    loss = losses.classification_loss(torch.zeros(1, 2), torch.tensor([1]), prior)
    assert loss.item() == pytest.approx(log(10))


def test_reconstruction_sums_i_and_q_and_averages_over_time():
    reconstructed = torch.tensor([[[1.0, 0.0], [0.0, 0.5]]])
    target = torch.tensor([[[0.0, 0.0], [1.0, 0.0]]])
    assert losses.reconstruction_loss(reconstructed, target).item() == pytest.approx((2 + 0.25) / 2)


def test_distillation_softens_both_sides_and_ignores_new_classes():
    teacher = torch.tensor([[2 * log(3), 0]])  # 3/4 and 1/4 at temperature 2
    student = torch.tensor([[0, 2 * log(4), 99]])  # 1/5 and 4/5
    loss = losses.distillation_loss(student, teacher, temperature=2)
    assert loss.item() == pytest.approx(0.75 * log(5) + 0.25 * log(5 / 4))


def test_near_misses_are_distilled_too_if_the_teacher_knows_them():
    student = torch.tensor([[[0, 0, 99], [log(2), 0, 99]]])  # 1/5, 1/5, 2/5 and 1/5 of the old
    teacher = torch.tensor([[[0, -99], [0, -99.0]]])
    assert losses.distillation_loss(student, teacher, 1).item() == pytest.approx(log(12.5) / 2)
    assert losses.distillation_loss(student, teacher[:, :1], 1).item() == pytest.approx(log(2))


def test_features_are_measured_against_their_own_spread():
    teacher = torch.tensor([[10.0], [-10.0]])
    assert losses.feature_loss(teacher + 5, teacher).item() == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("epoch", "first", "later"),
    [(0, 0, 0), (9, 0, 0), (10, 0.05, 0.02), (29, 0.05, 0.02), (30, 0.1, 0.5), (79, 0.1, 0.5)],
)
def test_alpha_steps_at_epochs_10_and_30(epoch, first, later):
    assert (losses.alpha(epoch, 80, True), losses.alpha(epoch, 80, False)) == (first, later)


def test_the_papers_rate_falls_tenfold_after_50_of_80_epochs():
    assert [learning_rate_factor("step", epoch / 80) for epoch in (0, 49, 50)] == [1, 1, 0.1]
