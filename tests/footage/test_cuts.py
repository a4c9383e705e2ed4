import numpy as np
import pytest

from lutbench.footage.cuts import CutDetector
from lutbench.media import open_frames
from tests.inference.looks import pan, photo


def cuts(frames):
    detector = CutDetector()
    return [index for index, frame in enumerate(frames) if detector.feed(frame)]


def darkened(frames):
    noise = np.random.default_rng(0).normal(0, 2, frames.shape)
    return (14 * (frames / 255) ** 1.5 + noise).clip(0, 255).round().astype(np.uint8)


@pytest.fixture(scope="module")
def scenes():
    return np.stack(pan(photo("astronaut", 200, 100), 12, 8) + pan(photo("coffee", 200, 80), 12, 3))


def test_a_cut_is_found_at_any_exposure_and_in_either_type(scenes):
    assert cuts(scenes) == cuts(darkened(scenes)) == cuts(scenes / 255) == [12]


def test_light_makes_no_cut(scenes):
    lit = scenes / 255
    lit[3], lit[5], lit[7], lit[8:10] = (3 * lit[3]).clip(0, 1), 1, 0, lit[8:10] / 20
    lamp = 0.1 + np.exp(-(((np.arange(96) - 10 * np.arange(12)[:, None]) / 20) ** 2))
    lit[12:] *= lamp[:, None, :, None] / 1.1
    assert cuts(lit) == [12]


def test_a_new_scene_after_black_starts_when_it_shows(scenes):
    assert cuts([*scenes[:12], 0 * scenes[0], 0 * scenes[0], *scenes[12:]]) == [14]


@pytest.mark.parametrize("shape", [(1, 1), (32, 300), (72, 128)])
def test_noise_has_no_cuts(shape):
    assert cuts(np.random.default_rng(0).integers(0, 9, (6, *shape, 3), np.uint8)) == []


@pytest.mark.parametrize(
    ("name", "expected"), [("daylight/bikes", [30, 76, 137, 187, 242]), ("daylight/kite-surf", []), ("dark/dark4", [])]
)
def test_real_footage(shared, name, expected):
    frames = np.stack([one.rgb for one in open_frames(shared / f"videos/{name}.mp4").thumbnails((72, 128), 1, 25)])
    assert cuts(frames) == cuts(darkened(frames)) == expected
