"""`lutbench apply` beside ffmpeg's lut3d filter, as whole processes."""

import argparse
import logging
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from lutbench.bench import Comparison, Process, compare
from lutbench.bench.lookups.tone_mapping import CHAIN
from lutbench.errors import LutbenchError
from lutbench.lut import LUT
from lutbench.media import is_image, write_rgb
from lutbench.media.options import DEFAULT_PRESET

log = logging.getLogger(__name__)

_HLG = "setparams=color_primaries=bt2020:color_trc=arib-std-b67:colorspace=bt2020nc"
_X265 = ("-c:v", "libx265", "-crf", 18, "-x265-params", "log-level=none", "-preset")
# What each job of 10 bits stands for, its pixel format, and its container.
_DEEP = {
    "420p10": ("10-bit 4:2:0", "yuv420p10le", ".mp4"),
    "422p10": ("10-bit 4:2:2", "yuv422p10le", ".mov"),
    "hlg": ("HLG, as a look", "yuv420p10le", ".mp4"),
}
JOBS = ("ultrafast", "veryfast", *_DEEP, "photo", "memory")
_LUTBENCH = (sys.executable, "-m", "lutbench")
_FFMPEG = ("ffmpeg", "-v", "error", "-nostdin", "-y")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="(default: all)")
    parser.add_argument("--video", type=Path, help="footage to loop and scale (default: a pan over a photo)")
    parser.add_argument("--frames", type=int, default=300, help="length of the clips (default: %(default)s)")
    parser.add_argument("--zscale", default="ffmpeg", metavar="FFMPEG", help="the peer for hlg: a build with zscale")


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    if not shutil.which("ffmpeg"):
        raise LutbenchError("the apply suite needs the ffmpeg program, as its peer and to make its clips")
    folder = options.scratch
    lut, photo = _write_lut_and_photo(folder)
    grade = ("-vf", f"lut3d='{lut.as_posix()}':interp=trilinear")

    def apply(source: Path, *args: object) -> Process:
        return Process(
            [*_LUTBENCH, "apply", source, folder / f"out{source.suffix}", "--overwrite", "--lut", lut, *args]
        )

    if presets := [job for job in options.jobs if job.endswith("fast")]:
        clip = write_clip(folder / "hd.mp4", options.video or photo, "1920:1080", options.frames, "veryfast")
    for preset in presets:
        x264 = ("-pix_fmt", "yuv420p", "-c:v", "libx264", "-crf", 18, "-preset", preset)
        contenders = {
            "lutbench": apply(clip, "--crf", 18, "--preset", preset),
            "ffmpeg lut3d": Process([*_FFMPEG, "-i", clip, *grade, *x264, folder / "out.mp4"]),
            "ffmpeg, no LUT (the floor)": Process([*_FFMPEG, "-i", clip, *x264, folder / "out.mp4"]),
        }
        yield compare(f"{options.frames} frames of 1080p, {preset}", contenders, repeats=options.repeats, warmup=0)

    for job in (job for job in options.jobs if job in _DEEP):
        (title, pixels, suffix), length = _DEEP[job], max(1, options.frames // 3)
        plain = write_clip(folder / "plain.mp4", options.video or photo, "1920:1080", length, "ultrafast")
        clip, tags = folder / f"deep{suffix}", _HLG if job == "hlg" else "null"
        _ffmpeg("-i", plain, "-vf", f"format={pixels},{tags}", *_X265, "ultrafast", clip)
        x265 = ("-pix_fmt", pixels, *_X265, DEFAULT_PRESET, folder / f"out{suffix}")
        contenders = {"lutbench": apply(clip, "--crf", 18, "--lut_kind", "look")}
        if job != "hlg":
            contenders["ffmpeg lut3d"] = Process([*_FFMPEG, "-i", clip, *grade, *x265])
        elif _has_zscale(options.zscale):
            # From the tone curve straight to the LUT, with no YUV between.
            chain = f"{CHAIN.rpartition(',zscale=')[0]},zscale=t=bt709,{grade[1]},zscale=m=bt709:r=tv,format={pixels}"
            command = [options.zscale, *_FFMPEG[1:], "-i", clip, "-vf", chain, *x265]
            contenders["ffmpeg zscale, tonemap and lut3d"] = Process(command)
        contenders["ffmpeg, no LUT (the floor)"] = Process([*_FFMPEG, "-i", clip, *x265])
        yield compare(f"{length} frames of 1080p, {title}", contenders, repeats=options.repeats, warmup=0)

    if "photo" in options.jobs:
        yield compare("--help", {"lutbench": Process([*_LUTBENCH, "--help"])}, repeats=options.repeats)
        peer = Process([*_FFMPEG, "-i", photo, *grade, "-q:v", 2, folder / "out.jpg"])
        yield compare("a 512x512 JPEG", {"lutbench": apply(photo), "ffmpeg lut3d": peer}, repeats=options.repeats)

    if "memory" in options.jobs:
        length = max(1, options.frames // 10)
        short = write_clip(folder / "uhd.mp4", options.video or photo, "3840:2160", length, "ultrafast")
        long = folder / "long.mp4"
        _ffmpeg("-stream_loop", 9, "-i", short, "-c", "copy", long)
        for frames, clip in ((length, short), (10 * length, long)):
            yield compare(f"{frames} frames of 4K, defaults", {"lutbench": apply(clip)}, repeats=1, warmup=0)


def _has_zscale(program: str) -> bool:
    if shutil.which(program) and b" zscale " in subprocess.run([program, "-filters"], capture_output=True).stdout:
        return True
    log.warning("HLG is timed with no tone mapping in its peer: give --zscale a build that has that filter")
    return False


def _write_lut_and_photo(folder: Path) -> tuple[Path, Path]:
    """A warm, contrasty 33-point look, and NASA's public-domain portrait from scikit-image."""
    from skimage.data import astronaut

    table = LUT.identity(33).to_table()
    table = 0.85 * table + 0.15 * table.mean(axis=0)
    table = 0.5 * table + 0.5 * table**2 * (3 - 2 * table)
    table[2] **= 1.15
    LUT.from_table(table).write(folder / "look.cube")
    write_rgb(folder / "photo.jpg", astronaut())
    return folder / "look.cube", folder / "photo.jpg"


def write_clip(path: Path, source: Path, size: str, frames: int, preset: str) -> Path:
    repeat, pan = ("-stream_loop", -1), ""
    if is_image(source):
        repeat, pan = ("-loop", 1), "scale=512:512,crop=448:252:32+32*sin(n/40):100+100*sin(n/90),noise=c0s=4:c0f=t,"
    graph = f"{pan}scale={size}:out_color_matrix=bt709:out_range=tv,format=yuv420p,setsar=1"
    x264 = ("-c:v", "libx264", "-crf", 18, "-preset", preset)
    _ffmpeg(*repeat, "-i", source.absolute(), "-an", "-vf", graph, "-frames:v", frames, *x264, path)
    return path


def _ffmpeg(*args: object) -> None:
    done = subprocess.run([*_FFMPEG, *map(str, args)], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise LutbenchError(f"ffmpeg could not make a clip: {done.stderr.strip()[-500:]}")
