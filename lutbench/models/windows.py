"""Run a network over a clip of any length, in windows as long as the clips that it was trained on."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import torch

from lutbench.generators import Prediction
from lutbench.models import LUTNetwork
from lutbench.models.tiles import apply_tiled
from lutbench.ops.pictures import thumbnail, to_tensor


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
