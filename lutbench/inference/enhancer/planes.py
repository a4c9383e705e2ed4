"""Enhancement straight on a video's 4:2:0 planes, with no RGB frame between the decoder and the encoder."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import cv2
import numpy as np
import torch

from lutbench.denoisers.base import State
from lutbench.denoisers.planar import PlanarDenoiser
from lutbench.footage.bars import Area, outside, picture_area
from lutbench.footage.motion import BLOCK, MotionTracker, block_means
from lutbench.footage.thumbnails import sampled
from lutbench.generators.base import MeteringGenerator
from lutbench.inference.enhancer.looks import Glance, Look
from lutbench.lut import LUT
from lutbench.media.transform import Planes
from lutbench.models import LUTNetwork
from lutbench.native.frames import YUVFormat
from lutbench.ops.planes import look_up_planes


def suits(network: LUTNetwork, denoise: float) -> bool:
    """Whether it is a metered 4D LUT behind curves, on the CPU's kernels, with a denoiser that takes planes."""
    if not isinstance(network.generator, MeteringGenerator):
        return False
    if denoise and not isinstance(network.denoiser, PlanarDenoiser | None):
        return False
    with torch.no_grad():
        sample = network.predict(torch.zeros(1, 3, 1, 8, 8, device=network.clip_length.device))
    return network.fuses(sample)


def glance(frame: Planes, side: int) -> Glance:
    luma, to_rgb = frame.yuv[0], np.asarray(frame.format.to_rgb)
    spans, zeros = _coding(frame.format)

    def small(area: Area) -> np.ndarray:
        parts = area, _halved(area), _halved(area)
        codes = cv2.merge([sampled(plane[part], side) for plane, part in zip(frame.yuv, parts, strict=True)])
        return cv2.transform(codes, to_rgb).clip(0, 1)

    seen = Glance.of(picture_area(luma[..., None], zeros[0], spans[0]), luma.shape, small)
    # The meter needs to know which way is up. The bars and the prior belong to the planes as they are.
    return seen._replace(inside=np.ascontiguousarray(frame.orientation.upright(seen.inside)))


def rendered(
    network: LUTNetwork,
    pairs: Iterable[tuple[Planes, Look]],
    blank: Callable[[], Planes],
    strength: float,
    denoise: float,
) -> Iterator[Planes]:
    """Each frame under its look."""
    denoiser = network.denoiser if denoise and isinstance(network.denoiser, PlanarDenoiser) else None
    identity = LUT.identity().kernel
    assert identity is not None
    for _, shot in itertools.groupby(pairs, lambda pair: pair[1].shot):
        cleaner = None if denoiser is None else _Cleaner(denoiser, denoise)
        for frame, look in shot:
            result = blank()
            if cleaner is None:
                form = result.format
                look_up_planes(frame.yuv, frame.format.to_rgb, result.yuv, form.from_rgb, form.bits, look.mapping)
            else:
                cleaner.fill(result, frame, look)

            bars = [bar for bar in outside(look.area) if result.yuv[0][bar].size]
            if bars or strength != 1:
                unchanged = frame.yuv
                if frame.format.bits != result.format.bits or not np.array_equal(
                    frame.format.to_rgb, result.format.to_rgb
                ):
                    unchanged = [np.empty_like(plane) for plane in result.yuv]
                    identity.yuv(frame.yuv, unchanged, frame.format, result.format)
                if strength != 1:
                    _store(result, result.yuv, unchanged, strength, np.ones(3), np.zeros(3))
                for bar, (index, plane) in itertools.product(bars, enumerate(result.yuv)):
                    part = _halved(bar) if index else bar
                    plane[part] = unchanged[index][part]
            yield result


class _Cleaner:
    """Looks up and denoises the frames of one shot."""

    def __init__(self, denoiser: PlanarDenoiser, amount: float) -> None:
        self.denoiser, self.amount, self.tracker = denoiser, amount, MotionTracker()
        self.state: State | None = None

    @torch.inference_mode()
    def fill(self, result: Planes, frame: Planes, look: Look) -> None:
        (spans, zeros), (source_spans, source_zeros) = _coding(result.format), _coding(frame.format)
        to_unit = (result.format.from_rgb - np.c_[np.zeros((3, 3)), zeros]) / spans[:, None]
        bright, colour = torch.empty(1, 1, *frame.yuv[0].shape), torch.empty(1, 2, *frame.yuv[1].shape)
        noisy, means = [*bright[0].numpy(), *colour[0].numpy()], np.empty(frame.yuv[1].shape, np.float32)
        look_up_planes(frame.yuv, frame.format.to_rgb, noisy, to_unit, 32, look.mapping, means)

        dark, luma = block_means(means, 2), frame.yuv[0]
        # A block that overhangs repeats the last pixel, not the last pair.
        dark[-1] = block_means(luma[(len(dark) - 1) * BLOCK :].astype(np.float32))[0]
        dark[:, -1] = block_means(luma[:, (dark.shape[1] - 1) * BLOCK :].astype(np.float32))[:, 0]
        dark = (dark - np.float32(source_zeros[0])) / np.float32(source_spans[0])
        motion = torch.from_numpy(self.tracker.feed(dark)).movedim(-1, 0)[None]
        state = self.state or self.denoiser.first_state(bright)
        bright, colour, _, self.state = self.denoiser.step_planes(
            bright, colour, torch.from_numpy(dark)[None, None], motion, state
        )
        _store(result, [*bright[0].numpy(), *colour[0].numpy()], noisy, self.amount, spans, zeros)


def _store(
    result: Planes,
    ours: Sequence[np.ndarray],
    others: Sequence[np.ndarray],
    share: float,
    spans: np.ndarray,
    zeros: np.ndarray,
) -> None:
    """Fill `result` with a blend of two sets of planes, scaled to codes."""
    for plane, one, other, span, zero in zip(result.yuv, ours, others, spans, zeros, strict=True):
        depth = cv2.CV_8U if plane.itemsize == 1 else cv2.CV_16U
        cv2.addWeighted(one, share * span, one if share == 1 else other, (1 - share) * span, zero, plane, depth)
        if plane.itemsize > 1:
            np.minimum(plane, 2**result.format.bits - 1, out=plane)


def _coding(form: YUVFormat) -> tuple[np.ndarray, np.ndarray]:
    """How many codes each plane spans, and each one's code for black."""
    matrix = form.from_rgb
    return np.abs(matrix[:, :3]).sum(1), matrix[:, 3]


def _halved(area: Area) -> Area:
    rows, columns = (slice(span.start // 2, span.stop and (span.stop + 1) // 2) for span in area)
    return rows, columns
