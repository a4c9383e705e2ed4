"""What a 4D LUT does at each value of its fourth coordinate, beside the prior map that picks among them."""

import math
from dataclasses import replace

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from lutbench.errors import LutbenchError
from lutbench.models import LUTNetwork
from lutbench.ops.pictures import to_tensor
from lutbench.ops.tables import identity_table

_LEVELS = (0, 0.25, 0.5, 0.75, 1)
_SIDE = 65
_BLUES = (0, 16, 32)


@torch.no_grad()
def plot_slices(network: LUTNetwork, picture: np.ndarray) -> Figure:
    """The figure for the LUT that `network` predicts from an `(H, W, 3)` picture. Its curves are included."""
    if getattr(network, "prior", None) is None:
        raise LutbenchError("this model has no 4D LUT, and so no prior map; `lutbench lut` draws a 3D one")
    frame = to_tensor(picture[None])[None]
    prediction = network.predict(frame.expand(-1, -1, int(network.clip_length), -1, -1).contiguous())
    assert prediction.prior is not None
    prior = prediction.prior[:, :, prediction.prior.shape[2] // 2, None]

    def mapped(colours: Tensor, coordinate: Tensor) -> np.ndarray:
        """`(3, H, W)` to `(H, W, 3)`."""
        result = network.look_up(colours[None, :, None].contiguous(), replace(prediction, prior=coordinate))
        return result[0, :, 0].clamp(0, 1).permute(1, 2, 0).numpy()

    figure = Figure((11, 10), dpi=130, layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=[1, 2.7]).flat
    before, middle, after = top.subplots(1, 3, subplot_kw={"xticks": [], "yticks": []})
    before.imshow(frame[0, :, 0].permute(1, 2, 0).numpy())
    drawn = middle.imshow(
        prior[0, 0, 0].numpy(), "magma", interpolation="bilinear", extent=(0, picture.shape[1], picture.shape[0], 0)
    )
    top.colorbar(drawn, ax=middle, shrink=0.8)
    after.imshow(mapped(frame[0, :, 0], prior))
    for axes, name in zip((before, middle, after), ("Input", "Prior map e", "After the lookup"), strict=True):
        axes.set_title(name)

    # A dark picture uses a small corner of the cube, and the rest of a low-light LUT is nearly white.
    reach = max(math.ceil(float(np.quantile(frame.numpy(), 0.999)) * 20), 1) / 20
    cube = identity_table(_SIDE) * reach
    planes = [cube[:, blue] for blue in _BLUES]
    ramp = torch.linspace(0, reach, 256)
    grid = bottom.subplots(len(planes) + 1, len(_LEVELS) + 1, sharex=True, sharey="row", subplot_kw={"box_aspect": 1})
    for column, level in zip(grid.T, (None, *_LEVELS), strict=True):
        *slices, greys = (
            colours.permute(1, 2, 0).numpy() if level is None else mapped(colours, torch.full((1,) * 5, float(level)))
            for colours in (*planes, ramp.expand(3, 1, -1))
        )
        for axes, colours in zip(column, slices, strict=False):
            axes.imshow(colours, origin="lower", extent=(0, reach, 0, reach), aspect="auto", interpolation="bilinear")
        for values, colour in zip(greys[0].T, ("tab:red", "tab:green", "tab:blue"), strict=True):
            column[-1].plot(ramp, values, colour)
        column[0].set_title("No change" if level is None else f"e = {level:g}")
        column[-2].set_xlabel("red in")
        column[-1].set(xlabel="grey in", xlim=(0, reach), ylim=(0, 1))
    for axes, blue in zip(grid[:, 0], _BLUES, strict=False):
        axes.set_ylabel(f"blue in = {reach * blue / (_SIDE - 1):.2g}\ngreen in")
    grid[-1, 0].set_ylabel("red, green, blue out")
    return figure
