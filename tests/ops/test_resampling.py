import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from lutbench.ops.pictures import thumbnail, to_array, to_tensor
from lutbench.ops.resampling import resample, shrink


@given(st.integers(1, 9), st.integers(1, 9), st.integers(4, 30), st.integers(4, 30))
def test_a_region_is_that_part_of_the_stretched_map(rows, columns, height, width):
    small = torch.rand(1, 1, 2, rows, columns)
    whole = F.interpolate(small[0], (height, width), mode="bilinear")[None]
    torch.testing.assert_close(resample(small, (height, width)), whole)
    box = torch.tensor([[1 / height, 2 / width, 1 - 2 / height, 1]])
    torch.testing.assert_close(resample(small, (height - 3, width - 2), box), whole[..., 1:-2, 2:])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_frames_survive_the_trip_through_floats(dtype):
    frames = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (2, 5, 7, 3), dtype, endpoint=True)[:, ::-1]
    floats = to_tensor(frames)
    np.testing.assert_allclose(floats, frames.transpose(3, 0, 1, 2) / np.iinfo(dtype).max, atol=1e-7)
    assert np.array_equal(to_array(floats, dtype), frames)


@pytest.mark.parametrize("size", [(1, 1), (33, 20), (150, 301)])
def test_thumbnails_of_arrays_and_of_tensors_agree(size):
    ramp = np.add.outer(np.linspace(0, 100, size[0]), np.linspace(0, 50, size[1]))
    frames = np.stack([ramp, ramp / 2, 255 - ramp], -1)[None].astype(np.uint8)
    torch.testing.assert_close(thumbnail(frames, 16), shrink(to_tensor(frames)[None], 16)[0], atol=0.004, rtol=0)
