"""Image files as the frames of a clip."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.images.picture import Picture
from lutbench.media.images.reading import read_picture
from lutbench.media.images.transparency import filled, hidden_pixels
from lutbench.media.paths import existing_file, is_image, list_media
from lutbench.media.sequence import Frames


class ImageFrames(Frames):
    """Image files as frames. The first sets the size and type.

    `convert` takes the files' own values, in place of the usual way to sRGB. With `visible`, the colours under
    transparent pixels give way to copies of the others: such frames are for measuring, not for showing.
    """

    def __init__(self, paths: Sequence[StrPath], convert: ColourMap | None = None, *, visible: bool = False) -> None:
        self.paths, self.convert, self.visible = [Path(path) for path in paths], convert, visible
        existing_file(self.paths[0])
        self._layout: tuple[tuple[int, ...], np.dtype] | None = None

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def size(self) -> tuple[int, int]:
        height, width, _ = self._first_layout()[0]
        return height, width

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        frames = [self._frame(index) for index in range(start, start + count)]
        return np.stack(frames) if count > 1 else frames[0][None]

    def _first_layout(self, first: np.ndarray | None = None) -> tuple[tuple[int, ...], np.dtype]:
        if self._layout is None:
            first = read_picture(self.paths[0]).rgb if first is None else first
            self._layout = first.shape, first.dtype
        return self._layout

    def _frame(self, index: int) -> np.ndarray:
        rgb = _as_frame(read_picture(self.paths[index]), self.convert, self.visible)
        self.check_size(index, rgb)
        return to_dtype(rgb, self._first_layout()[1])

    def check_size(self, index: int, rgb: np.ndarray) -> None:
        shape, _ = self._first_layout(rgb if index == 0 else None)
        if rgb.shape != shape:
            raise LutbenchError(
                f"{self.paths[index]} is {rgb.shape[1]}x{rgb.shape[0]}, "
                f"but the first frame, {self.paths[0].name}, is {shape[1]}x{shape[0]}"
            )


class PictureFrames(Frames):
    """A picture that has been read already, as the one frame of `ImageFrames(..., convert, visible=True)`."""

    def __init__(self, picture: Picture, convert: ColourMap | None) -> None:
        self.picture, self.convert = picture, convert

    def __len__(self) -> int:
        return 1

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.rgb.shape[0], self.picture.rgb.shape[1]

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        return _as_frame(self.picture, self.convert, visible=True)[None].copy()


def _as_frame(picture: Picture, convert: ColourMap | None, visible: bool) -> np.ndarray:
    rgb = picture.in_srgb().rgb if convert is None else convert.apply(picture.rgb)
    return filled(rgb, hidden_pixels(picture)) if visible else rgb


def frame_files(folder: Path) -> list[Path]:
    if paths := [path for path in list_media(folder) if is_image(path)]:
        return paths
    raise LutbenchError(f"{folder}: no images in this folder")
