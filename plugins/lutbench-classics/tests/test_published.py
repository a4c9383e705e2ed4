from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from lutbench_classics.__main__ import main as convert
from scipy.interpolate import RegularGridInterpolator
from torch import nn

from lutbench.cli import main
from lutbench.media import read_rgb
from lutbench.models import load_network

PUBLISHED = Path(__file__).parents[4] / "shared/data/published-weights"


def authors_seplut():
    """A small SepLUT with random weights, under its authors' names."""
    torch.manual_seed(0)
    blocks = [
        nn.Sequential(nn.Conv2d(a, b, 3, 2, 1), nn.LeakyReLU(0.2), nn.InstanceNorm2d(b, affine=True))[:length]
        for a, b, length in [(3, 2, 3), (2, 4, 3), (4, 8, 3), (8, 16, 3), (16, 16, 2)]
    ]
    cube = {"weights_generator": nn.Linear(64, 2), "basis_luts_bank": nn.Linear(2, 3 * 4**3, bias=False)}
    curves = {"lut1d_generator": nn.Linear(64, 3 * 5)}
    parts = {"lut3d_generator": nn.ModuleDict(cube), "lut1d_generator": nn.ModuleDict(curves)}
    return nn.ModuleDict({"backbone": nn.Sequential(*blocks), **parts})


@torch.no_grad()
def test_imported_weights_compute_what_their_authors_network_does(tmp_path):
    theirs, image = authors_seplut(), torch.rand(1, 3, 256, 256)
    torch.save({"meta": {"epoch": 1}, "state_dict": theirs.state_dict()}, tmp_path / "theirs.pth")
    assert convert([str(tmp_path / "theirs.pth"), str(tmp_path / "ours.safetensors")]) == 0

    code = F.adaptive_avg_pool2d(theirs.backbone(image), 2).flatten()
    curves = theirs.lut1d_generator.lut1d_generator(code).sigmoid().view(3, 5)
    cube = theirs.lut3d_generator.basis_luts_bank(theirs.lut3d_generator.weights_generator(code)).view(3, 4, 4, 4)
    bent = [np.interp(channel, np.linspace(0, 1, 5), curve) for channel, curve in zip(image[0], curves, strict=True)]
    expected = RegularGridInterpolator([np.linspace(0, 1, 4)] * 3, cube.movedim(0, -1).numpy())(tuple(bent[::-1]))
    ours = load_network(tmp_path / "ours.safetensors")(image[:, :, None])
    np.testing.assert_allclose(ours[0, :, 0].movedim(0, -1), expected, atol=1e-4)


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="needs the authors' checkpoints in ../shared/data")
@pytest.mark.parametrize("method", ["3dlut", "adaint", "seplut", "clut"])
def test_the_authors_checkpoints_retouch_photos(method, tmp_path):
    weights, photos = tmp_path / "weights.safetensors", PUBLISHED / "fivek"
    assert convert([str(PUBLISHED / method), str(weights)]) == 0
    assert main(["enhance", str(photos / "input"), str(tmp_path / "out"), "--ckpt_path", str(weights)]) == 0
    errors = [
        np.mean((read_rgb(path) / 255 - read_rgb(photos / "target" / path.name) / 255) ** 2)
        for path in (tmp_path / "out").iterdir()
    ]
    assert len(errors) == 15 and -10 * np.log10(errors).mean() > 24.5


class RunsCode:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pth", lambda folder: {"weights": RunsCode(folder / "ran")}, "more than tensors"),
        ("a.pth", lambda _: nn.Linear(2, 2).state_dict(), "is not the authors'"),
        ("a.pth", lambda _: dict(list(authors_seplut().state_dict().items())[2:]), "is not the authors'"),
        ("a.pth", lambda _: {key: value / 0 for key, value in authors_seplut().state_dict().items()}, "not finite"),
        ("LUTs.pth", lambda _: {"0": {"LUT": torch.zeros(3, 2, 2, 2)}}, "classifier.pth"),
    ],
)
def test_other_files_are_refused(name, content, message, tmp_path, capsys):
    torch.save(content(tmp_path), tmp_path / name)
    assert convert([str(tmp_path / name), str(tmp_path / "ours.safetensors")]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [name]
