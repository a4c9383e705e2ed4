"""Between a video's planes and upright RGB arrays.

OpenCV does the arithmetic: swscale's accurate mode is several times slower, and its 16-bit white is 65283.
"""

from dataclasses import replace

import av
import cv2
import numpy as np

from lutbench.colour import yuv
from lutbench.colour.lookup import ColourMap
from lutbench.media.orientation import Orientation
from lutbench.media.video.format import VideoFormat


def to_rgb(
    frame: av.VideoFrame, source: VideoFormat, lookup: ColourMap | None = None, *, deep: bool = False
) -> np.ndarray:
    """An upright (H, W, 3) array, through `lookup`: uint16 if the video has over 8 bits or `deep` is set, or uint8."""
    dtype = np.dtype(np.uint16) if deep else source.dtype
    planes = source.planes(frame)[:3]
    if source.chroma != "444":
        planes[1:] = (np.empty(planes[0].shape, dtype) for _ in "uv")
        to_site = cv2.invertAffineTransform(_sites(source))
        whole = replace(source, chroma="444").fields(planes)
        for stored, filled in zip(source.fields(source.planes(frame)), whole, strict=True):
            for small, out in zip(stored[1:], filled[1:], strict=True):
                _warp(small.astype(dtype, copy=False), to_site, out)
    planes = [_reorient(plane.astype(dtype, copy=False), source.orientation) for plane in planes]
    rgb = cv2.transform(cv2.merge(planes), source.to_rgb * np.iinfo(dtype).max)
    return lookup.apply(rgb) if lookup else rgb


def from_rgb(rgb: np.ndarray, frame: av.VideoFrame, target: VideoFormat) -> None:
    """Fill a frame from upright (H, W, 3) uint8 or uint16. Its alpha plane, if any, is left to the caller."""
    affine = yuv.from_rgb_affine(target.matrix, target.full_range, target.bits)
    affine[:, :3] /= np.iinfo(rgb.dtype).max
    codes = cv2.transform(rgb.astype(np.promote_types(rgb.dtype, target.dtype), copy=False), affine)
    planes = [_reorient(plane, target.orientation.inverse) for plane in cv2.split(codes)]
    fields = zip(replace(target, chroma="444").fields(planes), target.fields(target.planes(frame)), strict=True)
    for field, stored in fields:
        for plane, out in zip(field, stored, strict=True):
            if plane.shape != out.shape:
                plane = _warp(plane, _sites(target), np.empty(out.shape, plane.dtype))
            out[:] = plane if plane.dtype == np.uint8 else np.minimum(plane, 2**target.bits - 1)


def _sites(layout: VideoFormat) -> np.ndarray:
    """The affine map from a chroma sample's column and row to its place among the luma samples."""
    across = [2, 0, 0.5 * (layout.siting == "center")]
    down = [0, 2, 0.5 * (layout.siting != "topleft")] if layout.chroma == "420" else [0, 1, 0]
    return np.array([across, down], np.float64)


def _warp(plane: np.ndarray, to_source: np.ndarray, out: np.ndarray) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, to_source, out.shape[::-1], out, flags, borderMode=cv2.BORDER_REPLICATE)


def _reorient(plane: np.ndarray, steps: Orientation) -> np.ndarray:
    """Orientation.upright, but a contiguous copy made at ten times NumPy's speed."""
    plane = cv2.transpose(plane) if steps.transpose else plane
    plane = cv2.flip(plane, 0) if steps.flip_rows else plane
    return cv2.flip(plane, 1) if steps.flip_columns else plane
