import itertools

import numpy as np
import pytest
import torch
from lutbench_classics import zero_dce

from lutbench import testing
from lutbench.cli import main
from lutbench.denoisers import Denoiser
from lutbench.generators import Prediction, identity_table
from lutbench.losses import Record
from lutbench.media import read_rgb


def test_it_has_the_published_size_and_tiles_without_seams():
    assert sum(parameter.numel() for parameter in zero_dce.DCENet().parameters()) == 79_416
    testing.check_denoiser(Denoiser.wrap(zero_dce.DCENet)(width=4, iterations=2))


def test_the_steepest_curve_is_known():
    ramp = torch.linspace(0, 1, 30).view(1, 3, 1, 10)
    torch.testing.assert_close(zero_dce.bend(ramp, torch.ones(1, 3, 3, 1, 10)), 1 - (1 - ramp) ** 8)


def test_the_losses_are_the_papers_equations():
    rng = np.random.default_rng(0)
    (source, output), curves = rng.random((2, 3, 32, 16)), rng.uniform(-1, 1, (2, 3, 5, 4))
    prediction = Prediction(identity_table(2)[None], features={"pixel_curves": torch.tensor(curves)[None]})
    before, after = (torch.tensor(image)[None, :, None] for image in (source, output))
    record = Record(before, before, after, prediction)

    y, i = (image.reshape(3, 8, 4, 4, 4).mean((0, 2, 4)) for image in (output, source))
    pairs = [(p, q) for p, q in itertools.product(np.ndindex(8, 4), repeat=2) if abs(np.subtract(p, q)).sum() == 1]
    spatial = sum((abs(y[p] - y[q]) - abs(i[p] - i[q])) ** 2 for p, q in pairs) / 32
    slopes = [
        (abs(a[row + 1, column] - a[row, column]) + abs(a[row, column + 1] - a[row, column])) ** 2
        for a in curves.reshape(6, 5, 4)
        for row, column in np.ndindex(4, 3)
    ]
    for loss, expected in {
        zero_dce.SpatialConsistency: spatial,
        zero_dce.ExposureControl: (abs(output[:, :16].mean() - 0.6) + abs(output[:, 16:].mean() - 0.6)) / 2,
        zero_dce.ColourConstancy: sum((p - q) ** 2 for p, q in itertools.combinations(output.mean((1, 2)), 2)),
        zero_dce.IlluminationSmoothness: sum(slopes) / 2 / 12,
    }.items():
        assert float(loss()(record)) == pytest.approx(expected)


def test_it_learns_to_brighten_from_dark_pictures_alone(tmp_path):
    testing.write_pairs(tmp_path / "dark", tmp_path / "unused", [f"{n}.png" for n in range(4)])
    flags = ["--data.crop=32", "--data.batch_size=2", "--model.denoiser.width=4", "--model.lr=0.02"]
    flags += ["--trainer.max_steps=20", "--trainer.check_val_every_n_epoch=10", "--test_after_fit=false"]
    where = ["--data.root", str(tmp_path / "dark"), "--run_dir", str(tmp_path / "run")]
    assert main(["fit", "--config", "classics/zero-dce", *where, *flags]) == 0
    photo, output = tmp_path / "dark/0.png", tmp_path / "enhanced.png"
    assert main(["enhance", str(photo), str(output), "--ckpt_path", str(tmp_path / "run/last.ckpt")]) == 0
    assert read_rgb(output).mean() > 2 * read_rgb(photo).mean()
