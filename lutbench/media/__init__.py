"""Images and videos in and out. PyAV and OpenCV are imported only by the calls that need them."""

from lutbench.media.files import atomic_output, is_image, is_video, list_media, natural_key
from lutbench.media.frames import Frames, open_frames
from lutbench.media.images import read_rgb, write_rgb

__all__ = [
    "Frames",
    "atomic_output",
    "is_image",
    "is_video",
    "list_media",
    "natural_key",
    "open_frames",
    "read_rgb",
    "write_rgb",
]
