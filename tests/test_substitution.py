import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from paralimr_training.datasets.examples import Examples
from paralimr_training.method.pool import Pool
from paralimr_training.method.substitution import (
    substitute,
    substitute_continuous,
    substitute_discrete,
)
from paralimr_training.method.symmetries import apply_symmetries, is_mirrorable

WINDOW = torch.tensor([[[1.0, 2, 3, 4, 5], [-1, -2, -3, -4, -5]]])
DONOR = 10 * WINDOW


def pool_of(labels, snrs):
    examples = Examples(torch.ones(len(labels), 2, 4), torch.tensor(labels), torch.tensor(snrs))
    return Pool(examples, examples.take(slice(0)), max(labels) + 1, torch.device("cpu"))


def test_discrete_takes_the_donors_samples_at_the_same_places():
    result = substitute_discrete(WINDOW, DONOR, torch.tensor([[0, 3]]))
    assert result.tolist() == [[[10, 2, 3, 40, 5], [-10, -2, -3, -40, -5]]]


def test_continuous_moves_a_segment_from_v_to_u():
    result = substitute_continuous(WINDOW, DONOR, torch.tensor([1]), torch.tensor([3]), 2)
    assert result.tolist() == [[[1, 40, 50, 4, 5], [-1, -40, -50, -4, -5]]]


@pytest.mark.parametrize("kind", ["discrete", "continuous"])
def test_exactly_the_ratio_is_replaced_and_every_place_can_be(kind):
    torch.manual_seed(0)
    windows = torch.ones(2000, 2, 128)
    changed = substitute(windows, 2 * windows, kind, 1 / 16, share=1) == 2
    assert (changed.sum(dim=2) == 8).all()
    assert torch.equal(changed[:, 0], changed[:, 1])
    assert changed.any(dim=0).all()
    segments = (changed[:, 0].int().diff(prepend=torch.zeros(2000, 1)) == 1).sum(dim=1)
    assert bool((segments == 1).all()) == (kind == "continuous")


def test_padding_is_neither_given_nor_replaced():
    padded, whole = torch.ones(50, 2, 64), torch.full((50, 2, 64), 2.0)
    padded[..., 32:] = 0
    assert not substitute(padded, whole, "continuous", 0.25, 1)[..., 32:].any()
    assert substitute(whole, padded, "continuous", 0.25, 1).all()


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([-4.0, 0.0, 6.0])), min_size=1))
def test_donors_and_references(entries):
    torch.manual_seed(0)
    pool = pool_of(*map(list, zip(*entries, strict=True)))
    for row, (label, snr) in enumerate(entries):
        same = {n: other for n, (kind, other) in enumerate(entries) if kind == label}
        allowed = {n for n, other in same.items() if other <= snr and n != row} or {row}
        best = {n for n, other in same.items() if other == max(same.values())}
        rows = torch.full((500,), row)
        assert set(pool.donors(rows).tolist()) == allowed
        assert set(pool.references(rows).tolist()) == best


@pytest.mark.parametrize(("balance", "expected"), [(0, [90, 10]), (0.5, [75, 25]), (1, [50, 50])])
def test_an_epoch_balances_the_classes(balance, expected):
    torch.manual_seed(0)
    pool = pool_of([0] * 90 + [1] * 10, [0.0] * 100)
    counts = torch.stack([pool.labels[pool.shuffled_rows(balance)].bincount() for _ in range(100)])
    assert counts.float().mean(dim=0).tolist() == pytest.approx(expected, abs=0.7)


def test_an_unbalanced_epoch_visits_each_window_once():
    assert sorted(pool_of([0, 0, 0, 1], [0.0] * 4).shuffled_rows(0).tolist()) == [0, 1, 2, 3]


def test_only_symmetric_classes_are_mirrored():
    torch.manual_seed(0)
    names = ["QAM16", "WBFM", "AM-SSB-WC", "USB", "LoRa"]
    assert list(map(is_mirrorable, names)) == [True, True, False, False, False]
    rising = torch.view_as_real(torch.exp(0.5j * torch.arange(32))).T.expand(200, 2, 32)
    varied = apply_symmetries(rising, torch.arange(200) < 100)
    samples = torch.complex(varied[:, 0], varied[:, 1])
    steps = (samples[:, 1] * samples[:, 0].conj()).angle()
    assert steps[100:].tolist() == pytest.approx([0.5] * 100, abs=1e-5)
    assert 30 < (steps[:100] < 0).sum() < 70
    assert samples[100:, 0].mean().abs() < 0.3
