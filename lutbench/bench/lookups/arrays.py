"""Jobs on NumPy frames. Every peer gets the same threads, and its input ready in the layout it likes best."""

import importlib.util
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image, ImageFilter

from lutbench.bench.lookups import Contenders, Job
from lutbench.colour.codes import to_dtype
from lutbench.colour.yuv import BT601, to_rgb_affine
from lutbench.lut import LUT
from lutbench.native.frames import BAKE_AFTER, Lookup, YUVFormat

# For each job: its type, OpenColorIO's name for that, ffmpeg's format, and how closely the peers must agree.
_RGB = {
    "uint8": ("uint8", "UINT8", "gbrp", 1),
    "uint16": ("uint16", "UINT16", "gbrp16le", 1),
    "half": ("float16", "F16", None, 1e-3),
    "float": ("float32", "F32", "gbrpf32le", 1e-5),
    "tetrahedral": ("float32", "F32", "gbrpf32le", 1e-5),
}


@dataclass
class _Later:
    """A result in parts, which are joined only when it is checked, outside the timing."""

    join: Callable[[Any], np.ndarray]
    parts: list[Any]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return self.join(self.parts)


def job(name: str, frame: np.ndarray, lut: LUT, cube_file: Path, threads: int) -> Job:
    return (_rgb_job if name in _RGB else _yuv_job)(name, frame, lut, cube_file, threads)


def _rgb_job(name: str, frame: np.ndarray, lut: LUT, cube_file: Path, threads: int) -> Job:
    dtype, depth, pixel_format, tolerance = _RGB[name]
    interpolation = "tetrahedral" if name == "tetrahedral" else "trilinear"
    pixels = to_dtype(frame, np.dtype(dtype))
    lookup = Lookup(lut.stages, tetrahedral=name == "tetrahedral")
    out = pixels.copy()
    contenders: Contenders = {"lutbench": lambda: lookup.rgb(pixels, out, threads=threads)}
    if name == "uint8":
        _reach_steady_state(contenders["lutbench"], frame)
        unbaked = out.copy()
        contenders["lutbench, first frame"] = lambda: Lookup(lut.stages).rgb(pixels, unbaked, threads=threads)
        contenders["Pillow"] = _pillow(pixels, lut, threads)
    if importlib.util.find_spec("PyOpenColorIO"):
        contenders["OpenColorIO"] = _opencolorio(pixels, cube_file, interpolation, depth, threads)
    if pixel_format:
        source = av.VideoFrame(frame.shape[1], frame.shape[0], pixel_format)
        for plane, channel in zip(plane_views(source, dtype), (1, 2, 0), strict=True):
            plane[...] = pixels[..., channel]
        graded = _ffmpeg(source, cube_file, interpolation, None, dtype, threads)
        contenders[f"ffmpeg lut3d, {pixel_format}"] = lambda: _Later(_gbr_to_rgb, graded())
    contenders["copy"] = _copy([pixels], threads)
    return Job(f"RGB {dtype}, {interpolation}, into a given output", contenders, tolerance)


def _yuv_job(name: str, frame: np.ndarray, lut: LUT, cube_file: Path, threads: int) -> Job:
    bits, dtype = (8, "uint8") if name == "yuv420p" else (10, "uint16")
    source = av.VideoFrame.from_ndarray(to_dtype(frame, np.dtype("uint16")), "rgb48le").reformat(format=name)
    planes, form = plane_views(source, dtype), YUVFormat(to_rgb_affine(BT601, False, bits), bits)
    lookup = Lookup(lut.stages)
    steady, unbaked = ([plane.copy() for plane in planes] for _ in range(2))

    def grade(lookup: Lookup, out: list[np.ndarray]) -> list[np.ndarray]:
        lookup.yuv(planes, out, form, threads=threads)
        return out

    contenders: Contenders = {"lutbench": lambda: grade(lookup, steady)}
    if bits == 8:
        _reach_steady_state(contenders["lutbench"], frame)
        contenders["lutbench, first frame"] = lambda: grade(Lookup(lut.stages), unbaked)
    for through in ("rgb24", "gbrp") if bits == 8 else ("gbrp10le",):
        contenders[f"ffmpeg lut3d, through {through}"] = _ffmpeg(
            source, cube_file, "trilinear", through, dtype, threads
        )
    contenders["copy"] = _copy(planes, threads)
    # ffmpeg's quick conversions truncate, and blur chroma: the rougher it is, the more the results differ.
    roughness = float(np.diff(planes[1].astype(np.float32), axis=0).std())
    return Job(f"{name} in and out, trilinear", contenders, 2 ** (bits - 7) + roughness / 2)


def _gbr_to_rgb(planes: list[np.ndarray]) -> np.ndarray:
    return np.dstack([planes[2], planes[0], planes[1]])


def _reach_steady_state(grade: Callable[[], Any], frame: np.ndarray) -> None:
    for _ in range(BAKE_AFTER // frame[..., 0].size + 2):
        grade()


def _in_parallel(work: Callable[..., Any], threads: int, *arguments: Sequence[Any]) -> Callable[[], list[Any]]:
    pool = ThreadPoolExecutor(threads)
    return lambda: list(pool.map(work, *arguments))


def _copy(arrays: list[np.ndarray], threads: int) -> Callable[[], Any]:
    bands = [band for array in arrays for band in np.array_split(array, threads)]
    return _in_parallel(np.copyto, threads, [band.copy() for band in bands], bands)


def _pillow(pixels: np.ndarray, lut: LUT, threads: int) -> Callable[[], Any]:
    table = ImageFilter.Color3DLUT(lut.size, lut.sample())
    bands = [Image.fromarray(band) for band in np.array_split(pixels, threads)]
    grade = _in_parallel(lambda band: band.filter(table), threads, bands)
    return lambda: _Later(np.vstack, grade())


def _opencolorio(
    pixels: np.ndarray, cube_file: Path, interpolation: str, depth: str, threads: int
) -> Callable[[], Any]:
    import PyOpenColorIO as ocio

    method = ocio.INTERP_TETRAHEDRAL if interpolation == "tetrahedral" else ocio.INTERP_LINEAR
    bit_depth = getattr(ocio, f"BIT_DEPTH_{depth}")
    ocio.ClearAllCaches()
    processor = ocio.Config.CreateRaw().getProcessor(ocio.FileTransform(str(cube_file), interpolation=method))
    optimised = processor.getOptimizedCPUProcessor(bit_depth, bit_depth, ocio.OPTIMIZATION_DEFAULT)
    out = pixels.copy()

    def bands(array: np.ndarray) -> list[Any]:
        return [
            ocio.PackedImageDesc(band, *band.shape[1::-1], 3, bit_depth, *band.strides[::-1])
            for band in np.array_split(array, threads)
        ]

    grade = _in_parallel(optimised.apply, threads, bands(pixels), bands(out))
    return lambda: (grade(), out)[1]


def plane_views(frame: Any, dtype: str) -> list[np.ndarray]:
    return [np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes]


def _ffmpeg(
    source: av.VideoFrame, cube_file: Path, interpolation: str, through: str | None, dtype: str, threads: int
) -> Callable[[], list[np.ndarray]]:
    """The filter as PyAV ships it, with no decoding, encoding or start-up."""
    graph = av.filter.Graph()
    graph.threads = threads
    filters = [graph.add("lut3d", file=str(cube_file), interp=interpolation)]
    if through:
        filters = [graph.add("format", through), *filters, graph.add("format", source.format.name)]
    buffer = graph.add_buffer(None, source.width, source.height, source.format, time_base=Fraction(1))
    graph.link_nodes(buffer, *filters, graph.add("buffersink")).configure()

    def grade() -> list[np.ndarray]:
        graph.vpush(source)
        return plane_views(graph.vpull(), dtype)

    return grade
