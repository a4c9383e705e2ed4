import json

import numpy as np
import pytest
import torch
from scipy import stats
from skimage import data

from lutbench.media import write_rgb
from lutbench.metrics import BRISQUE, FittedNIQE
from lutbench.metrics.scene_statistics import AsymmetricFit, fit_symmetric, halve


@pytest.mark.parametrize("shape", [0.6, 1.0, 2.0])
def test_fits_recover_a_known_distribution(shape):
    rng = np.random.default_rng(0)
    sample = stats.gennorm.rvs(shape, size=(1, 300, 300), random_state=rng).astype(np.float32)
    assert fit_symmetric(sample) == pytest.approx((shape, stats.gennorm.var(shape)), rel=0.04)
    lopsided = np.abs(sample) * rng.choice([-1, 3], sample.shape, p=[0.25, 0.75])
    fit = AsymmetricFit(lopsided)
    found = np.concatenate([fit.shape, fit.left_scale, fit.right_scale, fit.mean])
    assert found == pytest.approx([shape, 1, 3, lopsided.mean()], rel=0.06)


def test_halving_equals_antialiased_bicubic_away_from_the_border():
    image = torch.rand(1, 1, 40, 50, dtype=torch.float64)
    expected = torch.nn.functional.interpolate(image, scale_factor=0.5, mode="bicubic", antialias=True)[0, 0]
    np.testing.assert_allclose(halve(image[0, 0].numpy())[2:-2, 2:-2], expected[2:-2, 2:-2], atol=1e-12)


def test_the_shipped_model_prefers_a_clean_photo(score, photo):
    noisy = photo + 0.08 * torch.randn(photo.shape, generator=torch.Generator().manual_seed(0))
    blurred = torch.nn.functional.avg_pool2d(photo, 7, stride=1)
    clean, *worse = (score(FittedNIQE(), image[None]).value for image in (photo, noisy, blurred))
    assert min(worse) > clean + 2


def test_small_and_flat_pictures_have_no_score(score, photo, live):
    assert "150x100 is too small" in score(FittedNIQE(), photo[None, :, :100, :150]).reason
    assert "too small" in score(BRISQUE(), photo[None, :, :8]).reason
    for metric in FittedNIQE(), BRISQUE():
        for level in 0.0, 0.5, 1.0:
            assert score(metric, torch.full((1, 3, 200, 200), level)).reason == "the picture is flat"


def test_a_black_frame_is_left_out_of_a_clip_and_counted(score, photo):
    faded = score(FittedNIQE(), torch.stack([photo, photo * 0]))
    assert (faded.value, faded.details) == (score(FittedNIQE(), photo[None]).value, {"flat_frames": 1})


def test_a_model_fitted_to_a_folder_finds_its_kind_natural(cli, tmp_path):
    write_rgb(tmp_path / "gravel" / "a.png", np.tile(data.gravel()[..., None], (2, 2, 3)))
    cli("score", tmp_path / "gravel", "--fit_niqe", tmp_path / "own.npz")
    shipped = json.loads(cli("score", tmp_path / "gravel", "--json").out)
    own = json.loads(cli("score", tmp_path / "gravel", "--json", "--niqe_model", tmp_path / "own.npz").out)
    assert own["niqe_fitted"] < 1 < shipped["niqe_fitted"]


def test_bad_models_are_refused(cli, tmp_path):
    write_rgb(tmp_path / "a.png", data.coffee())
    assert "needs over 36" in cli("score", tmp_path, "--fit_niqe", tmp_path / "few.npz", status=1).err
    np.savez(tmp_path / "newer.npz", version=2)
    assert "newer lutbench" in cli("score", tmp_path, "--niqe_model", tmp_path / "newer.npz", status=1).err
    assert "not a NIQE model" in cli("score", tmp_path, "--niqe_model", tmp_path / "a.png", status=1).err
