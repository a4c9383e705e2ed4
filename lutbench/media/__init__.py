"""Images and videos in and out. PyAV and OpenCV are imported only by the calls that need them."""

from lutbench.files import atomic_output
from lutbench.media.driver import render
from lutbench.media.images.stills import read_rgb, write_rgb
from lutbench.media.jobs import check_output
from lutbench.media.opening import open_frames
from lutbench.media.options import Options
from lutbench.media.paths import is_image, is_video, list_media, natural_key
from lutbench.media.sequence import Frames, Thumbnail
from lutbench.media.transform import Input, Transform

__all__ = [
    "Frames",
    "Input",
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
