"""The arguments that several commands share."""

import argparse
from dataclasses import fields
from typing import get_args

from lutbench.colour.lookup import Interpolation
from lutbench.media.options import CODECS, DEFAULT_PRESET, PRESETS, LutKind, Options
from lutbench.media.times import Time, read_time


def add_media_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="a video, an image, a folder of them, or - for a pipe")
    parser.add_argument("output", metavar="OUTPUT", help="the file or folder to write, or - for a pipe")
    add_strength_and_overwrite(parser)
    parser.add_argument("--split", action="store_true", help="show before and after: the left half stays as it was")
    folders = parser.add_argument_group("folders")
    folders.add_argument("--recursive", action="store_true", help="go into subfolders too, as on a camera's card")
    folders.add_argument("--resume", action="store_true", help="skip the files whose outputs are already there")
    folders.add_argument("--frames", action="store_true", help="the images in INPUT are the frames of one clip")
    folders.add_argument("--fps", type=float, default=Options.fps, help="their rate (default: %(default)g)")
    clip = parser.add_argument_group("video input")
    clip.add_argument("--start", type=time, metavar="TIME", help="begin at 12.5, 1:05 or the timecode 01:00:05:12")
    clip.add_argument("--end", type=time, metavar="TIME", help="stop just before this time")
    clip.add_argument("--preview", type=time, metavar="TIME", help="write only the frame at this time, as an image")
    clip.add_argument("--keep_going", action="store_true", help="write what can be decoded of a damaged video")
    video = parser.add_argument_group("video output")
    video.add_argument("--codec", help=f"{', '.join(CODECS)} (default: by the output's suffix and the depth)")
    video.add_argument("--crf", type=float, help="lower is better and larger, 0 is lossless (default: 16)")
    video.add_argument("--preset", help=f"{PRESETS[0]} to {PRESETS[-1]}, as in x264 (default: {DEFAULT_PRESET})")
    video.add_argument("--bit_depth", type=int, metavar="BITS", help="8, 10, 12 or 16 (default: the input's)")
    video.add_argument("--chroma", help="420, 422 or 444 (default: 420 in .mp4 and .webm, otherwise the input's)")


def add_strength_and_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--strength", type=strength, default=1.0, metavar="S", help="0 changes nothing, 1 is full (default: 1)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing outputs (never an input)")


def add_interpolation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--interpolation", choices=get_args(Interpolation), default="trilinear", help="(default: %(default)s)"
    )


def add_lut_kind(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--lut_kind",
        choices=get_args(LutKind),
        help="what the LUT expects of HDR or BT.2020 footage: look (Rec. 709, so tone-map first), "
        "conversion (the footage's own values, giving Rec. 709) or native (its own values, in and out)",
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


def time(text: str) -> Time:
    """argparse names this function in its complaint."""
    return read_time(text)
