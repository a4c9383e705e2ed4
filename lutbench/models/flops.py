"""How much arithmetic a network does."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from lutbench.models.network import LUTNetwork

SIDE = 256


def count_flops(network: LUTNetwork, styled: bool = False) -> float:
    """Operations for one 256x256 frame, in convolutions, matrix products and attention. A multiply-add is two."""
    length, device = int(network.clip_length), network.clip_length.device
    frames = torch.rand(1, 3, length, SIDE, SIDE, generator=torch.Generator().manual_seed(0)).to(device)
    counter = FlopCounterMode(display=False, custom_mapping={torch.ops.aten.mkldnn_convolution: _convolution})
    # With gradients off a denoiser may take a compiled kernel, which the counter cannot see.
    with torch.inference_mode(), torch.enable_grad(), counter:
        network(frames, frames[:, :, 0] if styled else None)
    return counter.get_total_flops() / length


def _convolution(_: object, weight: Sequence[int], *__: Any, out_shape: Sequence[int], **___: Any) -> int:
    return 2 * math.prod(out_shape) * math.prod(weight[1:])
