"""A plain image-to-image nn.Module, from a file that knows nothing of lutbench."""

import json
import pickle

import numpy as np
import pytest
import torch
from torch import nn

from lutbench import spec, testing
from lutbench.denoisers import Denoiser
from lutbench.errors import LutbenchError
from lutbench.media import read_rgb, write_rgb
from lutbench.models import load_network

NETWORK = """
from torch import nn


class UNet(nn.Module):
    "Fails on sides that are not multiples of 4, and looks at the whole picture."

    def __init__(self, width=4, activation=nn.ReLU):
        super().__init__()
        self.inner = nn.Sequential(nn.Conv2d(3, width, 4, 4), activation(), nn.ConvTranspose2d(width, 3, 4, 4))
        self.gain = nn.Conv2d(3, 3, 1)

    def forward(self, x):
        return x * (1 + 4 * self.gain(x.mean((2, 3), keepdim=True)).abs()) + self.inner(x) / 100
"""


@pytest.fixture
def unet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "unet.py").write_text(NETWORK)


def test_it_trains_tests_and_enhances_whole_frames(cli, pairs, unet, tmp_path):
    model = "--config", "plain", "--model.denoiser", "unet.py:UNet", "--model.denoiser.width", 6, "--model.lr", 0.05
    data = "--data", "Paired", "--data.root", pairs, "--data.crop", 30, "--data.batch_size", 2
    cli("fit", *model, *data, "--trainer.max_steps", 20, "--run_dir", "run", "--test_after_fit", "true")
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert result["scores"]["psnr"] > result["unchanged"]["psnr"] + 10

    # Too large for one tile, and darker on one side, so that tiles would be given other gains.
    photo = np.random.default_rng(0).integers(20, 40, (1001, 1203, 3), np.uint8)
    photo[:, :600] //= 4
    write_rgb("dark.png", photo)
    command = "enhance", "dark.png", "bright.png", "--ckpt_path", "run/best.ckpt"
    assert "--trust unet.py" in cli(*command, status=1).err
    cli(*command, "--trust", "unet.py")
    network = load_network("run/best.ckpt", ["unet.py"]).denoiser.network
    assert network.inner[0].out_channels == 6
    padded = np.pad(photo, [(0, 23), (0, 13), (0, 0)], "edge")
    with torch.no_grad():
        expected = network(torch.tensor(padded / 255).float().movedim(-1, 0)[None])[0, :, :1001, :1203]
    np.testing.assert_allclose(read_rgb("bright.png"), expected.movedim(0, -1).clamp(0, 1) * 255, atol=0.51)


def test_it_keeps_the_contract_and_pickles(unet):
    denoiser = spec.build("unet.py:UNet", Denoiser)
    testing.check_denoiser(denoiser)
    assert spec.describe(denoiser) == {"class_path": "unet.py:UNet", "init_args": {"width": 4}}
    frames = torch.rand(2, 3, 2, 5, 7)
    assert torch.equal(pickle.loads(pickle.dumps(denoiser))(frames, frames), denoiser(frames, frames))


def test_a_network_that_changes_the_size_is_named():
    frames = torch.rand(1, 3, 2, 32, 32)
    with pytest.raises(LutbenchError, match=r"Upsample must return a tensor of \(2, 3, 32, 32\), not \(2, 3, 64, 64\)"):
        Denoiser.wrap(nn.Upsample)(scale_factor=2)(frames, frames)
