"""Each command on a GPU, beside the same command on the CPU."""

import json

import numpy as np
import pytest
import torch
from skimage.metrics import peak_signal_noise_ratio as psnr

import lutbench
from lutbench.data.synthetic import sample_photo
from lutbench.media import read_rgb, write_rgb

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("denoise", [False, True])
def test_enhancing_large_frames_matches_the_cpu(dtype, denoise):
    photo = read_rgb(sample_photo("coffee.png")).astype(dtype) * (np.iinfo(dtype).max // 255) // 8
    clip = np.stack([np.tile(photo, (4, 3, 1))] * 2)
    on_gpu, on_cpu = (lutbench.Enhancer(device=device, denoise=denoise)(clip) for device in ("cuda", "cpu"))
    assert on_gpu.mean() > 3 * clip.mean()
    assert psnr(on_cpu, on_gpu) > 48


def test_a_shot_of_several_batches_matches_the_cpu():
    photo = read_rgb(sample_photo("coffee.png")) // 8
    clip = np.stack([photo[:, 2 * index :][:, :500] for index in range(19)])
    assert psnr(*(lutbench.Enhancer(device=device)(clip) for device in ("cuda", "cpu"))) > 48


@pytest.mark.parametrize("method", ["mkl", "nlut"])
def test_stylizing_matches_the_cpu(cli, tmp_path, method):
    write_rgb(tmp_path / "in.png", read_rgb(sample_photo("chelsea.png")))
    for device in ("cuda", "cpu"):
        options = "--style", sample_photo("coffee.png"), "--method", method, "--device", device
        cli("stylize", tmp_path / "in.png", tmp_path / f"{device}.png", *options)
    before, on_gpu, on_cpu = (read_rgb(tmp_path / f"{name}.png") for name in ("in", "cuda", "cpu"))
    assert psnr(on_cpu, on_gpu) > psnr(before, on_gpu) + 10


def test_a_model_trained_on_a_gpu_scores_the_same_on_the_cpu(cli, tiny, tmp_path):
    cli("fit", *tiny, "--trainer.accelerator=gpu", "--trainer.precision=auto", "--run_dir", tmp_path / "fit")
    scores = []
    for accelerator in ("gpu", "cpu"):
        options = f"--trainer.accelerator={accelerator}", "--model.test_metrics=[PSNR,SSIM,CIEDE2000]"
        cli("test", "--ckpt_path", tmp_path / "fit/best.ckpt", *options, "--run_dir", tmp_path / accelerator)
        scores.append(json.loads((tmp_path / accelerator / "result.json").read_text())["scores"])
    assert scores[0] == pytest.approx(scores[1], rel=5e-3)
