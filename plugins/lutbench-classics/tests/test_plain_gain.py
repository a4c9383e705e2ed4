import shutil

import numpy as np
import pytest
from lutbench_classics.generators import CLUT
from lutbench_classics.plain_gain import PlainGain
from scipy.optimize import brentq

from lutbench.data import ArrayFrames, Clip


def run(frames, **options):
    return np.stack(list(PlainGain(CLUT(), **options).process(Clip("", ArrayFrames(frames)))))


@pytest.mark.parametrize("brightest", [12, 90])
def test_it_is_the_curve_that_reaches_the_level(brightest):
    frames = np.random.default_rng(0).integers(0, brightest, (1, 21, 30, 3), np.uint8)

    def curve(gain):
        return gain * frames / (1 + (gain - 1) * frames / 255)

    expected = curve(brentq(lambda gain: curve(gain).mean() - 0.45 * 255, 1, 256))
    assert np.abs(run(frames) - expected).max() < 1


def test_a_bright_picture_is_left_alone():
    frames = np.random.default_rng(0).integers(100, 256, (2, 8, 8, 3), np.uint8)
    assert np.array_equal(run(frames), frames)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("name", ["hqdn3d", "nlmeans"])
def test_the_filters_remove_noise_and_keep_the_colour(name):
    frames = np.random.default_rng(0).normal((40, 30, 20), 1.5, (5, 33, 47, 3)).round().astype(np.uint8)
    plain, cleaned = run(frames), run(frames, ffmpeg=name, strength=10)
    assert cleaned.mean((0, 1, 2)) == pytest.approx(plain.mean((0, 1, 2)), abs=1.5)
    assert cleaned[..., 1].std() < 0.7 * plain[..., 1].std()
