"""The statistics of a picture's colours."""

import torch
from torch import Tensor

OPPONENT = torch.nn.functional.normalize(torch.tensor([[1.0, 1, 1], [1, 1, -2], [1, -1, 0]]))
"""An orthonormal matrix from (r, g, b) to brightness, yellow-blue and red-green."""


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
