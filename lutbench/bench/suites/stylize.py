"""`lutbench stylize`: from loaded weights to a LUT, and the whole command on a photo and on a video."""

import argparse
import dataclasses
import functools
import sys
from collections.abc import Iterator
from pathlib import Path

from lutbench.bench import Comparison, Process, compare
from lutbench.bench.suites.apply import write_clip
from lutbench.inference.stylist.modes import MODES

JOBS = ("lut", "photo", "video")
_LUTBENCH = (sys.executable, "-m", "lutbench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="(default: all)")
    parser.add_argument("--video", type=Path, help="the clip to time (default: a pan over a photo, at 1080p)")
    parser.add_argument("--frames", type=int, default=300, help="length of that pan (default: %(default)s)")


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    from skimage.data import astronaut, coffee, rocket

    from lutbench.inference.stylist import Stylist
    from lutbench.media import write_rgb

    folder = options.scratch
    content, style = astronaut(), coffee()
    photo = folder / "photo.jpg"
    write_rgb(photo, content)
    write_rgb(folder / "style.jpg", style)
    default = Stylist.load(device="cpu")

    def command(name: str, source: Path, *args: object) -> Process:
        return Process([*_LUTBENCH, name, source, folder / f"out{source.suffix}", "--overwrite", *args])

    def stylize(source: Path, *args: object) -> Process:
        return command("stylize", source, "--style", folder / "style.jpg", "--device", "cpu", *args)

    if "lut" in options.jobs:
        stylists = {"lutbench": default}
        stylists |= {f"--mode {mode}": dataclasses.replace(default, mode=mode) for mode in MODES if mode != "auto"}
        jobs = {"one keyframe": [content], "four keyframes": [content, rocket(), content[::-1], rocket()[::-1]]}
        for job, keyframes in jobs.items():
            calls = {name: functools.partial(one.lut, keyframes, style) for name, one in stylists.items()}
            yield compare(f"loaded weights to a LUT, {job}", calls, repeats=options.repeats)

    if "photo" in options.jobs:
        contenders = {
            "lutbench": stylize(photo),
            "--mode look": stylize(photo, "--mode", "look"),
            "import torch (the floor)": Process([sys.executable, "-c", "import torch"]),
        }
        yield compare("a 512x512 JPEG", contenders, repeats=options.repeats, warmup=0)

    if "video" in options.jobs:
        clip = options.video or write_clip(folder / "pan.mp4", photo, "1920:1080", options.frames, "veryfast")
        default.lut([content], style).write(folder / "look.cube")
        contenders = {
            "lutbench": stylize(clip),
            "apply (the floor)": command("apply", clip, "--lut", folder / "look.cube"),
        }
        job = clip.name if options.video else f"{options.frames} frames of 1080p"
        yield compare(job, contenders, repeats=options.repeats, warmup=0)
