import numpy as np
import pytest
import torch

from paralimr_training import recipes
from paralimr_training.datasets.examples import Examples
from paralimr_training.method.memory import choose_exemplars, herd
from paralimr_training.network.fourier import Fourier
from paralimr_training.network.paralimr_network import Network


@pytest.mark.parametrize(
    ("window", "shapes", "parameters", "skips"),
    [
        (128, [(16, 128), (32, 64), (64, 32)], 158_720, 1),
        (1024, [(16, 1024), (32, 512), (64, 256), (128, 128)], 636_672, 2),
    ],
)
def test_the_papers_tables(window, shapes, parameters, skips):
    network = Network(recipes.paper().architecture(window), 5)
    _, maps = network.encoder(torch.randn(3, 2, window))
    assert [(stage.shape[1], stage.shape[3]) for stage in maps] == shapes
    assert sum(weight.numel() for weight in network.encoder.parameters()) == parameters
    decoded = network.decoder(maps)
    assert decoded.shape == (3, 2, window)
    assert decoded.abs().max() <= 1
    decoded.sum().backward()
    assert network.decoder.skip_weights.grad.count_nonzero() == skips
    assert network.head.weight.grad is None  # the branches are parallel


def test_growing_keeps_the_old_logits():
    network, windows = Network(recipes.fast().architecture(128), 2), torch.randn(4, 2, 128)
    before = network.logits(windows)
    network.grow(5)
    after = network.logits(windows)
    assert after.shape == (4, 5)
    torch.testing.assert_close(after[:, :2], before)


@pytest.mark.parametrize("recipe", recipes.RECIPES.values())
def test_gain_does_not_matter(recipe):
    network, windows = Network(recipe().architecture(1024), 3), torch.randn(2, 2, 1024)
    for gain in (1e-25, 1e25):
        torch.testing.assert_close(
            network.logits(gain * windows), network.logits(windows), atol=1e-4, rtol=1e-3
        )


def test_the_matrix_transform_is_the_fourier_transform():
    fourier, samples = Fourier(256), torch.randn(2, 3, 256, dtype=torch.cfloat)
    spectra = fourier(samples.real, samples.imag)
    torch.testing.assert_close(torch.complex(*spectra), torch.fft.fft(samples, norm="ortho"))
    torch.testing.assert_close(torch.complex(*fourier.inverse(*spectra)), samples)


def test_herding_by_hand():
    # The mean is 4. First 5 is nearest; with it, 2 gives a mean of 3.5; with both, 8 gives 5
    # where 1 would give 2.67.
    assert herd(np.array([[1.0], [2.0], [5.0], [8.0]]), 3).tolist() == [2, 1, 3]


def test_exemplars_keep_their_snrs_and_the_budget():
    windows = torch.randn(30, 2, 128)
    examples = Examples(windows, (torch.arange(30) >= 27).long(), windows[:, 0, 0].clone())
    memory = choose_exemplars(Network(recipes.fast().architecture(128), 2), examples, 5)
    assert memory.labels.tolist() == [0] * 5 + [1] * 3
    assert torch.equal(memory.snrs, memory.windows[:, 0, 0])
    assert len(memory.snrs.unique()) == 8
