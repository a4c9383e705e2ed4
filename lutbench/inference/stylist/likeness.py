"""Taking as much of a style's palette as like content supports: sky from sky, foliage from foliage."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.backbones.mobilenet import recognise
from lutbench.inference.stylist.fitting import bend
from lutbench.ops import apply_lut
from lutbench.ops.pictures import as_images

_UNLIKE, _ALIKE = 0.36, 0.58  # the cosine between a part and its nearest in the style
_LEAST, _MOST = 0.35, 1.0  # the share of the palette for each
_FOR_PEOPLE = 0.4  # what is left of that where people are the subject
_OF_COUNTERPARTS = 0.3  # how much of a part's tint comes from its counterparts, and not from the palette as a whole
_MARGIN = 0.1  # how far a plain part's support may pass that of the rest
_MOST_LIFT = 0.06
_GREEN = torch.tensor([-0.5, 1, -0.5])
_SIDE = 64


def supported(look: Tensor, palette: Tensor, frames: Tensor, style: Tensor) -> tuple[Tensor, float]:
    """A table between two `(3, D, D, D)` tables, and about how far it goes from the first to the second.

    `frames` is `(1, 3, T, S, S)` and `style` is `(1, 3, S, S)`.
    """
    images = torch.cat([as_images(frames), style])
    scene = recognise(images)
    parts, images, cells = scene.parts.cpu(), images.cpu(), scene.parts.shape[-1]
    likeness = torch.einsum("tchw,cn->thwn", parts[:-1], parts[-1].flatten(1))
    support = ((likeness.amax(3) - _UNLIKE) / (_ALIKE - _UNLIKE)).clamp(0, 1)[:, None]
    counterparts = ((likeness / 0.03).softmax(3) @ F.adaptive_avg_pool2d(images[-1], cells).flatten(1).T).movedim(3, 1)

    colours = F.interpolate(images[:-1], (_SIDE, _SIDE), mode="nearest-exact")
    looked, tuned = (apply_lut(colours, table[None]) for table in (look, palette))
    gap = counterparts - F.adaptive_avg_pool2d(tuned, cells)
    # A wall is as plain as a sky. Only what has texture shows whether the scenes are alike.
    ranges = F.adaptive_max_pool2d(images[:-1], _SIDE) + F.adaptive_max_pool2d(-images[:-1], _SIDE)
    detail = (F.adaptive_avg_pool2d(ranges, cells).mean(1, keepdim=True) / 0.1).clamp(max=1).square() + 1e-3
    support = support.clamp(max=(support * detail).sum() / detail.sum() + _MARGIN)
    tint = _OF_COUNTERPARTS * support * (gap - gap.mean(1, keepdim=True))
    shares = (_LEAST + (_MOST - _LEAST) * support) * (1 - (1 - _FOR_PEOPLE) * scene.people[:-1].max().item())
    share = shares.mean().item()
    shares, tint, counterparts, detail = (
        F.interpolate(one, (_SIDE, _SIDE), mode="bilinear") for one in (shares, tint, counterparts, detail)
    )
    aims = looked + shares * (tuned + tint - looked)
    # On its way from blue to gold a sky would pass through green, which no light makes of a sky or a wall.
    greenest = _greenness(looked).maximum(_greenness(counterparts) * detail).clamp(min=0)
    aims = aims - (_greenness(aims) - greenest).relu() * _GREEN[:, None, None] / _GREEN.square().sum()
    colours, aims = (one.transpose(0, 1).flatten(1) for one in (colours, aims))
    table = bend(look.lerp(palette, share), colours, aims, stiffness=0.01)
    # A dark clip may be brightened a little. More would burn out the other shots that the LUT is used on.
    lift = (table - look).mean(0).relu()
    return table - lift + _MOST_LIFT * (lift / _MOST_LIFT).tanh(), share


def _greenness(images: Tensor) -> Tensor:
    return (images * _GREEN[:, None, None]).sum(1, keepdim=True)
