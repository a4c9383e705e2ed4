"""A low-light network over frames: steady in time, and in bounded memory."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from lutbench.colour.codes import to_dtype
from lutbench.denoisers.base import RecurrentDenoiser
from lutbench.errors import LutbenchError
from lutbench.footage.bars import Area, outside, picture_area
from lutbench.footage.thumbnails import sampled
from lutbench.generators import Prediction
from lutbench.generators.base import MeteringGenerator
from lutbench.inference.enhancer import planes
from lutbench.inference.enhancer.looks import BATCH, Glance, Look, steady_looks, with_prior
from lutbench.inference.enhancer.steadying import reach
from lutbench.media import Input, check_rgb, render
from lutbench.media.transform import Planes, PlaneStream, Stream
from lutbench.models import LUTNetwork, load_network
from lutbench.models.batches import BATCH_PIXELS, apply_batched
from lutbench.models.tiles import Recurrence, apply_tiled
from lutbench.models.windows import cross_faded, view
from lutbench.ops.devices import mixed_precision, pick_device
from lutbench.ops.threads import torch_on_one_thread

DEFAULT_WEIGHTS = "wavelut/fast"
MOST_STOPS = 4

_MOST_HELD = 2**29  # bytes of frames that may wait for their exposure; beyond it a second decoder reads ahead
_BATCHING_DEVICES = ("cuda",)  # On a CPU, one frame at a time stays in the cache.

F = TypeVar("F", np.ndarray, Planes)
Watcher = Callable[[Look], None]


class Enhancer:
    """Brightens `(H, W, 3)` uint8 or uint16 RGB frames.

    Args:
        model: A checkpoint, the name of shipped weights, or a network.
        strength: 0 changes nothing and 1 is the network's result.
        exposure: Stops on top of the level that the network chooses.
        denoise: How much of the denoiser's work to keep, from 0 to 1.
        device: A torch device; `auto` is a CUDA GPU if there is one. A network is left where it is.
        bfloat16: Run a denoiser's torch layers in bfloat16 where the hardware has it.
        trust: Files or modules, besides registered plugins, that the checkpoint may import.
    """

    def __init__(
        self,
        model: str | Path | LUTNetwork = DEFAULT_WEIGHTS,
        *,
        strength: float = 1.0,
        exposure: float = 0.0,
        denoise: float = 1.0,
        device: str = "auto",
        bfloat16: bool = True,
        trust: Collection[str] = (),
    ) -> None:
        ranges = {
            "strength": (strength, 0, 2),
            "exposure": (exposure, -MOST_STOPS, MOST_STOPS),
            "denoise": (denoise, 0, 1),
        }
        for name, (value, low, high) in ranges.items():
            if not low <= value <= high:
                raise LutbenchError(f"{name} must be from {low} to {high}, not {value}")
        self.network = model if isinstance(model, LUTNetwork) else load_network(model, trust).to(pick_device(device))
        self.strength, self.exposure, self.denoise, self.bfloat16 = strength, exposure, float(denoise), bfloat16
        self._meters = isinstance(self.network.generator, MeteringGenerator)
        self._side = self.network.generator.thumbnail if isinstance(self.network.generator, MeteringGenerator) else 64
        if exposure and not self._meters:
            name = type(self.network.generator).__name__
            raise LutbenchError(
                f"exposure needs a generator that meters the light, as wavelut/fast's does; {name} does not"
            )

    def __call__(self, frames: np.ndarray, rate: float = 25.0) -> np.ndarray:
        """One `(H, W, 3)` photo, or a `(T, H, W, 3)` clip at `rate` frames a second. Pillow's images work too."""
        if isinstance(frames, Image.Image):
            return render(frames, None, self.transform, sdr=True)
        if not 0 < rate < math.inf:
            raise LutbenchError(f"rate must be above 0, not {rate}")
        frames = check_rgb(frames, "frames", ndim=(3, 4))
        clip = frames if frames.ndim == 4 else frames[None]
        result = np.empty_like(clip, order="C")
        codes = (to_dtype(frame, np.uint8 if frame.dtype == np.uint8 else np.uint16) for frame in clip)
        for index, frame in enumerate(self.stream(codes, rate)):
            result[index] = to_dtype(frame, result.dtype)
        return result.reshape(frames.shape)

    def stream(self, frames: Iterable[np.ndarray], rate: float = 25.0) -> Iterator[np.ndarray]:
        """Each frame of a clip, enhanced. It reads a few seconds ahead."""
        return self.rendered(self._with_looks(iter(frames), self._glance, rate))

    def transform(self, clip: Input, watch: Watcher | None = None) -> Stream:
        """The stream function that `lutbench.media.render` takes for one input. `watch` is shown each frame's look."""
        rate = float(clip.rate or 1)

        def rgb(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
            return self.rendered(self._with_looks(frames, self._glance, rate, clip, watch))

        def on_planes(frames: Iterator[Planes], blank: Callable[[], Planes]) -> Iterator[Planes]:
            pairs = self._with_looks(frames, lambda frame: planes.glance(frame, self._side), rate, clip, watch)
            with torch_on_one_thread():
                yield from planes.rendered(self.network, pairs, blank, self.strength, self.denoise)

        return PlaneStream(rgb, on_planes) if planes.suits(self.network, self.denoise) else rgb

    def rendered(self, pairs: Iterable[tuple[np.ndarray, Look]]) -> Iterator[np.ndarray]:
        """Each frame under its look."""
        length, denoiser = int(self.network.clip_length), self.network.denoiser
        one_by_one = length == 1 or (self._meters and isinstance(denoiser, RecurrentDenoiser | None))
        for _, shot in itertools.groupby(pairs, lambda pair: pair[1].shot):
            if one_by_one and self._in_batches():
                yield from self._batched(shot)
            elif one_by_one:
                memory = Recurrence()
                yield from (self._render(frame[None], [look], memory)[0] for frame, look in shot)
            else:
                yield from cross_faded(shot, length, self._render)

    def predict(self, frames: np.ndarray, look: Look) -> Prediction:
        """A look's mapping with the prior of these `(T, H, W, 3)` frames."""
        if self.network.prior is None:
            return look.mapping
        return with_prior(self.network, view(self.network, frames), look.mapping)

    def _glance(self, frame: np.ndarray) -> Glance:
        def small(area: Area) -> np.ndarray:
            return sampled(frame[area], self._side) / np.float32(np.iinfo(frame.dtype).max)

        return Glance.of(picture_area(frame), frame.shape, small, None if self._meters else frame)

    def _with_looks(
        self,
        frames: Iterator[F],
        glance: Callable[[F], Glance],
        rate: float,
        clip: Input | None = None,
        watch: Watcher | None = None,
    ) -> Iterator[tuple[F, Look]]:
        waiting = deque(itertools.islice(frames, 1))
        if not waiting:
            return
        size = sum(part.nbytes for part in (waiting[0].yuv if isinstance(waiting[0], Planes) else [waiting[0]]))
        too_large = size * (reach(rate) + 2 * BATCH) > _MOST_HELD

        def held() -> Iterator[Glance]:
            yield glance(waiting[0])
            for frame in frames:
                waiting.append(frame)
                yield glance(frame)

        if clip is None or clip.rate is None or not (clip.start or (too_large and clip.path.exists())):
            pairs = ((waiting.popleft(), look) for look in steady_looks(self.network, held(), rate, self.exposure))
        else:
            both = zip(itertools.chain([waiting.pop()], frames), self._looks_read_ahead(clip, rate), strict=False)
            # Planes may not be upright, as those frames are.
            pairs = (
                (one, look.over(self.network, glance(one)) if isinstance(one, Planes) else look) for one, look in both
            )
        for frame, look in pairs:
            if watch is not None:
                watch(look)
            yield frame, look

    def _looks_read_ahead(self, clip: Input, rate: float) -> Iterator[Look]:
        """From the clip's start on, by a second decoder."""
        first = max(0, clip.start - 2 * reach(rate))  # The medians reach twice as far back as ahead.
        ahead = (clip.frames.read(i, 1)[0] for i in range(first, len(clip.frames))) if first else clip.frames
        looks = steady_looks(self.network, map(self._glance, ahead), rate, self.exposure)
        return itertools.islice(looks, clip.start - first, None)

    def _in_batches(self) -> bool:
        """Whether each look is a whole prediction, on a device that frames must be copied to."""
        streams = isinstance(self.network.denoiser, RecurrentDenoiser | None)
        return self._meters and streams and self.network.clip_length.device.type in _BATCHING_DEVICES

    def _batched(self, shot: Iterator[tuple[np.ndarray, Look]]) -> Iterator[np.ndarray]:
        memory = Recurrence()
        for first in shot:
            count = min(BATCH, BATCH_PIXELS // math.prod(first[0].shape[:2]))
            frames, looks = zip(first, *itertools.islice(shot, max(count - 1, 0)), strict=True)
            if count:
                mappings = [look.mapping for look in looks]
                results = apply_batched(self.network, np.stack(frames), mappings, self.strength, self.denoise, memory)
                yield from _with_bars(results, frames, looks)
            else:
                yield from self._render(frames[0][None], list(looks), memory)

    def _render(self, frames: np.ndarray, looks: list[Look], memory: Recurrence | None = None) -> np.ndarray:
        look = looks[len(looks) // 2]
        prediction = look.mapping if memory and look.mapping.prior is not None else self.predict(frames, look)
        # A state would gather bfloat16's rounding errors.
        with mixed_precision(
            prediction.table.device, self.bfloat16 and not isinstance(self.network.denoiser, RecurrentDenoiser)
        ):
            results = apply_tiled(self.network, frames, prediction, self.strength, self.denoise, memory)
        return _with_bars(results, frames, looks)


def _with_bars(results: np.ndarray, frames: Iterable[np.ndarray], looks: Iterable[Look]) -> np.ndarray:
    for frame, result, look in zip(frames, results, looks, strict=False):
        for bar in outside(look.area):
            result[bar] = frame[bar]
    return results
