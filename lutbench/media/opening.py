"""Opening any input as frames."""

import os
from collections.abc import Sequence
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.images.folder import ImageFrames, frame_files
from lutbench.media.paths import is_image
from lutbench.media.sequence import Frames


def open_frames(source: StrPath | Sequence[StrPath], *, visible: bool = False) -> Frames:
    """The frames of one image, a video, a folder of images or a list of image files.

    With `visible`, they are for measuring: the colours under an image's transparent pixels give way to the others.
    """
    if not isinstance(source, str | os.PathLike):
        if not source:
            raise LutbenchError("the list of frame files is empty")
        return ImageFrames(source, visible=visible)
    if Path(source).is_dir():
        return ImageFrames(frame_files(Path(source)), visible=visible)
    if is_image(source):
        return ImageFrames([source], visible=visible)
    from lutbench.media.video.seeking import VideoFrames

    return VideoFrames(source)
