"""Each contract check catches the mistakes that it is there for."""

import dataclasses

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from lutbench import ops, registry, testing
from lutbench.data import ArrayFrames, Clip, Dataset
from lutbench.denoisers import Denoiser
from lutbench.generators import Generator, Prediction, identity_table
from lutbench.inference.tuning import Tuner
from lutbench.interpolators import Interpolator
from lutbench.losses import Loss
from lutbench.losses.pixel import MSE
from lutbench.metrics import Metric
from lutbench.priors import Fusion, Prior
from lutbench.training import LUTModule


class Gain(Generator):
    def __init__(self, fault: str = ""):
        super().__init__()
        self.fault, self.gain = fault, nn.Parameter(torch.ones(()))
        self.unused = nn.Parameter(torch.ones(1)) if fault == "unused" else None
        self.unsaved = torch.rand(()) if fault == "unsaved" else 1

    def forward(self, frames, style=None):
        if self.fault == "in place":
            frames *= 2
        if self.fault == "even sizes":
            F.pixel_unshuffle(frames, 2)
        level = frames.mean() if self.fault == "batch" else frames.mean((1, 2, 3, 4))
        level = level if self.fault == "black" else level + 0.1
        gain = F.dropout(self.gain.expand(3, 3, 3, 3)) if self.fault == "dropout" else self.gain
        table = gain * self.unsaved * identity_table(3) / level.view(-1, 1, 1, 1, 1)
        if self.fault == "float32 only":
            (table @ table).detach().numpy()
        vertices = torch.tensor([0, 1.5, 1]).expand(1, 3, 3) if self.fault == "vertices" else None
        return Prediction(table[0] if self.fault == "shape" else table, vertices=vertices)


class Brightness(Prior):
    def __init__(self, fault: str = ""):
        super().__init__()
        self.fault = fault

    def forward(self, frames, prediction):
        return frames.mean(1, keepdim=self.fault != "shape")


class Sum(Fusion):
    def __init__(self, fault: str = ""):
        super().__init__()
        self.fault = fault

    def forward(self, intensity, lighting):
        return (intensity + lighting).detach() if self.fault else intensity + lighting


class Blur(Denoiser):
    def __init__(self, fault: str = ""):
        super().__init__()
        self.halo = 1 if fault else 2

    def forward(self, frames, source):
        return F.avg_pool2d(frames.flatten(1, 2), 5, 1, 2).view_as(frames)


class Lookup(Interpolator):
    def __init__(self, fault: str = ""):
        super().__init__()
        self.fault = fault

    def forward(self, x, table, extrapolate=False):
        table = table.transpose(-1, -3) if self.fault == "axes" else table
        if self.fault == "gradient":
            return ops.apply_lut(x.detach(), table) + (x - x.detach())[:, :3]
        return ops.apply_lut(x, table, extrapolate=extrapolate or self.fault == "clamp")


class Distance(Loss):
    def __init__(self, weight: float = 1.0, fault: str = ""):
        super().__init__(1.0 if fault == "drops weight" else weight)
        self.fault = fault

    def forward(self, record):
        squares = (record.output - record.get("target")).square()
        return {
            "sum": squares.sum,
            "vector": lambda: squares.flatten(1).mean(1),
            "root": lambda: squares.sqrt().mean(),
            "detached": lambda: squares.mean().detach(),
            "weighted": lambda: self.weight * squares.mean(),
        }.get(self.fault, squares.mean)()


class Error(Metric):
    key = "error"
    higher_is_better = False

    def __init__(self, fault: str = ""):
        super().__init__()
        self.fault, self.seen = fault, 0
        self.needs = () if fault == "needs" else ("reference",)

    def measure(self, window):
        self.seen += self.fault == "state"
        error = (window.output - window.get("reference")).abs().mean((1, 2, 3)) + self.seen
        return -error if self.fault == "direction" else error


class Greys(Dataset):
    name = "synthetic: greys"

    def __init__(self, fault: str = ""):
        super().__init__(crop=8)
        self.fault = fault

    def clips(self, split):
        level = 1 if self.fault == "leak" else len(split)
        frames = np.full((1, 8, 8, 3), level, np.float32 if self.fault == "floats" else np.uint8)
        return [Clip(split, ArrayFrames(frames))]

    def augment(self, example, clips, rng):
        gain = torch.rand(()) if self.fault == "own rng" else rng.random()
        return example._replace(source=example.source * gain)


class Brighten(Tuner):
    def __init__(self, fault: str = ""):
        self.fault = fault

    def __call__(self, network, frames, style):
        network.generator.gain += bool(self.fault)
        prediction = network.predict(frames, style)
        return dataclasses.replace(prediction, table=prediction.table * 2)


class Model(LUTModule):
    def __init__(self, fault: str = ""):
        super().__init__(Gain(), losses={"pixel": MSE()})
        self.fault, self.unsaved = fault, int(200 * torch.rand(())) if fault == "unsaved" else 0

    def process(self, clip):
        frames = [frame // 8 + self.unsaved for frame in super().process(clip)]
        return frames[1:] if self.fault == "frames" else frames


FAULTS = {
    Gain: {
        "shape": r"table must have shape \(2, 3, 3, 3, 3\)",
        "unused": "parameter unused gets no gradient",
        "unsaved": "differs after a checkpoint round trip",
        "in place": "changes its input in place",
        "even sizes": "it raised RuntimeError: pixel_unshuffle",
        "batch": "depends on the other clips",
        "black": "on black and white frames, table is not finite",
        "dropout": "differs between two calls",
        "float32 only": "in mixed precision, it raised TypeError",
        "vertices": "vertices must rise",
    },
    Brightness: {"shape": "the map must have shape"},
    Sum: {"detached": "no gradient passes"},
    Blur: {"halo": "sees further than its halo of 1"},
    Lookup: {"axes": "grid points do not give", "gradient": "not the slope", "clamp": "does not clamp"},
    Distance: {
        "sum": "grows with the batch",
        "vector": r"must have shape \(\)",
        "root": "equals its target, the gradient .* is not finite",
        "detached": "gradients are zero",
        "weighted": "would then count twice",
        "drops weight": "must pass weight on",
    },
    Error: {"direction": "is higher_is_better right", "needs": "needs a reference", "state": "does reset clear"},
    Greys: {"leak": "also in the train split", "floats": "is float32", "own rng": "only from the rng"},
    Brighten: {"trains": "changes the network's weights"},
    Model: {"frames": "it gives frames of", "unsaved": "through a checkpoint, its frames change"},
}


def check(plugin):
    others = [Gain()] if isinstance(plugin, Tuner) else []
    getattr(testing, f"check_{registry.singular(plugin.kind)}")(plugin, *others)


@pytest.mark.parametrize("cls", FAULTS)
def test_a_sound_plugin_passes_and_is_left_as_it_was(cls):
    plugin = cls()
    weights = [parameter.clone() for parameter in plugin.parameters()] if isinstance(plugin, nn.Module) else []
    state = torch.get_rng_state()
    check(plugin)
    assert torch.equal(torch.get_rng_state(), state)
    assert not weights or all(map(torch.equal, weights, plugin.parameters()))


@pytest.mark.parametrize(("cls", "fault"), [(cls, fault) for cls in FAULTS for fault in FAULTS[cls]])
def test_a_fault_is_named(cls, fault):
    torch.manual_seed(2)
    with pytest.raises(testing.ContractError, match=f"^{cls.__name__}: .*{FAULTS[cls][fault]}"):
        check(cls(fault=fault))


def test_the_wrong_thing_is_refused():
    with pytest.raises(testing.ContractError, match="pass an instance of Distance"):
        testing.check_loss(Distance)
    with pytest.raises(testing.ContractError, match=r"not a subclass of lutbench\.generators\.Generator"):
        testing.check_generator(Distance())
    with pytest.raises(testing.ContractError, match="cannot be rebuilt from a config"):
        testing.check_generator(Gain(fault=object()))
