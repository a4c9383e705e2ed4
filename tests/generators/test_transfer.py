import numpy as np
import pytest
import scipy.linalg
import torch
from hypothesis import given
from hypothesis import strategies as st

from lutbench.errors import LutbenchError
from lutbench.generators import identity_table
from lutbench.generators.transfer import MKL, Reinhard
from lutbench.ops import apply_lut
from lutbench.ops.pictures import to_tensor
from tests.inference.looks import photo

CONTENT, STYLE = to_tensor(photo("chelsea")[None])[None], to_tensor(photo("astronaut")[None])[None, :, 0]


def test_mkl_is_the_published_formula():
    ours, theirs = (picture[0].flatten(1).double().numpy() for picture in (CONTENT, STYLE))
    root = scipy.linalg.sqrtm(np.cov(ours))
    matrix = np.linalg.inv(root) @ scipy.linalg.sqrtm(root @ np.cov(theirs) @ root) @ np.linalg.inv(root)
    expected = matrix @ (ours - ours.mean(1, keepdims=True)) + theirs.mean(1, keepdims=True)
    result = apply_lut(CONTENT, MKL(max_gain=None)(CONTENT, STYLE).table)[0].flatten(1).numpy()
    np.testing.assert_allclose(result, expected, atol=1e-4)
    np.testing.assert_allclose(np.cov(result), np.cov(theirs), atol=1e-4)


def test_reinhard_recovers_a_change_of_exposure():
    bright = 0.4 + 0.6 * CONTENT
    result = apply_lut(bright, Reinhard()(bright, bright[:, :, 0] / 2).table)
    torch.testing.assert_close(result, bright / 2, atol=2e-3, rtol=0)


@pytest.mark.parametrize("transfer", [MKL, Reinhard])
def test_a_picture_in_its_own_style_is_unchanged(transfer):
    torch.testing.assert_close(transfer()(CONTENT, CONTENT[:, :, 0]).table[0], identity_table(33), atol=1e-4, rtol=0)
    with pytest.raises(LutbenchError, match="needs a style image"):
        transfer()(CONTENT)


@given(st.sampled_from([MKL, Reinhard]), *[st.sampled_from([0, 0.01, 1])] * 2, st.booleans())
def test_flat_and_grey_pictures_give_bounded_tables(transfer, content_scale, style_scale, grey):
    content = content_scale * (CONTENT.mean(1, keepdim=True).expand_as(CONTENT) if grey else CONTENT)
    assert transfer(5)(content, style_scale * STYLE).table.abs().max() < 100
