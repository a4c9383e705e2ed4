"""One 3D LUT that stands in for the enhancement of a shot."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
import torch

from lutbench.colour.codes import to_unit
from lutbench.footage.bars import picture_area
from lutbench.generators import identity_table
from lutbench.inference.enhancer.enhancer import Enhancer
from lutbench.inference.enhancer.looks import Look
from lutbench.inference.enhancer.summary import Summary
from lutbench.lut import LUT
from lutbench.ops.pictures import thumbnail
from lutbench.ops.resampling import resample

SIZE = 65
"""Dark footage needs a fine grid, and this is the largest that most editors load."""


@dataclass(frozen=True)
class GlobalLUT:
    lut: LUT
    #: The shot's frames.
    frames: range
    #: Against the real output, local lighting and denoising included, on one frame of the shot.
    psnr: float


@torch.no_grad()
def shot_as_lut(enhancer: Enhancer, summary: Summary) -> GlobalLUT:
    """The longest shot's mapping, with each colour at the prior that its brightness usually has."""
    shot, network = summary.longest, enhancer.network
    assert shot is not None
    frames = summary.clip.frames.read(shot.sample, 1)
    prediction = enhancer.predict(frames.repeat(int(network.clip_length), 0), shot.look)
    colours = identity_table(SIZE).to(prediction.table.device)[None]
    if prediction.prior is not None:
        grey, prior = thumbnail(frames, 64).mean(0).flatten(), resample(prediction.prior[:, :, :1], (64, 64)).flatten()
        greys, priors = (values[grey.argsort()].view(16, -1).mean(1).numpy() for values in (grey, prior.cpu()))
        usual = torch.from_numpy(np.interp(colours.mean(1, True).cpu().numpy(), greys, priors)).to(colours)
        prediction = dataclasses.replace(prediction, prior=usual)
    table = colours.lerp(network.look_up(colours, prediction).clamp(0, 1), enhancer.strength).clamp(0, 1)
    lut = LUT.from_table(table[0].cpu().numpy())
    # The look may have been found on planes that are not upright.
    glance = shot.look.glance._replace(area=picture_area(frames[0]))
    upright = Look(0, glance, dataclasses.replace(shot.look.mapping, prior=None))
    [real] = enhancer.rendered([(frames[0], upright)])
    error = float(np.square(to_unit(lut.apply(frames[0])) - to_unit(real)).mean())
    return GlobalLUT(lut, shot.frames, -10 * math.log10(max(error, 1e-10)))
