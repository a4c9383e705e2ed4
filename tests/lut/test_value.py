import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench import native
from lutbench.errors import LutbenchError
from lutbench.lut import LUT
from tests.media.tools import noise

COLOURS = np.random.default_rng(0).random((2, 7, 9, 3), np.float32)


@st.composite
def luts(draw):
    rng, size = np.random.default_rng(draw(st.integers(0, 1000))), draw(st.integers(2, 6))
    curves = np.sort(rng.random((3, 5))) if draw(st.booleans()) else None
    lut = LUT.from_table(rng.random((3, size, size, size)) * 1.2 - 0.1, curves)
    return lut.using(draw(st.sampled_from(["trilinear", "tetrahedral"])))


@pytest.mark.skipif(not native.available(), reason="needs the compiled kernels")
@given(luts(), st.floats(0, 2), st.sampled_from([np.uint8, np.uint16, np.float32]))
def test_numpy_agrees_with_the_kernels(lut, strength, dtype):
    colours = COLOURS * 1.4 - 0.2 if dtype == np.float32 else noise(7, 9, 3, dtype=dtype)
    compiled = lut.blend(strength).apply(colours)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(native, "available", lambda: False)
        plain = lut.blend(strength).apply(colours)
    assert compiled.dtype == plain.dtype == dtype
    assert np.abs(compiled - plain.astype(float)).max() <= (1e-5 if dtype == np.float32 else 1)


@given(luts(), luts(), st.floats(0, 1))
def test_composing_and_blending(first, second, strength):
    expected = second.using(first.interpolation).apply(first.apply(COLOURS))
    blended = COLOURS + strength * (expected - COLOURS)
    assert first.then(second).blend(strength).apply(COLOURS) == pytest.approx(blended, abs=1e-4)


def test_a_blended_cube_composes_exactly():
    half = LUT.from_table(np.random.default_rng(0).random((3, 4, 4, 4))).blend(0.5)
    assert half.then(half).apply(COLOURS) == pytest.approx(half.apply(half.apply(COLOURS)), abs=1e-5)


def test_table_axes_are_channel_blue_green_red():
    table = np.zeros((3, 2, 2, 2), np.float32)
    table[1, 0, 0, 1] = 2  # pure red becomes very green
    lut = LUT.from_table(table)
    assert lut.apply(np.float32([[1, 0, 0], [0, 0, 1]])).tolist() == [[0, 2, 0], [0, 0, 0]]
    assert lut.apply(np.uint8([[[255, 0, 0]]])).tolist() == [[[0, 255, 0]]]
    assert np.array_equal(lut.to_table(), table)


@given(luts())
def test_views_odd_values_and_pickles(lut):
    pixels = noise(8, 10, 4)[::-1, ::2, 2::-1]
    assert np.array_equal(lut.apply(pixels), pickle.loads(pickle.dumps(lut)).apply(pixels.copy()))
    wild, tame = np.float32([[np.nan, np.inf, -np.inf], [2, -1, 1]]), np.float32([[0, 1, 0], [1, 0, 1]])
    assert lut.apply(wild) == pytest.approx(lut.apply(tame), abs=1e-6)
    assert lut.apply(COLOURS.astype(float)).dtype == float
    assert lut.apply(COLOURS[:0]).shape == (0, 7, 9, 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: LUT.identity().apply(np.zeros((3, 4, 4), np.uint8)),
        lambda: LUT.identity().apply(np.zeros((4, 4, 3), int)),
        lambda: LUT.identity().resample(257),
        lambda: LUT.identity().using("cubic"),
        lambda: LUT.identity().blend(np.nan),
        lambda: LUT.from_table(np.zeros((4, 4, 4, 3))),
        lambda: LUT.from_table(np.full((3, 2, 2, 2), np.nan)),
    ],
)
def test_misuse_is_refused(call):
    with pytest.raises(LutbenchError):
        call()
