import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from lutbench.data import ArrayFrames, Clip
from lutbench.data.examples import Examples, collate
from lutbench.data.paired import Paired
from lutbench.ops.resampling import resample


def ramps(length, height=64, width=128):
    """A clip whose red is the row, green the column and blue the frame number."""
    time, row, column = np.indices((length, height, width), np.uint8)
    frames = np.stack([row, column, time], -1)
    return Clip("ramps", ArrayFrames(frames), ArrayFrames(255 - frames))


@given(st.integers(0, 10**6))
def test_crop_target_thumbnail_and_box_stay_aligned(index):
    example = Examples(Paired(".", crop=20, clip_length=2), [ramps(5)], 16, seed=0)[index]
    torch.testing.assert_close(example.target, 1 - example.source)
    region = resample(example.thumbnail[None], (20, 20), example.box[None])[0]
    assert 255 * (region - example.source)[..., 4:-4, 4:-4].abs().max() < 1


def test_shrunk_examples_cover_the_whole_frame():
    example = Examples(Paired(".", crop=8, shrink=True), [ramps(1)], 16, seed=0)[0]
    torch.testing.assert_close(example.target, 1 - example.source)
    torch.testing.assert_close(resample(example.thumbnail[None], (8, 8))[0], example.source, atol=0.004, rtol=0)
    assert example.box is None


def test_each_pass_covers_every_chunk_and_the_last_is_aligned_to_the_end():
    examples = Examples(Paired(".", crop=4, clip_length=3), [ramps(8)], None, seed=0)
    starts = [round(255 * float(examples[index].source[2, 0, 0, 0])) for index in range(6)]
    assert sorted(starts[:3]) == sorted(starts[3:]) == [0, 3, 5]


def test_small_and_short_clips_are_padded_into_one_batch():
    examples = Examples(Paired(".", crop=100, clip_length=7), [ramps(1, 9, 9), ramps(4)], None, seed=0)
    assert collate([examples[0], examples[1]]).source.shape == (2, 3, 4, 64, 100)


def test_an_example_depends_on_the_seed_and_its_number_alone():
    first, second, other = (Examples(Paired(".", crop=8), [ramps(9)], None, seed) for seed in (1, 1, 2))
    in_order = [first[index].source for index in range(12)]
    assert torch.equal(in_order[11], second[11].source)
    assert not torch.equal(in_order[11], other[11].source)
