"""A clip as it comes back from H.264."""

from fractions import Fraction

import av
import cv2
import numpy as np

from lutbench.colour import yuv
from lutbench.data.derived import WholeFrames
from lutbench.media import Frames


class CompressedFrames(WholeFrames):
    """8-bit frames through x264 as BT.709 4:2:0, at a constant rate factor. An odd last row or column is dropped."""

    def __init__(self, original: Frames, crf: float, preset: str = "veryfast", smooth_chroma: bool = True) -> None:
        super().__init__(len(original), (original.size[0] & ~1, original.size[1] & ~1))
        self.original, self.crf, self.preset, self.smooth_chroma = original, crf, preset, smooth_chroma

    def make(self) -> np.ndarray:
        height, width = self.size
        encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
        assert isinstance(encoder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
        encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
        encoder.time_base, encoder.framerate, encoder.thread_count = Fraction(1, 25), Fraction(25), 1
        # Without this, x264's output on some processors varies from run to run.
        encoder.options = {"crf": str(self.crf), "preset": self.preset, "x264-params": "cpu-independent=1"}
        packets = []
        for index, rgb in enumerate(self.original):
            frame = av.VideoFrame.from_ndarray(_to_planes(rgb[:height, :width]), "yuv420p")
            frame.pts = index
            packets += encoder.encode(frame)
        frames = [frame for packet in (*packets, *encoder.encode(None), None) for frame in decoder.decode(packet)]
        return np.stack([self._to_rgb(frame.to_ndarray()) for frame in frames])

    def _to_rgb(self, planes: np.ndarray) -> np.ndarray:
        height, width = self.size
        how = cv2.INTER_LINEAR if self.smooth_chroma else cv2.INTER_NEAREST
        chroma = planes[height:].reshape(2, height // 2, width // 2)
        codes = cv2.merge(
            [planes[:height], *(cv2.resize(plane, (width, height), interpolation=how) for plane in chroma)]
        )
        return _rounded(cv2.transform(codes.astype(np.float32), _TO_RGB))


_TO_RGB = 255 * yuv.to_rgb_affine(yuv.BT709, False, 8)
_TO_YUV = yuv.from_rgb_affine(yuv.BT709, False, 8) / [255, 255, 255, 1]


def _to_planes(rgb: np.ndarray) -> np.ndarray:
    luma, *chroma = cv2.split(cv2.transform(rgb.astype(np.float32), _TO_YUV))
    halves = [cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for plane in chroma]
    return np.concatenate([_rounded(plane).ravel() for plane in (luma, *halves)]).reshape(-1, rgb.shape[1])


def _rounded(values: np.ndarray) -> np.ndarray:
    return cv2.addWeighted(values, 1, values, 0, 0, dtype=cv2.CV_8U)
