"""From keyframes and style images to a finished LUT."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from lutbench import registry, spec
from lutbench.assets import NotDownloaded
from lutbench.backbones.mobilenet import recognise
from lutbench.colour.codes import to_unit
from lutbench.errors import LutbenchError, unknown
from lutbench.footage.bars import without_bars
from lutbench.footage.blank import is_blank
from lutbench.footage.thumbnails import resized
from lutbench.generators import Generator, Prediction, identity_table
from lutbench.generators.transfer import Identity
from lutbench.inference.stylist.fitting import fit_matches
from lutbench.inference.stylist.keyframes import MOST_KEYFRAMES, as_keyframe, choose
from lutbench.inference.stylist.likeness import supported
from lutbench.inference.stylist.matching import find_matches
from lutbench.inference.stylist.modes import Mode, check_mode
from lutbench.inference.tuning.base import Tuner
from lutbench.lut import LUT
from lutbench.media import check_rgb
from lutbench.models import LUTNetwork, read_checkpoint
from lutbench.ops.devices import pick_device
from lutbench.ops.pictures import as_images
from lutbench.spec.configs import load_config, read_layers

SHIPPED = "nlut/look"
_SIZE = 33
_SIDE, _SMALLEST_SIDE = 256, 32  # of the squares that a network and a tuner are given
# The least share of a keyframe, and number of its features, to be found in the style.
_ENOUGH_TO_MATCH = {"match": (0.08, 12), "auto": (0.1, 25)}
_MOST_BALANCE = 0.25  # the logarithm of a shot's gain

Pictures = np.ndarray | Sequence[np.ndarray]


class Grade(NamedTuple):
    lut: LUT
    #: The mode that made it, which for `match` may be `look`.
    mode: Mode
    #: What was chosen, in a few words for the user; empty if there was no choice.
    note: str


@dataclasses.dataclass(frozen=True)
class Stylist:
    """A network, its test-time training if it has one, and the mode in which they are used."""

    network: LUTNetwork
    tuner: Tuner | None = None
    #: For a tuner that draws random numbers.
    seed: int = 0
    #: Keep the cube's entries within [0, 1]. That bends a very steep map, such as MKL's for a grey picture.
    clamp: bool = True
    mode: Mode = "palette"

    def __post_init__(self) -> None:
        check_mode(self.mode)

    @classmethod
    def load(
        cls,
        ckpt_path: str | Path | None = None,
        config: Sequence[str | Mapping[str, Any]] = (),
        trusted: Sequence[str] = (),
        *,
        mode: Mode | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> Self:
        """From a checkpoint, with configs laid over its own. Only registered or `trusted` code is imported.

        By default the checkpoint is the one that the configs name, or else the shipped one, and the mode is its own.
        """
        overlays = [overlay if isinstance(overlay, str) else dict(overlay) for overlay in config]
        named = [layer["ckpt_path"] for layer in read_layers(overlays) if layer.get("ckpt_path")]
        ckpt_path = ckpt_path or (named[-1] if named else SHIPPED)
        checkpoint = read_checkpoint(ckpt_path)
        if "tuner" not in checkpoint.config["model"]["init_args"]:
            raise LutbenchError(f"{ckpt_path} is not a style model such as NLUT")
        model = load_config([{"model": checkpoint.config["model"]}, *overlays])["model"]
        mode = mode or model.get("mode", "palette")
        tuner = model.get("tuner") if mode in ("auto", "palette") else None
        try:
            network = dataclasses.replace(checkpoint, config={"model": {"init_args": model}}).network(trusted)
            if tuner is not None:
                tuner = spec.build(tuner, Tuner, trusted=trusted, where="model.tuner")
        except NotDownloaded as error:
            raise LutbenchError(f"{error}. The default model and --method mkl need no download") from error
        return cls(network.to(pick_device(device)), tuner, seed, mode=mode)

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

    def lut(self, keyframes: Pictures, style: Pictures) -> LUT:
        """One cube, from one or several `(H, W, 3)` pictures of any sizes: uint8, uint16 or float in [0, 1]."""
        return self.grade(keyframes, style).lut

    def grade(self, keyframes: Pictures, style: Pictures) -> Grade:
        """The same cube, with a note on how it was made."""
        with torch.no_grad(), torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self.seed % 2**63)
            table, mode, note = self._table(_prepared(keyframes, "keyframes"), _prepared(style, "style"))
        return Grade(LUT.from_table((table.clamp(0, 1) if self.clamp else table).numpy()).as_kind("look"), mode, note)

    @torch.no_grad()
    def balances(self, shots: Sequence[Pictures]) -> list[LUT]:
        """For each shot's keyframes, curves that bring its white balance and exposure towards the other shots'.

        A shot's cast is the look that the network reads in it. The curves leave black and white where they are.
        """
        keyframes = [_prepared(shot, "keyframes") for shot in shots]
        whole = self._squares(choose([picture for shot in keyframes for picture in shot]), _SIDE)
        greys = torch.arange(_SIZE // 4, 3 * _SIZE // 4)
        casts = []
        for shot in keyframes:
            table = self._look(whole, shot)
            steps = greys * (table.shape[-1] - 1) // (_SIZE - 1)
            casts.append(table[:, steps, steps, steps].logit(0.02).mean(1))
        gains = torch.stack(casts).quantile(0.5, 0) - torch.stack(casts)
        gains = (_MOST_BALANCE * (gains / _MOST_BALANCE).tanh()).exp()[..., None, None, None]
        grid = identity_table(_SIZE)
        return [LUT.from_table((gain * grid / (1 + (gain - 1) * grid)).numpy()) for gain in gains]

    def _table(self, keyframes: list[np.ndarray], styles: list[np.ndarray]) -> tuple[Tensor, Mode, str]:
        shown, flat_content = [one for one in styles if not is_blank(one)], all(map(is_blank, keyframes))
        if (not shown or (flat_content and self.mode == "palette")) and type(self.network.generator) is not Identity:
            # There are no statistics to match. Any attempt would flatten the picture or blow up its noise.
            gain = 0.5 + self._squares(styles, _SMALLEST_SIDE).mean((0, 2, 3, 4)).cpu()[:, None, None, None]
            note = f"the {'content' if shown else 'style'} is one flat colour, so the look is a plain tint"
            return identity_table(_SIZE).pow(1 / gain) * gain.clamp(max=1), "look", note
        styles = shown or styles
        # Enlarging only the smaller picture would blur it, which would be taken for part of the look.
        smallest = min(math.isqrt(picture.shape[0] * picture.shape[1]) for picture in (*keyframes, *styles))
        side = _SIDE if smallest > 0.75 * _SIDE else max(_SMALLEST_SIDE, smallest)
        frames = self._squares(keyframes, side)
        if self.mode == "look" or (self.mode == "palette" and self.tuner is None):
            return self._look(frames, styles), "look", ""
        # The network sees every style. Matching and tuning are slower, and see a few that stand for them all.
        few = styles if len(styles) <= MOST_KEYFRAMES else choose(styles)
        squares = as_images(self._squares(few, side))[:, None]
        if self.mode == "palette":
            return torch.stack([self._palette(frames, style) for style in squares]).mean(0), "palette", ""
        look, matches = self._look(frames, styles), find_matches(keyframes, few)
        coverage, points = _ENOUGH_TO_MATCH[self.mode]
        if matches and matches.coverage >= coverage and matches.points >= points:
            table = fit_matches(look, matches, people=bool(recognise(as_images(frames)).people.max() > 0.3))
            return table, "match", f"mode match, on the {matches.coverage:.0%} of the picture that is in the style too"
        if self.mode == "match":
            return look, "look", "too little of the scene is in the style to match it, so the network's look is used"
        if flat_content or self.tuner is None:
            return look, "look", "mode look"
        tables, shares = zip(*(supported(look, self._palette(frames, s), frames, s) for s in squares), strict=True)
        return torch.stack(tables).mean(0), "auto", f"mode look, with {np.mean(shares):.0%} of the style's palette"

    def _look(self, frames: Tensor, styles: Sequence[np.ndarray]) -> Tensor:
        """The network's table, averaged over the styles."""
        squares = (self._squares([style], frames.shape[-1])[:, :, 0] for style in styles)
        return torch.stack([self._sampled(self.network.predict(frames, style)) for style in squares]).mean(0)

    def _palette(self, frames: Tensor, style: Tensor) -> Tensor:
        assert self.tuner is not None
        return self._sampled(self.tuner(self.network, frames, style))

    def _sampled(self, prediction: Prediction) -> Tensor:
        """A prediction, with any curves, as one `(3, D, D, D)` table on the CPU."""
        if prediction.prior is not None:
            raise LutbenchError("a look is one 3D LUT, and this model predicts a 4D one")
        grid = identity_table(max(_SIZE, prediction.table.shape[-1])).to(prediction.table.device)
        return self.network.look_up(grid[None], prediction)[0].cpu()

    def _squares(self, pictures: Sequence[np.ndarray], side: int) -> Tensor:
        """`(1, 3, T, side, side)` in [0, 1]."""
        squares = np.stack([to_unit(resized(picture, (side, side))) for picture in pictures])
        return torch.from_numpy(squares).permute(3, 0, 1, 2)[None].contiguous().to(self.network.clip_length.device)


def _prepared(pictures: Pictures, name: str) -> list[np.ndarray]:
    """Checked, as keyframes, and without bars."""
    several = isinstance(pictures, list | tuple) or np.ndim(pictures) == 4
    arrays = [check_rgb(picture, name, ndim=(3,)) for picture in (pictures if several else [pictures])]
    if not arrays:
        raise LutbenchError(f"{name} is empty: give at least one picture")
    return [without_bars(as_keyframe(to_unit(one) if one.dtype.kind == "f" else one)) for one in arrays]
