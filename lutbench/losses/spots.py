"""A penalty on what makes colour spots."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.losses.base import Loss, Record
from lutbench.ops.palettes import OPPONENT


class Spots(Loss):
    """Penalises a 3D LUT, over all colours, wherever it is steep enough to turn noise or shading into spots.

    A LUT within the limits costs nothing, so this does not hold back a look.

    Args:
        weight: Multiplies this term in the total.
        contrast: The range for the slope of brightness. Below it, detail is lost or reversed.
        saturation: The most that a difference in colour may be stretched.
        crosstalk: The most that colour may change with brightness, and brightness with colour.
        plain: Weight of a stricter limit for the colours of the input's plain areas, such as walls and skies.
            They are a sliver of the cube, and a style loss would paint them to make up for their lack of texture.
    """

    def __init__(
        self,
        weight: float = 1.0,
        contrast: tuple[float, float] = (0.25, 2.5),
        saturation: float = 1.6,
        crosstalk: float = 0.5,
        plain: float = 0.0,
    ) -> None:
        super().__init__(weight)
        self.contrast, self.saturation, self.crosstalk, self.plain = contrast, saturation, crosstalk, plain

    def forward(self, record: Record) -> Tensor:
        table = record.get("table")
        stride = max(1, (table.shape[-1] - 1) // 16)
        table = table[..., ::stride, ::stride, ::stride]
        cells = table.shape[-1] - 1
        along = torch.stack([table.diff(dim=axis)[..., :cells, :cells, :cells] for axis in (-1, -2, -3)]) * cells
        opponent = OPPONENT.to(table)
        # slopes[i, j]: how opponent axis i of the output follows axis j of the input.
        slopes = torch.einsum("oc,kbcn,ik->oibn", opponent, along.flatten(3), opponent)
        brightness, tinting = slopes[0, 0], slopes[1:, 0].square().sum(0).add(1e-8).sqrt()
        excess = [
            brightness - brightness.clamp(*self.contrast),
            (slopes[1:, 1:].square().sum(0).add(1e-8).sqrt() - self.saturation).relu().sum(0),
            (tinting - self.crosstalk).relu(),
            (slopes[0, 1:].square().sum(0).add(1e-8).sqrt() - 2 * self.crosstalk).relu(),
            # Hues that swap sides.
            (-slopes[1, 1]).relu() + (-slopes[2, 2]).relu(),
        ]
        loss = torch.stack(excess).square().sum(0).mean()
        if self.plain:
            on_plain = (tinting - 0.6 * self.crosstalk).relu().square() + excess[0].square()
            loss = loss + self.plain * (on_plain * _plain_shares(record.source, cells)).sum(1).mean()
        return loss


def _plain_shares(clips: Tensor, cells: int) -> Tensor:
    """`(B, cells ** 3)`: the share of each clip's pixels that are in each cell and have no edge beside them."""
    grey = clips.mean(1)
    contrast = F.max_pool2d(grey, 5, 1, 2) + F.max_pool2d(-grey, 5, 1, 2)
    plainness = torch.exp(-(contrast / 0.05).square()).flatten(1)
    red, green, blue = (clips.flatten(2) * cells).long().clamp(0, cells - 1).unbind(1)
    shares = plainness.new_zeros(len(clips), cells**3)
    return shares.scatter_add(1, (blue * cells + green) * cells + red, plainness) / plainness.shape[1]
