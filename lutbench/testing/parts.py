"""Contracts of the parts of a network."""

from collections.abc import Sequence

import torch
from torch import Tensor

from lutbench.denoisers import Denoiser
from lutbench.denoisers.base import RecurrentDenoiser
from lutbench.generators import Generator, Prediction
from lutbench.interpolators import Interpolator
from lutbench.ops.resampling import shrink
from lutbench.priors import Fusion, Prior
from lutbench.testing.common import (
    check_module,
    checking,
    disturbed,
    require,
    require_close,
    require_shape,
    trying,
)
from lutbench.testing.samples import sample_clips, sample_prediction


def check_generator(generator: Generator) -> None:
    """Check a generator's prediction and the rules of every network part. It is always given a style."""

    def run(module: Generator, frames: Tensor, style: Tensor) -> dict[str, Tensor]:
        return checked_fields(module(frames, style), len(frames))

    with checking(generator, "generators"):
        check_module(disturbed(generator), run, _views(generator))


def check_prior(prior: Prior, generator: Generator | None = None) -> None:
    """Check a prior's map and the rules of every network part. Pass the generator if it reads its features."""

    def run(module: Prior, frames: Tensor, style: Tensor) -> dict[str, Tensor]:
        with torch.no_grad():
            prediction = sample_prediction(len(frames), True) if source is None else source(frames, style)
        result, (batch, _, length, _, _) = module(frames, prediction), frames.shape
        require_shape("the map", result, (batch, 1, length, None, None), (batch, 1, 1, None, None))
        if not module.reads_features and not module.training:
            with trying("with the mapping alone, as reads_features = False allows"):
                mapping = Prediction(prediction.table, prediction.curves, prediction.vertices, prediction.extrapolate)
                require_close(module(frames, mapping), result, "it sets reads_features = False, but uses features")
        return {"the map": result}

    with checking(prior, "priors"):
        source = None if generator is None else disturbed(generator).eval()
        check_module(disturbed(prior), run, _views(generator))


def check_fusion(fusion: Fusion) -> None:
    """Check a fusion's map and the rules of every network part."""
    with checking(fusion, "fusions"):
        cases = {case: (clips[:, :1] * 4 - 1, clips[:, 1:2] * 2) for case, clips in _clips().items()}
        check_module(disturbed(fusion), _same_shape, cases, learnt_inputs=2)


def check_denoiser(denoiser: Denoiser) -> None:
    """Check the rules of every network part, and that tiles which overlap by `halo` have no seams."""
    with checking(denoiser, "denoisers"):
        require(isinstance(denoiser.halo, int | None), "halo must be a number of pixels, or None for no tiling")
        module = disturbed(denoiser)
        check_module(module, _same_shape, {case: (x, x / 4) for case, x in _clips().items()}, learnt_inputs=1)
        if module.takes_stored:
            _check_stored(module)
        if module.halo is not None:
            _check_tiles(module, module.halo)


def _check_stored(module: Denoiser) -> None:
    codes = (64 * sample_clips(1, 2, (32, 48))).to(torch.uint8).contiguous(memory_format=torch.channels_last_3d)
    frames = (codes / 64).bfloat16()
    with torch.no_grad(), trying("with bfloat16 frames and uint8 codes, as takes_stored allows"):
        with torch.autocast("cpu"):
            stored = module(frames, codes)
        gap = float((stored - module(frames.float(), codes / 255)).abs().mean())
    require(gap < 0.02, f"it sets takes_stored, but codes as its source change its result by {gap:.3g}")


def _check_tiles(module: Denoiser, reach: int) -> None:
    stride = module.stride
    halo = reach + -reach % stride
    margin, kept = 4 * stride, 8 * stride
    side = 2 * (margin + halo) + kept
    # A state carries a tile's edge further with each frame, so a recurrent denoiser's halo is that of one.
    length = 1 if isinstance(module, RecurrentDenoiser) else 3
    frames, tile = sample_clips(1, length, (side, side)), slice(margin, -margin)
    with torch.no_grad():
        whole = module(frames, frames / 4)[..., tile, tile]
        tiled = module(frames[..., tile, tile], frames[..., tile, tile] / 4)
    inner = slice(halo, halo + kept)
    gap = float((tiled - whole)[..., inner, inner].abs().max())
    require(gap < 1e-5, f"it sees further than its halo of {reach}, so tiles differ by {gap:.3g}")


def check_interpolator(interpolator: Interpolator, dimensions: Sequence[int] = (3, 4)) -> None:
    """Check the axes' order, clamping, the input's gradient, and the rules of every network part."""

    def run(module: Interpolator, x: Tensor, table: Tensor) -> dict[str, Tensor]:
        results = {"the result": module(x, table), "the extrapolated result": module(x, table, True)}
        results["the result of the curves"] = module.curves(x[:, :3], table.flatten(2)[..., :5])
        for name, value in results.items():
            require_shape(name, value, (len(x), 3, *x.shape[2:]))
        return results

    with checking(interpolator, "interpolators"):
        for count in dimensions:
            with trying(f"with a {count}D table"):
                module = disturbed(interpolator)
                table = sample_prediction(2, count == 4).table
                inputs = {case: torch.cat([x, x.mean(1, True)], 1)[:, :count] for case, x in _clips().items()}
                cases = {case: (x, table[: len(x)]) for case, x in inputs.items()}
                cases["one table for all clips"] = inputs["a batch of clips"], table[:1]
                check_module(module, run, cases, learnt_inputs=2)
                _check_lookup(module, table[:1])


def _check_lookup(module: Interpolator, table: Tensor) -> None:
    axes = torch.meshgrid([torch.linspace(0, 1, points) for points in table.shape[2:]], indexing="ij")
    grid = torch.stack(axes[::-1])[None]
    require_close(module(grid, table), table, "grid points do not give the table's entries, axes [e, b, g, r]")
    outside = grid * 3 - 1
    require_close(module(outside, table), module(outside.clamp(0, 1), table), "it does not clamp to [0, 1]")

    # A point well away from every edge of its cell, and from the diagonals that split the cell.
    point = torch.tensor([0.3, 0.6, 0.4, 0.4])[: grid.shape[1]].view(1, -1, 1)
    steps = 0.005 * torch.eye(point.shape[1])
    slopes = (module(point + steps, table) - module(point - steps, table)).sum(1) / 0.01
    point.requires_grad_()
    result = module(point, table.clone().requires_grad_()).sum()
    (gradient,) = torch.autograd.grad(result, point, materialize_grads=True)
    gap = float((gradient.flatten() - slopes.detach().flatten()).abs().max())
    require(gap < 0.02, f"the input's gradient is not the slope of the result (by {gap:.3g})")

    table = table.clone().requires_grad_()
    result = module(grid, table)
    require(result.requires_grad and torch.autograd.grad(result.sum(), table)[0].any(), "the table gets no gradient")


def _clips() -> dict[str, Tensor]:
    return {
        "a batch of clips": sample_clips(2, 2, (37, 53)),
        "one frame of 7x5": sample_clips(1, 1, (5, 7)),
        "black and white frames": torch.stack([torch.zeros(3, 1, 32, 32), torch.ones(3, 1, 32, 32)]),
    }


def _views(generator: Generator | None) -> dict[str, Sequence[Tensor]]:
    """Frames as this generator is given them, each with a style."""
    side = None if generator is None else generator.thumbnail
    views = {case: clips if side is None else shrink(clips, side) for case, clips in _clips().items()}
    size = (side or 40, side or 56)
    return {case: (x, sample_clips(len(x), 1, size, seed=1)[:, :, 0]) for case, x in views.items()}


def _same_shape(module: torch.nn.Module, first: Tensor, second: Tensor) -> dict[str, Tensor]:
    result = module(first, second)
    require_shape("the result", result, first.shape)
    return {"the result": result}


def checked_fields(prediction: Prediction, batch: int) -> dict[str, Tensor]:
    """A prediction's tensors by name, once their shapes have been checked."""
    require(isinstance(prediction, Prediction), f"it must return a Prediction, not {type(prediction).__name__}")
    table = prediction.table
    side = table.shape[-1] if isinstance(table, Tensor) and table.ndim else None
    cube = (side, side, side)
    shapes: dict[str, list[tuple[int | None, ...]]] = {
        "table": [(3, *cube), (3, None, *cube)],
        "curves": [(3, None)],
        "vertices": [(3, side)],
        "weights": [(None,)],
    }
    fields = {}
    for name, options in shapes.items():
        value = getattr(prediction, name)
        if value is not None or name == "table":
            require_shape(name, value, *((count, *shape) for count in (batch, 1) for shape in options))
            fields[name] = value.expand(batch, *value.shape[1:])
    require(min(table.shape[2:]) >= 2, "the table needs at least 2 points on each axis")
    if prediction.bases is not None:
        require_shape("bases", prediction.bases, (None, *table.shape[1:]))
        fields["the shared bases"] = prediction.bases
    if prediction.vertices is not None:
        vertices = prediction.vertices.detach().float()
        ends = (vertices[..., [0, -1]] - torch.tensor([0.0, 1.0])).abs().max()
        require(ends < 1e-2 and (vertices.diff() >= 0).all(), "vertices must rise from 0 to 1")
    for name, value in prediction.features.items():
        require_shape(f"feature '{name}'", value, getattr(value, "shape", ()))
        # Features may have any shape, so only their being finite and differentiable is checked here.
        fields[f"feature '{name}'"] = 0 * value.mean().expand(batch)
    return fields
