"""Run a network over a clip of any length, in windows as long as the clips that it was trained on."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
import torch

from lutbench.generators import Prediction
from lutbench.models import LUTNetwork
from lutbench.models.tiles import apply_tiled
from lutbench.ops.pictures import thumbnail, to_tensor

T = TypeVar("T")


def windows(frames: Iterable[np.ndarray], length: int) -> Iterator[tuple[np.ndarray, slice]]:
    """`(length, H, W, 3)` windows, each with the slice of its frames that no earlier window had.

    The last window is aligned to the clip's end. A clip shorter than one window repeats its last frame.
    """
    stream = iter(frames)
    previous: list[np.ndarray] = []
    while fresh := list(itertools.islice(stream, length)):
        missing = length - len(fresh)
        if previous and missing:
            yield np.stack(previous[-missing:] + fresh), slice(missing, None)
        else:
            yield padded(fresh, length), slice(len(fresh))
        previous = fresh


def padded(frames: list[np.ndarray], length: int) -> np.ndarray:
    """Up to `length` frames as one window, which repeats the last of them."""
    return frames[0][None] if length == 1 else np.stack(frames + frames[-1:] * (length - len(frames)))


@torch.no_grad()
def predict(network: LUTNetwork, frames: np.ndarray, style: np.ndarray | None = None) -> Prediction:
    """The prediction for `(T, H, W, 3)` frames and, if the generator takes one, an `(H, W, 3)` style."""
    return network.predict(view(network, frames), None if style is None else view(network, style[None])[:, :, 0])


def view(network: LUTNetwork, frames: np.ndarray) -> torch.Tensor:
    """`(T, H, W, 3)` frames as the network's generator looks at them, `(1, 3, T, h, w)`."""
    side, device = network.generator.thumbnail, network.clip_length.device
    return (to_tensor(frames, device) if side is None else thumbnail(frames, side).to(device))[None]


def process_windows(network: LUTNetwork, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Each `(H, W, 3)` frame through the network, every window on its own, as the papers are scored."""
    for window, fresh in windows(frames, int(network.clip_length)):
        yield from apply_tiled(network, window, predict(network, window))[fresh]


def cross_faded(
    shot: Iterator[tuple[np.ndarray, T]], length: int, process: Callable[[np.ndarray, list[T]], np.ndarray]
) -> Iterator[np.ndarray]:
    """Each frame through `process`, in windows that overlap by half and fade into each other, so that no end shows."""
    hop = (length + 1) // 2
    weights = [min(index + 1, length - index) for index in range(length)]
    window: list[tuple[np.ndarray, T]] = []
    sums: list[np.ndarray] = []
    totals: list[int] = []
    while fresh := list(itertools.islice(shot, length - len(window))):
        window += fresh
        sums += [np.zeros(frame.shape, np.float32) for frame, _ in fresh]
        totals += [0] * len(fresh)
        results = process(padded([frame for frame, _ in window], length), [tag for _, tag in window])
        for index in range(len(window)):
            sums[index] += np.float32(weights[index]) * results[index]
            totals[index] += weights[index]
        for _ in range(min(hop, len(window))):
            yield (sums.pop(0) / totals.pop(0)).round().astype(window.pop(0)[0].dtype)
    for (frame, _), weighted, total in zip(window, sums, totals, strict=True):
        yield (weighted / total).round().astype(frame.dtype)
