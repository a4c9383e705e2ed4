"""The arguments that several commands share."""

import argparse
import math
from dataclasses import fields
from typing import get_args

from lutbench.colour.lookup import Interpolation
from lutbench.media.options import CODECS, DEFAULT_PRESET, PRESETS, Options


def add_media_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="a video, an image or a folder of them")
    parser.add_argument("output", metavar="OUTPUT", help="the file or folder to write")
    add_strength_and_overwrite(parser)
    video = parser.add_argument_group("video output")
    video.add_argument("--codec", help=f"{', '.join(CODECS)} (default: by the output's suffix and the depth)")
    video.add_argument("--crf", type=float, help="lower is better and larger, 0 is lossless (default: 16)")
    video.add_argument("--preset", help=f"{PRESETS[0]} to {PRESETS[-1]}, as in x264 (default: {DEFAULT_PRESET})")
    video.add_argument("--bit_depth", type=int, metavar="BITS", help="8, 10, 12 or 16 (default: the input's)")
    video.add_argument("--preview", type=time, metavar="TIME", help="write one frame, at 12.5 or 1:05, as an image")
    video.add_argument("--frames", action="store_true", help="the images in INPUT are the frames of one clip")
    video.add_argument("--fps", type=float, default=Options.fps, help="their rate (default: %(default)g)")


def add_strength_and_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--strength", type=strength, default=1.0, metavar="S", help="0 changes nothing, 1 is full (default: 1)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing outputs (never an input)")


def add_interpolation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--interpolation", choices=get_args(Interpolation), default="trilinear", help="(default: %(default)s)"
    )


def add_device(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--device", default="auto", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")


def add_trust(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--trust", action="append", default=[], metavar="CODE", help="a file or module that the checkpoint may import"
    )


def media_options(args: argparse.Namespace) -> Options:
    return Options(**{field.name: getattr(args, field.name) for field in fields(Options) if field.name in args})


def strength(text: str) -> float:
    value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= value <= 2:
        raise argparse.ArgumentTypeError(f"must be from 0 to 2, where 1 is full strength, not {text}")
    return value


def time(text: str) -> float:
    """Seconds, from SECONDS, MINUTES:SECONDS or HOURS:MINUTES:SECONDS."""
    parts = [float(part) for part in text.removesuffix("s").split(":")]
    if len(parts) > 3 or "-" in text or not all(map(math.isfinite, parts)):
        raise ValueError(text)
    return sum(part * 60**place for place, part in enumerate(reversed(parts)))
