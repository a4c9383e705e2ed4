"""Contracts of losses, tuners and whole models."""

import copy
import dataclasses
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from lutbench import spec
from lutbench.data import ArrayFrames, Batch, Clip
from lutbench.errors import LutbenchError
from lutbench.generators import Generator, Prediction
from lutbench.losses import Loss, Record, weigh
from lutbench.models import LUTNetwork
from lutbench.ops.pictures import to_array
from lutbench.spec.classes import name_of, parameters
from lutbench.testing.common import (
    check_gradients,
    checking,
    disturbed,
    rebuilt,
    require,
    require_close,
    require_shape,
    trying,
)
from lutbench.testing.parts import checked_fields
from lutbench.testing.samples import sample_clips, sample_prediction, sample_record

if TYPE_CHECKING:
    from lutbench.inference.tuning import Tuner
    from lutbench.training import LUTModule

R = TypeVar("R", Record, Prediction)


def check_loss(loss: Loss, record: Record | None = None) -> None:
    """Check that a loss is a finite scalar with finite gradients, and that it is a mean over the batch.

    Pass a `record` if the loss needs fields that `sample_record()` leaves empty. It is then the only one tried.
    """
    with checking(loss, "losses"):
        require("weight" in parameters(type(loss)), "its constructor must take weight")
        module = disturbed(loss)
        cases = {"the given record": record} if record else _records()
        first = next(iter(cases.values()))
        for case, sample in cases.items():
            with trying(f"on {case}"):
                try:
                    gradients = _loss_gradients(module.train(), sample)
                except LutbenchError:
                    if sample.prediction.table.ndim == first.prediction.table.ndim:
                        raise
                    continue  # A loss may be for 3D LUTs alone, if it says so.
                require(sample is not first or any(map(Tensor.any, gradients)), "all of its gradients are zero")

        def value_of(one: Loss, copies: int = 1) -> Tensor:
            # A record of its own for each call: losses may keep what they share in its features.
            return one.eval()(_mapped(first, lambda name, x: x if name == "bases" else torch.cat([x] * copies)))

        twin = rebuilt(module)
        with torch.no_grad(), trying("in evaluation"):
            value = value_of(module)
            require_close(value_of(twin), value, "it differs after a checkpoint round trip")
            require_close(value_of(module, 2), value, "it grows with the batch: take a mean over the clips")
            described = spec.describe(module)
            described["init_args"]["weight"] = 0.125
            lighter = spec.build(described, type(module))
            lighter.load_state_dict(module.state_dict())
            require(lighter.weight == 0.125, "it must pass weight on to Loss.__init__")
            require_close(value_of(lighter), value, "it applies its own weight, which would then count twice")


def check_tuner(tuner: "Tuner", generator: Generator) -> None:
    """Check that a tuner returns a usable prediction, the same each time, and leaves the network as it was."""
    with checking(tuner, "tuners"), trying("on one pair"):
        network = LUTNetwork(disturbed(generator)).eval()
        before = copy.deepcopy(network.state_dict())
        frames, style = sample_clips(1, 2, (32, 32)), sample_clips(1, 1, (32, 32), seed=1)[:, :, 0] / 2
        outputs = []
        for one in (tuner, tuner, rebuilt(tuner)):
            torch.manual_seed(0)
            with torch.no_grad():
                prediction = one(network, frames, style)
                for name, value in checked_fields(prediction, 1).items():
                    require(value.isfinite().all(), f"{name} is not finite")
                outputs.append(network.look_up(frames, prediction))
        kept = all(torch.equal(value, before[key]) for key, value in network.state_dict().items())
        require(kept, "it changes the network's weights")
        require_close(outputs[1], outputs[0], "it differs between two calls")
        require_close(outputs[2], outputs[0], "it differs when it is rebuilt from its config")


def check_model(model: "LUTModule") -> None:
    """Check a training step, the frames that testing scores, and the way through a real checkpoint file."""
    with checking(model, "models"):
        module = disturbed(model)
        rebuilt(module)
        sample = sample_record(2, 2)
        if module.trainable:
            with trying("in a training step"):
                require(module.losses, "it has no loss")
                record = module.train().record(Batch(sample.source, sample.target, sample.style))
                require_shape("the output", record.output, sample.source.shape)
                total, _ = weigh(module.terms, record)
                require(total.isfinite(), "the loss is not finite")
                check_gradients(module, [total])

        source, style = (to_array(sample_clips(1, count, seed=count)[0], np.uint8) for count in (3, 1))
        clip = Clip("sample", ArrayFrames(source), style=ArrayFrames(style))
        with trying("on a whole clip"):
            frames = _process(module, clip)
            require(frames.shape == source.shape, f"it gives frames of {frames.shape} for {source.shape}")
            require(frames.dtype in (np.uint8, np.uint16), f"it gives {frames.dtype} frames")
        with trying("through a checkpoint"), tempfile.TemporaryDirectory() as folder:
            checkpoint: dict[str, Any] = {"state_dict": module.state_dict()}
            module.on_save_checkpoint(checkpoint)
            torch.save(checkpoint, path := Path(folder) / "model.ckpt")
            own_code = [name_of(type(plugin)) for plugin in spec.plugins_in(module)]
            restored = _process(type(module).load_from_checkpoint(path, own_code), clip)
            require(np.abs(restored.astype(int) - frames).max() <= 1, "its frames change")


def _process(module: "LUTModule", clip: Clip) -> np.ndarray:
    torch.manual_seed(0)
    with torch.no_grad():
        return np.stack(list(module.eval().process(clip)))


def _records() -> dict[str, Record]:
    usual = sample_record()
    black = torch.zeros_like(usual.source)
    return {
        "a batch of clips": usual,
        "one frame of 35x33 and a 4D LUT": dataclasses.replace(
            sample_record(1, 1, (33, 35)), prediction=sample_prediction(1, True)
        ),
        "an output that equals its target": dataclasses.replace(usual, target=usual.output, looked_up=usual.output),
        "black frames": Record(black, black, black, usual.prediction, black, black[:, :, 0]),
        "an output outside [0, 1]": dataclasses.replace(
            usual, looked_up=usual.looked_up * 2 - 0.5, output=usual.output * 2 - 0.5
        ),
    }


def _loss_gradients(module: Loss, record: Record) -> list[Tensor]:
    leaves: list[Tensor] = []
    pairs: list[tuple[Tensor, Tensor]] = []

    def fresh(name: str, value: Tensor) -> Tensor:
        own = value.detach().clone()
        if name not in ("source", "target", "style"):
            leaves.append(own.requires_grad_())
        pairs.append((own, value))
        return own

    value = module(_mapped(record, fresh))
    require_shape("the loss", value, ())
    require(value.isfinite(), "the loss is not finite")
    require(all(torch.equal(*pair) for pair in pairs), "it changes the record in place")
    return check_gradients(module, [value], leaves)


def _mapped(holder: R, function: Callable[[str, Tensor], Tensor]) -> R:
    """A record or a prediction with `function` applied to each of its tensors."""
    changes: dict[str, Any] = {}
    for name, value in vars(holder).items():
        if isinstance(value, Tensor):
            changes[name] = function(name, value)
        elif isinstance(value, Prediction):
            changes[name] = _mapped(value, function)
        elif isinstance(value, dict):
            changes[name] = {key: function(name, item) for key, item in value.items()}
    return dataclasses.replace(holder, **changes)
