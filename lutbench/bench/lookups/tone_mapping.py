"""HLG to SDR, beside the ffmpeg program: the libraries in PyAV have no zscale."""

import logging
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import numpy as np

from lutbench.bench import Process
from lutbench.bench.lookups import Job
from lutbench.bench.lookups.arrays import plane_views
from lutbench.colour import hdr, yuv
from lutbench.colour.codes import to_dtype
from lutbench.colour.to_rec709 import rec709_lookup
from lutbench.native.frames import YUVFormat

log = logging.getLogger(__name__)

FORMAT = "yuv420p10le"
# Enough to hide the start of a process, which the row with no filter shows.
FRAMES = 10
CHAIN = (
    "setparams=range=tv:color_primaries=bt2020:color_trc=arib-std-b67:colorspace=bt2020nc,"
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,"
    f"tonemap=hable:desat=0,zscale=t=bt709:m=bt709:r=tv,format={FORMAT}"
)


def job(frame: np.ndarray, ffmpeg: str, scratch: Path, threads: int) -> Job:
    """The frame's values are read as HLG. The two tone curves differ, so the results are not compared."""
    source = av.VideoFrame.from_ndarray(to_dtype(frame, np.uint16), "rgb48le").reformat(format=FORMAT)
    planes = plane_views(source, "uint16")
    out = [plane.copy() for plane in planes]
    formats = [YUVFormat(yuv.to_rgb_affine(matrix, False, 10), 10) for matrix in (yuv.BT2020, yuv.BT709)]

    def tone_map() -> None:
        lookup = rec709_lookup.__wrapped__(hdr.HLG, hdr.BT2020)  # not cached: making the table is timed too
        assert lookup is not None and lookup.kernel is not None
        for _ in range(FRAMES):
            lookup.kernel.yuv(planes, out, *formats, threads=threads)

    contenders: dict[str, Callable[[], Any] | Process] = {"lutbench": tone_map}
    if shutil.which(ffmpeg) and b" zscale " in subprocess.run([ffmpeg, "-filters"], capture_output=True).stdout:
        raw = scratch / "hlg.yuv"
        raw.write_bytes(b"".join(plane.tobytes() for plane in planes))
        read = [ffmpeg, "-filter_threads", threads, "-pix_fmt", FORMAT, "-s", f"{source.width}x{source.height}"]
        for name, filters in {"ffmpeg zscale and tonemap": CHAIN, "ffmpeg with no filter": "null"}.items():
            contenders[name] = Process([*read, "-i", raw, "-vf", f"loop={FRAMES - 1}:1,{filters}", "-f", "null", "-"])
    else:
        log.warning("HLG is timed with no peer: give --ffmpeg a build that has the zscale filter")
    return Job(f"HLG to SDR, {FORMAT}, {FRAMES} frames", contenders, None)
