"""The shipped `wavelut/fast` beside ffmpeg and the paper's network, and the memory of `lutbench enhance`."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lutbench.bench import Comparison, Process, compare
from lutbench.bench.harness import Timing
from lutbench.errors import LutbenchError

if TYPE_CHECKING:
    import numpy as np

JOBS = ("video", "frames", "photo", "memory")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="(default: all)")
    parser.add_argument("--frames", type=int, default=12, help="length of the shorter 4K clip (default: %(default)s)")


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    from lutbench.media import write_rgb

    def command(job: str, source: Path, repeats: int = 1) -> Comparison:
        output = source.with_stem("enhanced")
        process = Process([sys.executable, "-m", "lutbench", "enhance", source, output, "--overwrite"])
        return compare(job, {"lutbench": process}, repeats=repeats, warmup=0)

    if "video" in options.jobs:
        yield from _file_to_file(options.scratch, options.repeats)
    if "frames" in options.jobs:
        yield from _in_memory(options.repeats)
    if "photo" in options.jobs:
        for width, height, repeats in ((600, 400, options.repeats), (6000, 4000, 1)):
            write_rgb(options.scratch / "photo.jpg", _dark_pan(1, height, width)[0])
            yield command(f"a {width}x{height} JPEG", options.scratch / "photo.jpg", repeats)
    if "memory" in options.jobs:
        frames = _dark_pan(4, 2160, 3840)
        for length in (options.frames, 10 * options.frames):
            yield command(f"{length} frames of 4K", _write_video(options.scratch / "uhd.mp4", frames, length))


def _file_to_file(folder: Path, repeats: int, lengths: tuple[int, int] = (75, 375)) -> Iterator[Comparison]:
    """A frame's cost is the difference between a long clip and a short one, which leaves out starting up."""
    if not shutil.which("ffmpeg"):
        raise LutbenchError("the job video needs the ffmpeg program, as its peer")
    frames, whole = _dark_pan(25, 1080, 1920, fresh_noise=True), []
    for length in lengths:
        source, output = _write_video(folder / "hd.mp4", frames, length, "veryfast", 20), folder / "out.mp4"
        ours = [sys.executable, "-m", "lutbench", "enhance", source, output, "--overwrite", "--preset", "ultrafast"]
        theirs, x264 = ["ffmpeg", "-v", "error", "-y", "-i", source], ["-preset", "ultrafast", "-crf", 18, output]
        contenders = {
            "lutbench": Process([*ours, "--crf", 18]),
            "lutbench, no denoising": Process([*ours, "--crf", 18, "--denoise", 0]),
            "ffmpeg eq and hqdn3d": Process([*theirs, "-vf", "eq=gamma=1.6,hqdn3d", *x264]),
            "ffmpeg, no filter (the floor)": Process([*theirs, *x264]),
        }
        whole.append(compare(f"{length} frames of 1080p, file to file", contenders, repeats=repeats, warmup=0))
    yield whole[1]
    pairs = zip(whole[0].timings, whole[1].timings, strict=True)
    each = [Timing(long.name, [(long.best - short.best) / (lengths[1] - lengths[0])]) for short, long in pairs]
    yield Comparison("each further frame", each)


def _in_memory(repeats: int) -> Iterator[Comparison]:
    from lutbench.denoisers.ddfn import DDFN
    from lutbench.generators.wavelet import WaveletBases
    from lutbench.inference.enhancer import Enhancer
    from lutbench.memory import reuse_freed_memory
    from lutbench.models import LUTNetwork
    from lutbench.models.windows import process_windows
    from lutbench.priors.fusion import DynamicFusion
    from lutbench.priors.lighting import LightingPrior

    reuse_freed_memory()
    clip = _dark_pan(7, 1080, 1920)
    paper = LUTNetwork(WaveletBases(), LightingPrior(DynamicFusion()), denoiser=DDFN()).eval()
    paper.clip_length.fill_(len(clip))
    fast, undenoised = Enhancer(device="cpu"), Enhancer(device="cpu", denoise=False)
    contenders = {
        "wavelut/fast": lambda: fast(clip),
        "wavelut/fast, no denoising": lambda: undenoised(clip),
        "wavelut/paper, float32, untrained": lambda: list(process_windows(paper, clip)),
    }
    yield compare("7 frames of 1080p in memory", contenders, repeats=repeats, warmup=0, patience=5)


def _dark_pan(length: int, height: int, width: int, fresh_noise: bool = False) -> "np.ndarray":
    """A synthetic dark clip made from a sample photo."""
    from lutbench.data.darkening import DarkenedFrames, Exposure
    from lutbench.data.derived import ArrayFrames, PannedFrames, ResizedFrames
    from lutbench.data.synthetic import sample_photo
    from lutbench.media import open_frames

    photo = ResizedFrames(open_frames(sample_photo("coffee.png")), (height, width + 4 * (length - 1)))
    exposure = Exposure(stops=5, full_well=10_000, read_noise=2)
    if fresh_noise:
        return DarkenedFrames(PannedFrames(ArrayFrames(photo.read(0, 1)), length, (0, 4)), exposure, [0]).read(
            0, length
        )
    return PannedFrames(ArrayFrames(DarkenedFrames(photo, exposure, [0]).read(0, 1)), length, (0, 4)).read(0, length)


def _write_video(path: Path, frames: "np.ndarray", length: int, preset: str = "ultrafast", crf: int = 30) -> Path:
    """`length` frames, going to and fro through `frames`."""
    import av

    pictures = [av.VideoFrame.from_ndarray(frame, "rgb24").reformat(format="yuv420p") for frame in frames]
    pictures += pictures[-2:0:-1]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": preset, "crf": str(crf)})
        stream.height, stream.width = frames.shape[1:3]
        for index in range(length):
            picture = pictures[index % len(pictures)]
            picture.pts = index
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path
