"""Images and videos in and out. PyAV and OpenCV are imported only by the calls that need them."""

from lutbench.files import atomic_output
from lutbench.media.driver import Rendered, Source, render
from lutbench.media.images.arrays import check_rgb
from lutbench.media.images.stills import read_rgb, read_visible, write_rgb
from lutbench.media.jobs import is_folder
from lutbench.media.opening import open_frames
from lutbench.media.options import Options
from lutbench.media.outputs import check_output
from lutbench.media.paths import is_image, is_video, list_media, natural_key
from lutbench.media.sequence import Frames, Thumbnail
from lutbench.media.transform import Input, Transform

__all__ = [
    "Frames",
    "Input",
    "Options",
    "Rendered",
    "Source",
    "Thumbnail",
    "Transform",
    "atomic_output",
    "check_output",
    "check_rgb",
    "is_folder",
    "is_image",
    "is_video",
    "list_media",
    "natural_key",
    "open_frames",
    "read_rgb",
    "read_visible",
    "render",
    "write_rgb",
]
