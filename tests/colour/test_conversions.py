"""Matrices and HDR curves, against colour-science."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench.colour import hdr, yuv
from lutbench.colour.codes import to_dtype

colour = pytest.importorskip("colour", reason="needs colour-science")

COLOURS = np.random.default_rng(0).random((100, 3))


@pytest.mark.parametrize(("matrix", "name"), [(1, "ITU-R BT.709"), (6, "ITU-R BT.601"), (9, "ITU-R BT.2020")])
@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full_range", [False, True])
def test_yuv_matrices(matrix, name, bits, full_range):
    weights = colour.WEIGHTS_YCBCR[name]
    expected = colour.RGB_to_YCbCr(COLOURS, weights, out_bits=bits, out_legal=not full_range, out_int=True)
    affine = yuv.from_rgb_affine(matrix, full_range, bits)
    assert COLOURS @ affine[:, :3].T + affine[:, 3] == pytest.approx(expected, abs=0.5001)


def test_hdr_curves_and_primaries():
    assert hdr.pq_to_nits(COLOURS) == pytest.approx(colour.models.eotf_ST2084(COLOURS), rel=1e-6)
    assert hdr.hlg_to_nits(COLOURS) == pytest.approx(colour.models.eotf_BT2100_HLG(COLOURS), rel=1e-4)
    for code, name in ((hdr.BT2020, "ITU-R BT.2020"), (hdr.DISPLAY_P3, "Display P3")):
        assert hdr.to_bt709(COLOURS, code) == pytest.approx(colour.RGB_to_RGB(COLOURS, name, "ITU-R BT.709"), abs=1e-3)


@pytest.mark.parametrize("transfer", [hdr.PQ, hdr.HLG])
def test_tone_mapping_keeps_greys_grey_and_in_order(transfer):
    greys = hdr.tone_map(np.linspace([0, 0, 0], [1, 1, 1], 200), transfer)
    assert np.ptp(greys, axis=1).max() < 1e-6
    assert np.diff(greys[:, 0]).min() > -1e-9
    assert greys[[0, -1], 0] == pytest.approx([0, 1], abs=1e-4)


def test_tone_mapping_undoes_a_wrapping_of_sdr_in_pq():
    sdr = COLOURS * 0.5 + 0.05
    nits = colour.RGB_to_RGB(sdr**2.4, "ITU-R BT.709", "ITU-R BT.2020") * 203
    assert hdr.tone_map(colour.models.eotf_inverse_ST2084(nits), hdr.PQ) == pytest.approx(sdr, abs=2e-3)


@given(st.lists(st.sampled_from([np.uint16, np.float32, np.float64]), max_size=3))
def test_eight_bit_codes_survive_any_deeper_type(route):
    values = codes = np.arange(256, dtype=np.uint8)
    for dtype in [*route, np.uint8]:
        values = to_dtype(values, dtype)
    assert np.array_equal(values, codes)
