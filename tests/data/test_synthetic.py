import numpy as np
import pytest

from lutbench.data import ArrayFrames
from lutbench.data.darkening import Exposure
from lutbench.data.derived import PannedFrames
from lutbench.data.synthetic import Darkened, DemoPhotos


def linear(codes):
    signal = codes / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("grain", [0, 0.7])
def test_exposure_scales_linear_light_and_adds_shot_and_read_noise(grain):
    flat = np.full((200, 200, 3), 200, np.uint8)
    electrons = 1000 * linear(Exposure(2, 1000, 6, grain).capture(flat, np.random.default_rng(0)))
    expected = 1000 * linear(200) / 4
    assert electrons.mean() == pytest.approx(expected, rel=0.01)
    assert electrons.var() == pytest.approx(expected + 6**2, rel=0.05)


def test_haze_lifts_black():
    frame = np.array([[[0] * 3, [128] * 3, [255] * 3]], np.uint8)
    dark = Exposure(5, 1e9, 0, black_level=10).capture(frame, np.random.default_rng(0))
    assert dark[0, :, 0].tolist() == pytest.approx([10, 29, 58], abs=1)


def test_splits_share_no_original_and_are_named_synthetic(pairs):
    for dataset in (DemoPhotos(), Darkened(pairs / "train" / "target")):
        splits = [set(dataset.originals(split).values()) for split in ("train", "validation", "test")]
        assert all(splits)
        assert sum(map(len, splits)) == len(set.union(*splits))
        assert dataset.name.startswith("synthetic")


def test_frames_have_their_own_noise_and_it_is_repeatable(pairs):
    first, again = (Darkened(pairs / "train/target", clip_length=3, pan=0).clips("test")[0] for _ in range(2))
    frames = first.source.read(0, 3)
    assert np.array_equal(frames[2:], again.source.read(2, 1))
    assert not np.array_equal(frames[0], frames[1])
    assert frames.mean() < first.target.read(0, 3).mean() / 2


def test_a_pan_moves_by_its_step():
    still = np.random.default_rng(0).integers(0, 255, (1, 30, 40, 3), np.uint8)
    frames = PannedFrames(ArrayFrames(still), 3, (2, -3)).read(0, 3)
    assert frames.shape == (3, 26, 34, 3)
    assert np.array_equal(frames[1, 2:, :-3], frames[2, :-2, 3:])
