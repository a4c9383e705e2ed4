import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from lutbench.metrics import CIEDE2000, PSNR, SSIM


def as_frames(levels):
    return torch.from_numpy(levels).permute(2, 0, 1)[None] / 255


def reference_ssim(x, y):
    return structural_similarity(x, y, channel_axis=2, gaussian_weights=True, use_sample_covariance=False)


@given(st.integers(11, 60), st.integers(11, 60), st.integers(0, 250), st.integers(2, 255), st.integers(0, 99))
def test_psnr_and_ssim_equal_scikit_image(score, height, width, floor, spread, seed):
    noise = np.random.default_rng(seed).integers(0, spread, (2, height, width, 3))
    x, y = np.minimum(floor + noise, 255).astype(np.uint8)
    assert score(PSNR(), as_frames(x), as_frames(y)).value == pytest.approx(peak_signal_noise_ratio(x, y), abs=1e-4)
    assert score(SSIM(), as_frames(x), as_frames(y)).value == pytest.approx(reference_ssim(x, y), abs=1e-5)


def test_ssim_strips_leave_no_seam(score, photo):
    x = (photo * 255).round().byte().permute(1, 2, 0).numpy()
    y = np.roll(x, 1, axis=0) // 2
    assert score(SSIM(), as_frames(x), as_frames(y)).value == pytest.approx(reference_ssim(x, y), abs=1e-5)


def test_frames_are_clamped_and_rounded_to_8_bits(score):
    reference = torch.tensor([0, 100 / 255, 1]).view(1, 3, 1, 1).expand(1, 3, 12, 12)
    output = reference + torch.tensor([-0.5, 0.4 / 255, 0.5]).view(1, 3, 1, 1)
    assert score(PSNR(), output, reference).value == 100
    assert score(SSIM(), output, reference).value == 1


def test_ssim_needs_a_whole_window(score):
    tiny = torch.rand(1, 3, 10, 40)
    assert "11x11" in score(SSIM(), tiny, tiny).reason


@pytest.mark.filterwarnings("ignore")
def test_ciede2000_equals_colour_science(score):
    colour = pytest.importorskip("colour")
    x, y = np.random.default_rng(0).integers(0, 256, (2, 140, 140, 3), np.uint8)
    expected = colour.delta_E(*(colour.XYZ_to_Lab(colour.sRGB_to_XYZ(v / 255)) for v in (x, y)), method="CIE 2000")
    assert score(CIEDE2000(), as_frames(x), as_frames(y)).value == pytest.approx(expected.mean(), abs=0.01)


def test_the_references_mean_forgives_a_gain_and_nothing_else(score, photo):
    y = (photo[:, :64, :64] * 255).round().byte().permute(1, 2, 0).numpy()
    x = (y * np.array([0.5, 0.4, 0.3])).round().astype(np.uint8)
    gain = (
        cv2.cvtColor(y / np.float32(1), cv2.COLOR_RGB2GRAY).mean()
        / cv2.cvtColor(x / np.float32(1), cv2.COLOR_RGB2GRAY).mean()
    )
    scaled = (x * gain).clip(0, 255).round().astype(np.uint8)
    for cls, expected in (PSNR, peak_signal_noise_ratio(y, scaled)), (SSIM, reference_ssim(y, scaled)):
        metric = cls(reference_mean=True)
        assert score(metric, as_frames(x), as_frames(y)).value == pytest.approx(expected, rel=1e-3)
        assert metric.key == f"{cls.key}_ref_mean"
        assert score(metric, as_frames(x * 0), as_frames(y)).value == score(cls(), as_frames(x * 0), as_frames(y)).value
