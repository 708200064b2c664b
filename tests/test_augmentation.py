import pytest
import torch

from paralimr.windows import as_planes
from paralimr_training import recipes
from paralimr_training.datasets.examples import Examples
from paralimr_training.method.batches import BatchMaker
from paralimr_training.method.memory import choose_exemplars
from paralimr_training.method.pool import Pool
from paralimr_training.method.renoising import noise_share, renoised
from paralimr_training.method.symmetries import apply_symmetries, rolled
from paralimr_training.network.paralimr_network import Network
from paralimr_training.network.scaling import scale_to_rms
from paralimr_training.synthesis import rml2016


def bpsk_at(label):
    windows = as_planes(rml2016.make_windows("BPSK", label, 200, 0))
    return scale_to_rms(torch.from_numpy(windows.copy()))


def test_renoising_gives_a_clean_window_the_noise_of_a_lower_label():
    noisy, clean = noise_share(bpsk_at(-2)), noise_share(bpsk_at(10))
    assert noisy == pytest.approx(1 / (1 + 10**0.12), abs=0.05)  # label -2 is 1.2 dB
    made = renoised(bpsk_at(10), clean.expand(200), noisy.expand(200))
    assert noise_share(made) == pytest.approx(noisy.item(), abs=0.03)
    assert made.square().sum(dim=1).mean() == pytest.approx(1, abs=0.02)
    assert torch.equal(renoised(made, noisy.expand(200), clean.expand(200)), made)


def test_cleaner_windows_are_of_the_same_class_and_no_lower_snr():
    labels, snrs = torch.arange(600) % 3, (torch.arange(600) % 5).float()
    examples = Examples(torch.randn(600, 2, 32), labels, snrs)
    sources = Pool(examples, Examples.empty(32), 3, torch.device("cpu")).cleaner(torch.arange(600))
    assert torch.equal(labels[sources], labels)
    assert (snrs[sources] >= snrs).all()
    assert set(snrs[sources][snrs == 0].tolist()) == {0, 1, 2, 3, 4}


def test_rolling_shifts_i_and_q_together():
    ramp = torch.arange(16.0).expand(400, 2, 16)
    shifted = rolled(ramp)
    assert torch.equal((shifted - shifted[:, :1, :1]) % 16, ramp)
    assert len(shifted[:, 0, 0].unique()) == 16


def test_herding_by_snr_shares_the_budget_as_the_class_does():
    snrs = torch.tensor([0.0] * 60 + [2.0] * 30 + [4.0] * 30)
    examples = Examples(torch.randn(120, 2, 128), torch.zeros(120, dtype=torch.int64), snrs)
    network = Network(recipes.fast().architecture(128), 2)
    chosen = choose_exemplars(network, examples, 20, herding="snr")
    assert chosen.snrs.unique(return_counts=True)[1].tolist() == [10, 5, 5]


def test_the_invariant_encoder_is_blind_to_carrier_phase():
    network, windows = Network(recipes.fast().architecture(128), 3), bpsk_at(4)
    turned = apply_symmetries(windows, mirrorable=torch.zeros(200, dtype=torch.bool))
    assert not torch.allclose(turned, windows, atol=0.1)
    assert torch.allclose(network.features(turned), network.features(windows), atol=1e-4)
    assert network.features(windows).std(dim=0).max() > 1e-3


def test_low_snrs_are_drawn_more_often_without_favouring_a_class():
    labels, snrs = torch.arange(3000) // 2000, torch.tensor([-4.0, 30.0]).repeat(1500)
    snrs[2000:] = 30
    pool = Pool(
        Examples(torch.ones(3000, 2, 32), labels, snrs), Examples.empty(32), 2, labels.device
    )
    rows = pool.shuffled_rows(balance=0, low_snr_emphasis=2)
    assert (labels[rows] == 0).sum().item() == pytest.approx(2000, abs=40)
    assert (snrs[rows] == -4).sum().item() == pytest.approx(1500, abs=40)


def test_near_misses_get_labels_of_their_own_and_a_blurred_envelope():
    torch.manual_seed(0)
    turns = torch.rand(400, 128) * 7
    steady = Examples(
        torch.stack([turns.cos(), turns.sin()], 1), torch.arange(400) % 2, torch.zeros(400)
    )
    pool = Pool(steady, Examples.empty(128), 2, torch.device("cpu"))
    recipe = recipes.chosen("fast", "icarl", renoising=False)
    inputs, labels, *_ = BatchMaker(pool, "AB", recipe).made(torch.arange(400))
    assert torch.equal(labels % 2, steady.labels)
    assert (labels > 1).float().mean() == pytest.approx(recipe.near_miss_share, abs=0.07)
    assert torch.equal(inputs.square().sum(dim=1).std(dim=1) > 0.1, labels > 1)
