"""Metrics on one 1080p frame and `lutbench score` on a folder, beside scikit-image and torchmetrics."""

import argparse
import sys
from collections.abc import Callable, Iterator
from typing import Any

from lutbench.bench import Comparison, Process, compare

JOBS = ("psnr", "ssim", "niqe", "score")
_SSIM_OPTIONS = {"channel_axis": 2, "gaussian_weights": True, "use_sample_covariance": False}
_FOLDER_SCRIPT = f"""
import pathlib, sys
from skimage import io, metrics
for path in pathlib.Path(sys.argv[1]).iterdir():
    x, y = io.imread(path), io.imread(pathlib.Path(sys.argv[2], path.name))
    print(metrics.peak_signal_noise_ratio(x, y), metrics.structural_similarity(x, y, **{_SSIM_OPTIONS}))
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="(default: all)")
    parser.add_argument("--frames", type=int, default=30, help="in the folder that is scored (default: 30)")


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    import cv2
    import numpy as np
    import torch
    from skimage.metrics import peak_signal_noise_ratio, structural_similarity
    from torchmetrics.functional import image as functional

    from lutbench.bench.lookups import samples
    from lutbench.colour.codes import to_dtype
    from lutbench.media import write_rgb
    from lutbench.metrics import PSNR, SSIM, FittedNIQE, Metric, Scorer, Window
    from lutbench.metrics.files import as_tensor

    torch.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)
    y = to_dtype(samples.frame("natural", 1920, 1080), np.uint8)
    x = cv2.GaussianBlur(y, (5, 5), 1)
    output, reference = as_tensor(x)[None], as_tensor(y)[None]

    def ours(metric: Metric) -> Callable[[], Any]:
        return lambda: Scorer([metric]).score("frame", [Window(output, reference)]).scores[metric.key].value

    jobs: dict[str, dict[str, Callable[[], Any]]] = {
        "psnr": {
            "lutbench": ours(PSNR()),
            "scikit-image": lambda: peak_signal_noise_ratio(x, y),
            "torchmetrics": lambda: functional.peak_signal_noise_ratio(output, reference, data_range=1),
        },
        "ssim": {
            "lutbench": ours(SSIM()),
            "scikit-image": lambda: structural_similarity(x, y, **_SSIM_OPTIONS),
            "torchmetrics": lambda: functional.structural_similarity_index_measure(output, reference, data_range=1),
        },
        "niqe": {"lutbench": ours(FittedNIQE())},
    }
    for name in filter(options.jobs.__contains__, jobs):
        yield compare(f"{name.upper()}, 1080p", jobs[name], repeats=options.repeats, tolerance=1e-3, patience=2)

    if "score" in options.jobs:
        folders = options.scratch / "output", options.scratch / "reference"
        for folder, frame in zip(folders, (x, y), strict=True):
            write_rgb(folder / "0.png", frame)
            for index in range(1, options.frames):
                (folder / f"{index}.png").hardlink_to(folder / "0.png")
        commands = {
            "lutbench": Process([sys.executable, "-m", "lutbench", "score", folders[0], "--reference", folders[1]]),
            "scikit-image script": Process([sys.executable, "-c", _FOLDER_SCRIPT, *folders]),
        }
        title = f"PSNR and SSIM of {options.frames} 1080p PNG files, whole process"
        yield compare(title, commands, repeats=options.repeats, warmup=0, patience=5)
