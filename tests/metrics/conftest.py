import numpy as np
import pytest
import torch
from skimage import data

from lutbench.assets import ASSETS
from lutbench.errors import LutbenchError
from lutbench.metrics import Scorer, Window


@pytest.fixture
def live(shared, monkeypatch):
    """LIVE's parameters from a folder, so that nothing is downloaded. Gives the images with published scores."""
    monkeypatch.setenv("LUTBENCH_ASSETS", str(shared / "metrics"))
    return shared / "metrics" / "images"


@pytest.fixture(scope="session")
def vgg16():
    try:
        ASSETS["vgg16"].path()
    except LutbenchError as error:
        pytest.skip(f"needs VGG-16's weights: {error}")


@pytest.fixture(scope="session")
def photo():
    """(3, 400, 600) in [0, 1]."""
    return torch.from_numpy(np.array(data.coffee())).permute(2, 0, 1) / 255


@pytest.fixture(scope="session")
def pan(photo):
    """Frames that move over the photo by whole pixels."""

    def frames(count, step=2, side=64):
        return torch.stack([photo[:, 200 : 200 + side, 180 + step * t : 180 + step * t + side] for t in range(count)])

    return frames


@pytest.fixture(scope="session")
def score():
    def one(metric, output, reference=None, source=None):
        return Scorer([metric]).score("clip", [Window(output, reference, source)]).scores[metric.key]

    return one
