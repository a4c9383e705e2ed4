"""Bending a LUT through pairs of colours: smoothly, and least where they say least."""

import torch
from torch import Tensor

from lutbench.inference.stylist.matching import Matches
from lutbench.ops import apply_lut
from lutbench.ops.palettes import OPPONENT, bumps, lattice_bumps

_MOST_PAIRS = 8000
_BINS = 8
_SAME_SKIN = 0.03


def bend(table: Tensor, colours: Tensor, aims: Tensor, stiffness: float) -> Tensor:
    """A `(3, D, D, D)` table, changed so that it takes `(3, N)` colours near their aims."""
    weights = _balanced(colours, torch.ones(colours.shape[1]))
    return _raised(table, _heights(bumps(colours), _gaps(table, colours, aims), weights, torch.full((3,), stiffness)))


def fit_matches(table: Tensor, matches: Matches, people: bool) -> Tensor:
    """The same for the colours of one scene in two pictures, as far as they agree with each other.

    The fit starts stiff and drops the pairs that miss, so something that differs between the pictures cannot excuse
    itself by having a colour of its own. It then loosens as far as the rest agree. Where there are `people`, skin
    that may be someone else's counts only at the end, and only if the rest have already explained it.
    """
    step = len(matches.weights) // _MOST_PAIRS + 1
    colours, aims, weights, outward, stranger = (torch.from_numpy(column[::step].T) for column in matches[:5])
    gaps, weights = _gaps(table, colours, aims), _balanced(colours, weights)
    # A lens darkens its corners. That is fitted too, and then left out of the LUT.
    shapes = torch.cat([bumps(colours), 3 * outward * aims.mean(0, keepdim=True)])
    known = 1 - (stranger & people).float() * (1 - 1e-6)
    trusted, stiffness = weights, torch.full((3,), 0.1)
    for _ in range(4):
        misses = gaps - _heights(shapes, gaps, trusted * known, stiffness) @ shapes
        distances = misses.norm(dim=0)
        trusted = weights / (1 + (distances / (2.5 * distances.median() + 0.005)).square()).square()
        # Over a small part of the scene, a change in its light cannot be told from a grade.
        doubt = misses.square() @ (trusted * known) / (trusted @ known) / matches.coverage**2
        stiffness = torch.maximum(torch.tensor([7.0, 4, 4]) * doubt + 1e-5, stiffness / 10)
    trusted = trusted * known.maximum(distances < _SAME_SKIN)
    return _raised(table, _heights(shapes, gaps, trusted, stiffness)[:, :-1])


def _gaps(table: Tensor, colours: Tensor, aims: Tensor) -> Tensor:
    return OPPONENT @ (aims - apply_lut(colours[None], table[None])[0])


def _balanced(colours: Tensor, weights: Tensor) -> Tensor:
    """Weights that sum to 1. A large plain area says little more about its colour than a small one."""
    cell = ((colours * _BINS).long().clamp(0, _BINS - 1) * _BINS ** torch.arange(3)[:, None]).sum(0)
    weights = weights / (torch.bincount(cell, weights)[cell] + 0.002 * weights.sum()).sqrt()
    return (weights / weights.sum()).float()


def _heights(shapes: Tensor, gaps: Tensor, weights: Tensor, stiffness: Tensor) -> Tensor:
    """`(3, K)`: a ridge regression on `(K, N)` shapes for each opponent axis."""
    weighted = (shapes * weights).double()
    normal = weighted @ shapes.double().T + stiffness[:, None, None] * torch.eye(len(shapes))
    return torch.linalg.solve(normal, (gaps.double() @ weighted.T)[..., None])[..., 0].float()


def _raised(table: Tensor, heights: Tensor) -> Tensor:
    return table + (OPPONENT.T @ heights @ lattice_bumps(table.shape[-1])).view_as(table)
