"""From keyframes and a style image to a finished LUT."""

import dataclasses
import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import torch
from torch import Tensor

from lutbench import registry, spec
from lutbench.assets import NotDownloaded
from lutbench.colour.codes import to_unit
from lutbench.errors import LutbenchError, unknown
from lutbench.generators import Generator, Prediction, identity_table
from lutbench.generators.transfer import Identity
from lutbench.inference.stylist.keyframes import SIDE
from lutbench.inference.tuning.base import Tuner
from lutbench.lut import LUT
from lutbench.models import LUTNetwork, read_checkpoint
from lutbench.ops.devices import pick_device
from lutbench.spec.configs import load_config

log = logging.getLogger(__name__)

SHIPPED = "nlut/compact"
_SIZE = 33
_SMALLEST_SIDE = 32
_FLAT = 1.5 / 255  # the deviation of a picture that is one colour, but for noise


@dataclasses.dataclass(frozen=True)
class Stylist:
    """A network with its test-time training, if it has one."""

    network: LUTNetwork
    tuner: Tuner | None = None
    #: For a tuner that draws random numbers.
    seed: int = 0
    #: Keep the cube's entries within [0, 1]. That bends a very steep map, such as MKL's for a grey picture.
    clamp: bool = True

    @classmethod
    def load(
        cls,
        ckpt_path: str | Path = SHIPPED,
        config: Sequence[str | Mapping[str, Any]] = (),
        trusted: Sequence[str] = (),
        *,
        seed: int = 0,
        device: str = "auto",
    ) -> Self:
        """From a checkpoint, with configs laid over its own. Only registered or `trusted` code is imported."""
        checkpoint = read_checkpoint(ckpt_path)
        if "tuner" not in checkpoint.config["model"]["init_args"]:
            raise LutbenchError(f"{ckpt_path} is not a style model such as NLUT")
        overlays = [overlay if isinstance(overlay, str) else dict(overlay) for overlay in config]
        model = load_config([{"model": checkpoint.config["model"]}, *overlays])["model"]
        try:
            network = dataclasses.replace(checkpoint, config={"model": {"init_args": model}}).network(trusted)
            if (tuner := model.get("tuner")) is not None:
                tuner = spec.build(tuner, Tuner, trusted=trusted, where="model.tuner")
        except NotDownloaded as error:
            raise LutbenchError(f"{error}. Or use --method mkl or --method reinhard, which need no download") from error
        return cls(network.to(pick_device(device)), tuner, seed)

    @classmethod
    def closed_form(cls, name: str, device: str = "auto") -> Self:
        """From the name, in any letter case, of a generator that has no weights."""
        names = {entry.name.lower(): entry.name for entry in registry.entries("generators")}
        if name.lower() not in names:
            raise unknown("method", name, ["nlut", "mkl", "reinhard", "identity"])
        generator = spec.build(names[name.lower()], Generator)
        if list(generator.parameters()):
            raise LutbenchError(f"{names[name.lower()]} has weights to learn: train it, then give --ckpt_path")
        return cls(LUTNetwork(generator).eval().to(pick_device(device)))

    def lut(self, keyframes: Sequence[np.ndarray], style: np.ndarray) -> LUT:
        """One cube from `(H, W, 3)` pictures of any sizes: uint8, uint16 or float in [0, 1]."""
        # Enlarging only the smaller picture would blur it, which would be taken for part of the look.
        smallest = min(math.isqrt(picture.shape[0] * picture.shape[1]) for picture in (*keyframes, style))
        side = SIDE if smallest > 0.75 * SIDE else max(_SMALLEST_SIDE, smallest)
        device = self.network.clip_length.device
        frames, look = _squares(keyframes, side).to(device), _squares([style], side)[:, :, 0].to(device)
        with torch.no_grad(), torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self.seed % 2**63)
            prediction = self._predict(frames, look)
            if prediction.prior is not None:
                raise LutbenchError("a look is one 3D LUT, and this model predicts a 4D one")
            grid = identity_table(max(_SIZE, prediction.table.shape[-1])).to(device)
            table = self.network.look_up(grid[None], prediction)[0]
        return LUT.from_table((table.clamp(0, 1) if self.clamp else table).cpu().numpy())

    def _predict(self, frames: Tensor, style: Tensor) -> Prediction:
        flat_content, flat_style = (pictures[0].flatten(1).std(1).max() < _FLAT for pictures in (frames, style))
        if (flat_content or flat_style) and not isinstance(self.network.generator, Identity):
            # There are no statistics to match. Any attempt would flatten the picture or blow up its noise.
            log.info("The %s is one flat colour, so the look is a plain tint", "style" if flat_style else "content")
            gain = (0.5 + style.mean((2, 3)))[..., None, None, None]
            return Prediction(identity_table(_SIZE).to(frames).pow(1 / gain) * gain.clamp(max=1))
        return self.tuner(self.network, frames, style) if self.tuner else self.network.predict(frames, style)


def _squares(pictures: Sequence[np.ndarray], side: int) -> Tensor:
    """`(1, 3, T, side, side)` in [0, 1]."""
    squares = [to_unit(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)) for picture in pictures]
    return torch.from_numpy(np.stack(squares)).permute(3, 0, 1, 2)[None].contiguous()
