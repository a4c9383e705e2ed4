"""Scores that others have published, through the real command."""

import json

import pytest


def scores(cli, *args):
    return json.loads(cli("score", *args, "--json").out)


@pytest.mark.parametrize(
    ("name", "psnr", "ssim", "niqe", "brisque"),
    [("I03", 21.11, 0.6993, 15.7536, 94.6421), ("I08", 23.30, 0.9669, 3.1840, 5.3583)],
)
def test_tid2013(cli, live, name, psnr, ssim, niqe, brisque):
    files = live / f"{name}_distorted.png", "--reference", live / f"{name}_reference.png"
    assert scores(cli, *files, "--metrics", "psnr,ssim_grey,niqe,brisque") == {
        "psnr": pytest.approx(psnr, abs=0.01),
        "ssim_grey": pytest.approx(ssim, abs=0.001),
        "niqe": pytest.approx(niqe, abs=0.05),
        "brisque": pytest.approx(brisque, abs=0.5),
    }


@pytest.mark.parametrize(
    ("file", "metric", "value"), [("baboon.png", "niqe_ycbcr", 5.72957), ("goldhill.gif", "brisque", 8.42555)]
)
def test_matlab_scores(cli, live, file, metric, value):
    assert scores(cli, live / file, "--metrics", metric) == {metric: pytest.approx(value, abs=0.002)}


def test_lpips_equals_torchmetrics_on_the_same_trunk(cli, live, vgg16):
    files = live / "I03_distorted.png", "--reference", live / "I03_reference.png"
    assert scores(cli, *files, "--metrics", "lpips")["lpips"] == pytest.approx(0.76141, abs=1e-4)


def test_lol_input_scores_as_the_papers_report(cli, shared):
    found = scores(cli, shared / "lol/eval15/low", "--reference", shared / "lol/eval15/high")
    assert found == {"psnr": pytest.approx(7.77, abs=0.01), "ssim": pytest.approx(0.195, abs=0.001)}
