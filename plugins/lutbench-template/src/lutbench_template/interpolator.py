"""An interpolator: colours and a table in, colours out."""

from torch import Tensor

from lutbench.interpolators import Interpolator


class SimplexInterpolator(Interpolator):
    """Tetrahedral interpolation, in any number of dimensions: 4 corners of a 3D cell, 5 of a 4D cell's 16."""

    def forward(self, x: Tensor, table: Tensor, extrapolate: bool = False) -> Tensor:
        values = x.flatten(2).float()
        # Channels come as r, g, b, e, and the table's axes the other way round.
        points = values.new_tensor(table.shape[:1:-1]).long()[:, None]
        strides = points.cumprod(0) // points
        position = (values if extrapolate else values.clamp(0, 1)) * (points - 1)
        cell = position.detach().long().clamp(min=0).minimum(points - 2)
        entries = table.flatten(2).expand(len(x), -1, -1)

        # Walk from the cell's first corner to its last, along the axes in order of how far in the pixel is.
        fractions, axes = (position - cell).sort(1, descending=True)
        index = (cell * strides).sum(1, keepdim=True)
        result = corner = entries.gather(2, index.expand(-1, 3, -1))
        for fraction, axis in zip(fractions.split(1, 1), axes.split(1, 1), strict=True):
            index = index + strides.take(axis)
            previous, corner = corner, entries.gather(2, index.expand(-1, 3, -1))
            result = result + fraction * (corner - previous)
        return result.unflatten(2, x.shape[2:])
