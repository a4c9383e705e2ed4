import itertools
import json

import pytest
import torch
from lutbench_template.generator import HistogramBases
from lutbench_template.interpolator import SimplexInterpolator
from lutbench_template.loss import EdgeLoss
from lutbench_template.prior import LocalBrightness

from lutbench import testing
from lutbench.cli import main


def test_contracts():
    testing.check_generator(HistogramBases())
    testing.check_prior(LocalBrightness())
    testing.check_interpolator(SimplexInterpolator())
    testing.check_loss(EdgeLoss())


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_each_tetrahedron_has_its_four_corners(order):
    table = torch.rand(1, 3, 2, 2, 2, generator=torch.Generator().manual_seed(0))
    rgb = torch.zeros(3)
    rgb[list(order)] = torch.tensor([0.8, 0.5, 0.1])
    corners = [[int(axis in order[:steps]) for axis in range(3)] for steps in range(4)]
    shares = [0.2, 0.3, 0.4, 0.1]
    expected = sum(share * table[0, :, b, g, r] for share, (r, g, b) in zip(shares, corners, strict=True))
    torch.testing.assert_close(SimplexInterpolator()(rgb.view(1, 3, 1), table).flatten(), expected)


def test_the_demo_trains_and_records_this_package(tmp_path):
    flags = ["--run_dir", str(tmp_path), "--trainer.max_steps=20", "--data.variants=1"]
    assert main(["fit", "--config", "template/demo", *flags]) == 0
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["steps"] == 20
    assert "lutbench-template" in result["plugins"]
