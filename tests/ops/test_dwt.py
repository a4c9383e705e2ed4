import numpy as np
import pytest
import pywt
import torch
from hypothesis import given
from hypothesis import strategies as st

from lutbench.ops.dwt import dwt2, lowpass


@given(st.sampled_from(pywt.wavelist(kind="discrete")), st.integers(1, 24), st.integers(1, 24))
def test_every_band_matches_pywavelets(wavelet, height, width):
    x = np.random.default_rng(0).random((2, height, width))
    low, details = dwt2(torch.from_numpy(x), wavelet)
    expected_low, expected_details = pywt.dwt2(x, wavelet, mode="periodization")
    np.testing.assert_allclose(torch.stack([low, *details]), [expected_low, *expected_details], atol=1e-10)
    assert torch.equal(lowpass(torch.from_numpy(x), wavelet), low)


def test_gradients():
    x = torch.rand(5, 6, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: torch.stack(dwt2(x, "db2")[1]) + lowpass(x, "sym3"), x)


def test_a_continuous_wavelet_is_refused():
    with pytest.raises(ValueError, match="unknown wavelet 'morl'"):
        lowpass(torch.rand(4, 4), "morl")
