"""The shipped recurrent denoiser, and the motion that it follows."""

import cv2
import numpy as np
import pytest
import torch

from lutbench.data import ArrayFrames, Batch, Clip
from lutbench.data.followed import FollowedCrops
from lutbench.data.synthetic import DemoPhotos, sample_photo
from lutbench.denoisers.base import measure_motion
from lutbench.media import read_rgb
from lutbench.models import load_network
from lutbench.ops.pictures import to_tensor


@pytest.fixture(scope="module")
def denoiser():
    return load_network("wavelut/fast").denoiser


def pan(count, down=2, right=5, size=(120, 150)):
    picture = cv2.resize(read_rgb(sample_photo("motorcycle_left.png")), None, fx=0.6, fy=0.6, interpolation=3)
    return np.stack([picture[down * n :, right * n :][: size[0], : size[1]] for n in range(count)])


def noisy(clean):
    return (clean + 0.04 * torch.randn(clean.shape, generator=torch.Generator().manual_seed(0))).clamp(0, 1)


def errors(result, clean):
    return (result - clean).square().mean((0, 1, 3, 4)).sqrt()


def test_motion_says_where_each_block_was_even_in_the_dark():
    motion = measure_motion(to_tensor(pan(3))[None] / 12)
    assert motion[:, :, 0].isnan().all()
    assert motion[0, :, 1:].flatten(1).median(1).values.tolist() == pytest.approx([5, 2], abs=0.3)


def test_crops_follow_the_motion_and_say_what_is_left_of_it():
    frames = ArrayFrames(pan(8, 3, 9, (200, 260)))
    dataset = FollowedCrops(parts={"any": DemoPhotos()}, crop=48, run=4, jumps=0)
    for seed in range(6):
        batch = dataset.augment(Batch(torch.empty(0)), [Clip("pan", frames, frames)], np.random.default_rng(seed))
        assert batch.motion[:, 0].isnan().all()
        for step in range(1, 4):
            right, down = batch.motion[:, step].flatten(1).median(1).values.round().int().tolist()
            moved = batch.source[:, step - 1].roll((-down, -right), (1, 2))
            assert torch.equal(moved[:, 12:-12, 12:-12], batch.source[:, step, 12:-12, 12:-12])


def test_later_frames_are_cleaner_and_a_marked_cut_starts_afresh(denoiser):
    clean = to_tensor(pan(8))[None]
    frames = noisy(clean)
    motion = measure_motion(frames)
    with torch.no_grad():
        result = denoiser(frames, frames / 5)
        motion[:, :, 4] = torch.nan
        cut = denoiser(frames, frames / 5, motion)
        alone = denoiser(frames[:, :, 4:5], frames[:, :, 4:5] / 5)
    assert errors(result, clean)[-1] < 0.92 * errors(result, clean)[0] < 0.8 * errors(frames, clean)[0]
    assert torch.equal(cut[:, :, 4:5], alone)


def test_a_thing_that_moves_fast_leaves_no_trail(denoiser):
    clean = torch.full((1, 3, 8, 96, 256), 0.3)
    for index in range(8):
        clean[:, :, index, 40:56, 30 * index : 30 * index + 12] = 0.8
    frames = noisy(clean)
    with torch.no_grad():
        result = denoiser(frames, frames / 5)
    assert result[0, :, 7, 40:56, 180:192].mean() == pytest.approx(0.3, abs=0.01)
    assert result[0, :, 7, 42:54, 212:220].mean() == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("size", [(1, 1), (37, 53), (120, 150)])
def test_the_compiled_network_is_the_one_that_was_trained(denoiser, size):
    frames = noisy(to_tensor(pan(4, size=size))[None])
    trained = denoiser(frames, frames / 5)
    with torch.no_grad():
        compiled = denoiser(frames, frames / 5)
    assert trained.requires_grad
    assert (compiled - trained).abs().max() < 0.5 / 255


def test_what_the_lookup_left_alone_is_left_alone(denoiser):
    frames = noisy(to_tensor(pan(2))[None])
    with torch.no_grad():
        assert (denoiser(frames, frames) - frames).abs().max() < 1e-5
