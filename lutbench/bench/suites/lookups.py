"""One frame through a 33-point LUT, beside OpenColorIO, ffmpeg, Pillow, grid_sample and a copy."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

from lutbench.bench import Comparison, compare
from lutbench.errors import LutbenchError

# The resolutions of the NLUT paper's Table 3.
SIZES = {
    "512": (512, 512),
    "HD": (1280, 720),
    "FHD": (1920, 1080),
    "QHD": (2560, 1440),
    "2000": (2000, 2000),
    "4K": (3840, 2160),
    "5K": (5120, 2880),
    "8K": (7680, 4320),
}
ARRAY_JOBS = ("uint8", "uint16", "half", "float", "tetrahedral", "yuv420p", "yuv420p10le", "yuv422p10le", "hlg")
TENSOR_JOBS = ("3d", "3d-half", "3d-uint8", "3d-backward", "4d", "4d-backward", "curves")
# The slowest peers take seconds a frame; repeating them adds little.
PATIENCE = 3.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sizes", nargs="+", choices=[*SIZES, "all"], default=["4K"], help="(default: 4K)")
    parser.add_argument("--jobs", nargs="+", choices=ARRAY_JOBS + TENSOR_JOBS, help="(default: all)")
    parser.add_argument("--frames", nargs="+", choices=["natural", "dark", "noise"], default=["natural"])
    parser.add_argument("--image", type=Path, help="the natural frame (default: four photos, with grain)")
    parser.add_argument("--lut", type=Path, help="a LUT file (default: a synthetic grade)")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="the peer of the job hlg: a build that has zscale")
    parser.add_argument("--device", default="cpu", help="for the torch jobs (default: cpu)")


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    from lutbench import native
    from lutbench.bench.lookups import arrays, samples, tone_mapping

    on_cpu = options.device == "cpu"
    jobs = options.jobs or (ARRAY_JOBS if on_cpu and native.available() else ()) + TENSOR_JOBS
    if set(jobs) & set(ARRAY_JOBS) and not native.available():
        raise LutbenchError(f"the jobs {', '.join(ARRAY_JOBS)} time the compiled kernels, which are not in use")
    lut = samples.grade(options.lut)
    lut.write(options.scratch / "grade.cube")
    for size, content in itertools.product(SIZES if "all" in options.sizes else options.sizes, options.frames):
        frame = samples.frame(content, *SIZES[size], options.image)
        for name in jobs:
            if name == "hlg":
                job = tone_mapping.job(frame, options.ffmpeg, options.scratch, options.threads)
            elif name in ARRAY_JOBS:
                job = arrays.job(name, frame, lut, options.scratch / "grade.cube", options.threads)
            else:
                from lutbench.bench.lookups import tensors

                job = tensors.job(name, frame, lut, options.device, options.threads)
            yield compare(
                f"{job.title}; {size} {content}",
                job.contenders,
                repeats=options.repeats,
                tolerance=job.tolerance,
                synchronize=job.synchronize,
                unchecked=["copy"],
                patience=PATIENCE,
            )
            del job
