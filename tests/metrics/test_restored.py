import numpy as np
import pytest
import torch

from lutbench.data.dark_video import DarkVideo
from lutbench.metrics.restored import RestoredPSNR, Shimmer


def test_a_grade_costs_nothing_and_noise_costs_what_it_should():
    torch.manual_seed(0)
    truth = 0.2 + 0.6 * torch.rand(1, 3, 5, 64, 64)
    assert RestoredPSNR()(0.8 * truth**1.3 + 0.05, truth) > 50
    noisy = truth + 4 / 255 * torch.randn_like(truth)
    assert RestoredPSNR()(noisy, truth) == pytest.approx(20 * np.log10(255 / 4), abs=0.2)
    assert Shimmer()(noisy, truth) == pytest.approx(4 * 2**0.5, rel=0.03)
    assert Shimmer()(noisy[:, :, [0, 0]], truth[:, :, [0, 0]]) == 0


def test_night_is_two_stops_under_dusk_and_noisier(shared):
    dusk, night = DarkVideo(shared / "videos", only=["daylight/camel"], frames=3, height=120).clips("test")
    darks = [torch.from_numpy(clip.source.read(0, 3)).movedim(-1, 0)[None] for clip in (dusk, night)]
    truth = torch.from_numpy(dusk.target.read(0, 3)).movedim(-1, 0)[None]
    assert truth.shape == (1, 3, 3, 120, 214)
    assert darks[0].float().mean() / darks[1].float().mean() == pytest.approx(2.1, abs=0.15)
    assert RestoredPSNR()(darks[0], truth) > RestoredPSNR()(darks[1], truth) + 1
