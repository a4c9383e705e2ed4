"""Between stored frames, `(T, H, W, 3)` integer arrays, and the `(3, T, H, W)` floats that networks take.

On the CPU, OpenCV moves the channels: torch and NumPy are several times slower over an axis of three.
"""

import cv2
import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from lutbench.footage.thumbnails import sampled


def to_tensor(frames: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """uint8 or uint16 frames as float32 in [0, 1]."""
    if torch.device(device).type != "cpu":
        codes = torch.from_numpy(np.require(frames, requirements=["C", "W"])).to(device).movedim(-1, 0)
    else:
        planes = np.empty((3, *frames.shape[:3]), frames.dtype)
        for index, frame in enumerate(frames):
            cv2.split(frame, list(planes[:, index]))
        codes = torch.from_numpy(planes)
    return codes.to(torch.float32, memory_format=torch.contiguous_format).div_(np.iinfo(frames.dtype).max)


def to_array(frames: Tensor, dtype: DTypeLike) -> np.ndarray:
    """Floats as rounded and clipped uint8 or uint16 frames."""
    peak, depth = (255, cv2.CV_8U) if np.dtype(dtype) == np.uint8 else (65535, cv2.CV_16U)
    frames = frames.detach().float()
    if not frames.is_cpu:
        codes = (frames * peak).round_().clamp_(0, peak).movedim(0, -1).contiguous()
        return codes.to(torch.uint8 if peak == 255 else torch.uint16).cpu().numpy()
    planes = frames.numpy()
    result = np.empty((*planes.shape[1:], 3), dtype)
    for index, frame in enumerate(result):
        # This scales, rounds and saturates in one pass.
        cv2.merge([cv2.addWeighted(plane, peak, plane, 0, 0, dtype=depth) for plane in planes[:, index]], frame)
    return result


def as_images(clips: Tensor) -> Tensor:
    """`(B, C, T, H, W)` as `(B * T, C, H, W)`."""
    return clips.transpose(1, 2).flatten(0, 1)


def luma(pictures: Tensor) -> Tensor:
    """The BT.709 luma, `(B, 1, ...)`, of `(B, 3, ...)` RGB."""
    red, green, blue = pictures.split(1, 1)
    return (0.2126 * red).add_(green, alpha=0.7152).add_(blue, alpha=0.0722)


def thumbnail(frames: np.ndarray, side: int) -> Tensor:
    """What `shrink` gives, `(3, T, side, side)`, without turning whole frames into floats."""
    small = [sampled(frame, side) for frame in frames]
    return torch.from_numpy(np.stack(small).transpose(3, 0, 1, 2).copy()).div_(np.iinfo(frames.dtype).max)
