"""A penalty that keeps skin looking like skin."""

import torch
from torch import Tensor

from lutbench.backbones.mobilenet import recognise
from lutbench.losses.base import Loss, Record
from lutbench.ops import apply_lut
from lutbench.ops.palettes import OPPONENT
from lutbench.ops.pictures import as_images

# Grey, then olive, golden, pale and ruddy skin, as shares of red. Each runs from deep shadow to highlight.
_HUES = torch.tensor([[0.85, 0.85, 0.85], [1, 0.8, 0.62], [1, 0.7, 0.52], [1, 0.85, 0.78], [1, 0.7, 0.66]])
_SWATCHES = _HUES.T[:, :, None] * torch.linspace(0.12, 0.96, 10)


class Skin(Loss):
    """Penalises a LUT that takes skin, of any tone, from its place beside the greys, or spoils its shading.

    In a tuner, skin is compared with what the first prediction made of it. If the keyframes show people, their
    complexion is held too, and so are the greys of eyes, shirts and walls: light may only turn warmer or cooler.
    Light greys never turn green.

    Args:
        weight: Multiplies this term in the total.
        unseen: The share of that weight where nobody is found, for the sake of people who are small or come later.
    """

    def __init__(self, weight: float = 1.0, unseen: float = 0.1) -> None:
        super().__init__(weight)
        self.unseen = unseen

    def prepare(self, large: Record, small: Record) -> dict[str, Tensor]:
        """For a tuner: the skin to keep, and whether there are people."""
        people = recognise(as_images(large.source)).people.max()
        return {"skin/first": _graded(large.get("table")), "skin/people": people}

    def forward(self, record: Record) -> Tensor:
        now, known = _graded(record.get("table")), record.prediction.features
        first = known.get("skin/first", torch.einsum("oc,chl->ohl", OPPONENT, _SWATCHES).to(now)[None])
        people = known.get("skin/people", 0.0)
        light = (now[:, :1].clamp(min=0) + 0.1) / (first[:, :1] + 0.1)
        tint, kept = now[:, 1:] / light, first[:, 1:]
        own, aim = (one[:, :, 1:] - one[:, :, :1] for one in (tint, kept))
        shading = now[:, 0].diff() / light[:, 0, :, 1:] - first[:, 0].diff()
        place = (
            _excess(_length(own - aim), 0.15 * _length(aim) + 0.004)
            + _excess(0.2 * (light[:, 0, 1:] / light[:, 0, :1]).log(), 0.015)
            + _excess(shading, 0.25 * first[:, 0].diff())
        )
        yellow, red = (tint - kept).unbind(1)
        level = first[:, 0] + 0.3
        complexion = (
            _excess(0.87 * yellow + 0.5 * red, 0.03 * level)
            + 4 * _excess(0.87 * red - 0.5 * yellow, 0.003 * level)
            + _excess(0.3 * light.log(), 0.03)
        )
        mint = _excess((0.5 * yellow - 0.87 * red)[:, 0, 4:].relu(), 0.005)
        return (self.unseen + (1 - self.unseen) * people) * place + people * complexion + 0.3 * mint


def _graded(table: Tensor) -> Tensor:
    """`(B, 3, hues, levels)`: what tables make of the swatches, on the opponent axes."""
    table = table.movedim(1, -4).flatten(0, -5)  # a 4D table is several 3D ones
    colours = apply_lut(_SWATCHES.to(table).expand(len(table), -1, -1, -1), table)
    return torch.einsum("oc,bchl->bohl", OPPONENT.to(table), colours)


def _length(tints: Tensor) -> Tensor:
    return (tints.square().sum(1) + 1e-8).sqrt()


def _excess(change: Tensor, allowed: Tensor | float) -> Tensor:
    return (change.abs() - allowed).relu().square().mean()
