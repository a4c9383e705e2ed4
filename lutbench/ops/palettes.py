"""The statistics of a picture's colours."""

import functools

import torch
from torch import Tensor

from lutbench.ops.tables import identity_table

OPPONENT = torch.nn.functional.normalize(torch.tensor([[1.0, 1, 1], [1, 1, -2], [1, -1, 0]]))
"""An orthonormal matrix from (r, g, b) to brightness, yellow-blue and red-green."""

_TOE, _SHOULDER = 0.12, 0.25  # the ends of the range that may be squeezed to avoid clipping


def match_gaussians(colours: Tensor, content: Tensor, style: Tensor, max_gain: float) -> Tensor:
    """`(3, K)` colours, as `(B, 3, K)`, under the least linear map from `(B, 3, N)` content pixels to the style's."""
    (our_mean, ours), (their_mean, theirs) = _gaussian(content), _gaussian(style)
    root, inverse_root = _power(ours, 0.5), _power(ours, -0.5)
    gains, axes = torch.linalg.eigh(inverse_root @ _power(root @ theirs @ root, 0.5) @ inverse_root)
    matrix = axes * gains.clamp(max=max_gain)[:, None] @ axes.mT
    return matrix.to(colours) @ (colours - our_mean) + their_mean


def _gaussian(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """The mean, and the covariance in float64 with a little added so that grey and flat pictures have one."""
    mean = pixels.mean(2, keepdim=True)
    centred = (pixels - mean).cpu().double()
    return mean, centred @ centred.mT / pixels.shape[2] + 1e-9 * torch.eye(3)


def _power(matrices: Tensor, exponent: float) -> Tensor:
    values, vectors = torch.linalg.eigh(matrices)
    return vectors * values.clamp(min=1e-20).pow(exponent)[:, None] @ vectors.mT


def bumps(colours: Tensor) -> Tensor:
    """`(K, N)` smooth functions of `(3, N)` colours: planes, bumps along the grey axis, and bumps in the cube."""
    grey, chroma = colours.mean(0, keepdim=True), OPPONENT[1:] @ colours
    planes = torch.cat([torch.ones_like(grey), 3 * (grey - 0.45), 4 * chroma])
    tones = torch.exp(-(((grey - torch.linspace(0, 1, 7)[:, None]) / 0.2) ** 2))
    hues = torch.exp(-((torch.cdist(identity_table(4).flatten(1).T, colours.T) / 0.35) ** 2))
    return torch.cat([planes, tones, 0.7 * hues])


@functools.cache
def lattice_bumps(size: int) -> Tensor:
    """The `bumps` at every entry of a table."""
    return bumps(identity_table(size).flatten(1))


def roll_off(table: Tensor) -> Tensor:
    """Squeeze what lies beyond black and white back into the range, so that shadows and highlights keep detail."""

    def squeeze(values: Tensor, end: Tensor, room: float) -> Tensor:
        over, reach = (values - (1 - room)).relu(), (end - 1).relu() + room
        return values - over + over / (1 + over * (1 / room - 1 / reach))

    table = squeeze(table, table[..., -1:, -1:, -1:], _SHOULDER)
    return 1 - squeeze(1 - table, 1 - table[..., :1, :1, :1], _TOE)
