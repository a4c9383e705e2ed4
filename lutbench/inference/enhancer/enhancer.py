"""A low-light network over frames in memory: steady in time, and in bounded memory."""

import dataclasses
import itertools
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np
import torch

from lutbench.errors import LutbenchError
from lutbench.footage.bars import picture_area
from lutbench.generators import Prediction
from lutbench.inference.enhancer.steadying import MAPPING_FIELDS, Look, steady_looks
from lutbench.models import LUTNetwork, load_network
from lutbench.models.tiles import apply_tiled
from lutbench.models.windows import padded, view
from lutbench.ops.devices import mixed_precision, pick_device

DEFAULT_WEIGHTS = "wavelut/fast"


class Enhancer:
    """Brightens `(H, W, 3)` uint8 or uint16 RGB frames.

    Args:
        model: A checkpoint, the name of shipped weights, or a network.
        strength: 0 changes nothing and 1 is the network's result.
        denoise: Run the network's denoiser, if it has one.
        device: A torch device; `auto` is a CUDA GPU if there is one. A network is left where it is.
        bfloat16: Denoise in bfloat16 where the hardware has it.
        trust: Files or modules, besides registered plugins, that the checkpoint may import.
    """

    def __init__(
        self,
        model: str | Path | LUTNetwork = DEFAULT_WEIGHTS,
        *,
        strength: float = 1.0,
        denoise: bool = True,
        device: str = "auto",
        bfloat16: bool = True,
        trust: Collection[str] = (),
    ) -> None:
        if not 0 <= strength <= 2:
            raise LutbenchError(f"strength must be from 0 to 2, not {strength}")
        self.network = model if isinstance(model, LUTNetwork) else load_network(model, trust).to(pick_device(device))
        self.strength, self.denoise, self.bfloat16 = strength, denoise, bfloat16

    def __call__(self, frames: np.ndarray, rate: float = 25.0) -> np.ndarray:
        """One `(H, W, 3)` photo, or a `(T, H, W, 3)` clip at `rate` frames a second."""
        if (
            frames.dtype not in (np.uint8, np.uint16)
            or frames.ndim not in (3, 4)
            or frames.shape[-1] != 3
            or not frames.size
        ):
            raise LutbenchError(
                f"expected (H, W, 3) or (T, H, W, 3) uint8 or uint16, got {frames.shape} {frames.dtype}"
            )
        clip = frames if frames.ndim == 4 else frames[None]
        result = np.empty_like(clip, order="C")
        for index, frame in enumerate(self.stream(zip(clip, self.looks(clip, rate), strict=True))):
            result[index] = frame
        return result.reshape(frames.shape)

    def looks(self, frames: Iterable[np.ndarray], rate: float = 25.0) -> Iterator[Look]:
        """Each frame's steady mapping. It reads ahead, so give it a second pass over the clip."""
        return steady_looks(self.network, frames, rate)

    def stream(self, pairs: Iterable[tuple[np.ndarray, Look]]) -> Iterator[np.ndarray]:
        """Each frame under its look."""
        for _, shot in itertools.groupby(pairs, lambda pair: pair[1].shot):
            if self.network.clip_length == 1:
                yield from (self._render(frame[None], look)[0] for frame, look in shot)
            else:
                yield from self._cross_fade(shot)

    @torch.no_grad()
    def predict(self, frames: np.ndarray, look: Look) -> Prediction:
        """A look's mapping with the prior of these `(T, H, W, 3)` frames."""
        if self.network.prior is None:
            return look.mapping
        seen = view(self.network, frames)
        if not self.network.prior.reads_features:
            return self.network.add_prior(seen, look.mapping)
        steady = {field: getattr(look.mapping, field) for field in MAPPING_FIELDS}
        return self.network.add_prior(seen, dataclasses.replace(self.network.generator(seen), **steady))

    def _render(self, frames: np.ndarray, look: Look) -> np.ndarray:
        prediction = self.predict(frames, look)
        with mixed_precision(prediction.table.device, self.bfloat16):
            results = apply_tiled(self.network, frames, prediction, self.strength, self.denoise)
        for frame, result in zip(frames, results, strict=True):
            rows, columns = picture_area(frame)
            for bar in np.s_[: rows.start], np.s_[rows.stop :], np.s_[:, : columns.start], np.s_[:, columns.stop :]:
                result[bar] = frame[bar]
        return results

    def _cross_fade(self, shot: Iterator[tuple[np.ndarray, Look]]) -> Iterator[np.ndarray]:
        """Windows overlap by half and fade into each other, so that none shows where it ends."""
        length = int(self.network.clip_length)
        hop = (length + 1) // 2
        weights = [min(index + 1, length - index) for index in range(length)]
        window: list[tuple[np.ndarray, Look]] = []
        sums: list[np.ndarray] = []
        totals: list[int] = []
        while fresh := list(itertools.islice(shot, length - len(window))):
            window += fresh
            sums += [np.zeros(frame.shape, np.float32) for frame, _ in fresh]
            totals += [0] * len(fresh)
            results = self._render(padded([frame for frame, _ in window], length), window[len(window) // 2][1])
            for index in range(len(window)):
                sums[index] += np.float32(weights[index]) * results[index]
                totals[index] += weights[index]
            for _ in range(min(hop, len(window))):
                yield (sums.pop(0) / totals.pop(0)).round().astype(window.pop(0)[0].dtype)
        for (frame, _), weighted, total in zip(window, sums, totals, strict=True):
            yield (weighted / total).round().astype(frame.dtype)
