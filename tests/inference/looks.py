"""Pictures and a small untrained model for the tests of style transfer."""

import cv2
import numpy as np
import pytest
from skimage import data

from lutbench.assets import ASSETS

needs_vgg = pytest.mark.skipif(not ASSETS["vgg16"].find(), reason="needs VGG-16's weights: run `lutbench fetch`")

TINY = {"bases": 4, "own_rank": 3, "cross_rank": 3, "size": 9, "width": 4, "kernel": 1, "side": 16, "vgg": 16}
TINY |= {"vgg_weights": "random"}
QUICK = {"model.tuner": {"steps": 8, "side": 32}}


def photo(name, width=96, height=64):
    return cv2.resize(getattr(data, name)(), (width, height), interpolation=cv2.INTER_AREA)


def pan(picture, count, step=2, width=96, height=64):
    return [np.ascontiguousarray(picture[:height, step * i : step * i + width]) for i in range(count)]


def graded(picture, gains=(1, 1, 1), gamma=1.0, fade=0.0):
    """A grade in plain NumPy."""
    return np.rint(255 * (fade + (1 - fade) * (picture / 255) ** gamma * gains).clip(0, 1)).astype(np.uint8)
