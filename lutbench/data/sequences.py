"""Frame files as the low-light video sets store them: images, or NumPy arrays in BGR order."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lutbench.errors import LutbenchError
from lutbench.media import Frames, is_image, natural_key


def frame_paths(folder: Path) -> list[Path]:
    """A sequence's files in order. If it holds both arrays and images, the arrays."""
    visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    paths = [path for path in visible if path.suffix.lower() == ".npy"] or list(filter(is_image, visible))
    if not paths:
        raise LutbenchError(f"{folder} holds no frames")
    return sorted(paths, key=lambda path: natural_key(path.name))


class SequenceFrames(Frames):
    """8-bit RGB frames at `(height, width)`, resized by OpenCV's plain bilinear filter as the papers do."""

    def __init__(self, paths: Sequence[Path], size: tuple[int, int]) -> None:
        self.paths, self._size = paths, size

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def read(self, start: int, count: int) -> np.ndarray:
        import cv2

        self.check_range(start, count)
        frames = np.empty((count, *self._size, 3), np.uint8)
        paths = self.paths[start : start + count]
        for index, (frame, path) in enumerate(zip(frames, paths, strict=True)):
            if index and path == paths[index - 1]:
                frame[:] = frames[index - 1]
            else:
                bgr = _read_image(path) if is_image(path) else _read_array(path)
                bgr = bgr if bgr.shape == frame.shape else cv2.resize(bgr, self._size[::-1])
                cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, frame)
        return frames


def _read_image(path: Path) -> np.ndarray:
    """Through OpenCV like the papers' code, which ignores colour profiles and takes half of Pillow's time."""
    import cv2

    encoded = np.fromfile(path, np.uint8)
    bgr = cv2.imdecode(encoded, cv2.IMREAD_COLOR) if len(encoded) else None
    if bgr is None:
        raise LutbenchError(f"{path} is not a whole image file")
    return bgr


def _read_array(path: Path) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise LutbenchError(f"{path} is not a whole NumPy array file") from error
    if not isinstance(array, np.ndarray) or array.ndim != 3 or array.shape[2] != 3 or array.dtype.kind not in "uif":
        raise LutbenchError(f"{path} must hold one (height, width, 3) frame")
    if array.dtype == np.uint8:
        return array
    low, high = array.min(), array.max()
    if not 0 <= low <= high <= 255 or (high <= 1 and (array % 1).any()):
        raise LutbenchError(f"{path} must hold levels of 0 to 255; its values run from {low:g} to {high:g}")
    return array.round().astype(np.uint8)
