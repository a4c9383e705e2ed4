import json

import numpy as np
import pytest
from PIL import Image
from skimage import data
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

METRICS = "psnr,ssim,ciede2000,niqe_fitted,psnr_ref_mean,TotalVariation"


@pytest.fixture(scope="module")
def pair():
    reference = data.coffee()[:200, :300]
    return (reference * 0.8 + np.random.default_rng(0).normal(0, 6, reference.shape)).clip(0, 255).astype(
        np.uint8
    ), reference


@pytest.fixture
def scores(cli, tmp_path):
    def of(output, reference):
        Image.fromarray(output).save(tmp_path / "out.png"), Image.fromarray(reference).save(tmp_path / "ref.png")
        args = tmp_path / "out.png", "--reference", tmp_path / "ref.png", "--metrics", METRICS, "--json"
        return json.loads(cli("score", *args).out)

    return of


def cut_out(rgb, visible, under):
    return np.dstack([np.where(visible[..., None], rgb, under), visible * 255]).astype(np.uint8)


def test_a_transparent_border_scores_as_the_crop(scores, pair):
    output, reference = pair
    visible = np.zeros(output.shape[:2], bool)
    visible[30:170, 40:260] = True
    assert scores(cut_out(output, visible, 255), reference) == scores(output[30:170, 40:260], reference[30:170, 40:260])


def test_a_hole_in_either_picture_counts_in_no_score(scores, pair):
    output, reference = pair
    visible = np.hypot(*np.mgrid[-50:150, -50:250]) > 40
    found = scores(cut_out(output, visible, 0), reference)
    assert found == scores(np.where(visible[..., None], output, 255), cut_out(reference, visible, 99))
    assert found["psnr"] == pytest.approx(peak_signal_noise_ratio(reference[visible], output[visible]))
    assert found["ciede2000"] == pytest.approx(deltaE_ciede2000(*(rgb2lab(x[visible]) for x in pair)).mean(), rel=1e-4)
    _, places = structural_similarity(
        *pair, channel_axis=2, gaussian_weights=True, use_sample_covariance=False, full=True
    )
    whole = np.lib.stride_tricks.sliding_window_view(visible, (11, 11)).all((2, 3))
    assert found["ssim"] == pytest.approx(places[5:-5, 5:-5][whole].mean(), abs=1e-5)
