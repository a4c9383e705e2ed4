"""Images and videos in and out. PyAV and OpenCV are imported only by the calls that need them."""

from lutbench.media.clip import Clip, Transform
from lutbench.media.driver import render
from lutbench.media.files import atomic_output, is_image, is_video, list_media, natural_key
from lutbench.media.frames import Frames, Thumbnail, open_frames
from lutbench.media.images import read_rgb, write_rgb
from lutbench.media.jobs import check_output
from lutbench.media.options import Options

__all__ = [
    "Clip",
    "Frames",
    "Options",
    "Thumbnail",
    "Transform",
    "atomic_output",
    "check_output",
    "is_image",
    "is_video",
    "list_media",
    "natural_key",
    "open_frames",
    "read_rgb",
    "render",
    "write_rgb",
]
