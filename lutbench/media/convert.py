"""Between a video's own frames and upright RGB arrays."""

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from lutbench.media.picture import sdr_lookup
from lutbench.media.video import FULL_RANGE, VideoFormat

_ACCURATE = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP


class ToRgb:
    """Turns decoded frames into upright (H, W, 3) arrays: uint8, or uint16 for deeper video."""

    def __init__(self, source: VideoFormat, *, sdr: bool = True, threads: int = 1) -> None:
        self.source = source
        self.threads = threads
        self.tone_map = sdr_lookup(source.transfer, source.primaries) if sdr and source.is_hdr else None
        self.reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        source = self.source
        frame.colorspace = source.matrix
        rgb = self.reformatter.reformat(
            frame,
            source.width,
            source.height,
            "rgb24" if source.bits == 8 else "rgb48le",
            interpolation=Interpolation.BICUBIC | _ACCURATE,
            src_color_range=source.color_range,
            dst_color_range=FULL_RANGE,
            threads=self.threads,
        ).to_ndarray()
        rgb = np.ascontiguousarray(source.orientation.upright(rgb))
        return self.tone_map.apply(rgb) if self.tone_map else rgb
