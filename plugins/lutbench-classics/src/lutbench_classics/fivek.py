"""MIT-Adobe FiveK at 480p, in the folders that AdaInt's authors distribute."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.data import Batch, Clip, Dataset, Split, clips_in, subfolder, validation_names
from lutbench.errors import LutbenchError
from lutbench.media import open_frames

INPUTS = {"srgb": "input/JPG/480p", "xyz": "input/PNG/480p_16bits_XYZ_WB"}
TARGETS = "expertC/JPG/480p"
LUMA = (0.299, 0.587, 0.114)


class FiveK(Dataset):
    """MIT-Adobe FiveK photos and expert C's retouching, split by `train.txt` and `test.txt`.

    Args:
        root: The dataset's folder. Zeng's `train_input.txt` and `train_label.txt` may stand for `train.txt`.
        inputs: 8-bit sRGB inputs (retouching) or 16-bit CIE XYZ ones (tone mapping).
        colour_jitter: Scale each training input's brightness and saturation by up to 1 plus or minus this.
        smallest_view: In training the generator sees a random window of at least this share of each side.
        mirror: Mirror half of the training examples, left to right.
        flips: Flip training examples at random, both ways. The published recipes only mirror.
        validation_share: Share of the training list to validate on, without a `validation.txt`.
        split_seed: Seed of that choice.
    """

    def __init__(
        self,
        root: Path,
        *,
        inputs: Literal["srgb", "xyz"] = "srgb",
        colour_jitter: float = 0.2,
        smallest_view: float = 0.6,
        mirror: bool = True,
        flips: bool = False,
        validation_share: float = 0.02,
        split_seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(flips=flips, **kwargs)
        if not (0 <= colour_jitter < 1 and 0 < smallest_view <= 1):
            raise ValueError("colour_jitter must be in [0, 1), and smallest_view in (0, 1]")
        self.root, self.inputs = Path(root), inputs
        self.colour_jitter, self.smallest_view, self.mirror = colour_jitter, smallest_view, mirror
        self.validation_share, self.split_seed = validation_share, split_seed
        self.name = f"FiveK 480p, {'sRGB' if inputs == 'srgb' else 'XYZ'} to expert C"

    def clips(self, split: Split) -> list[Clip]:
        sides = {folder: clips_in(self._folder(folder)) for folder in (INPUTS[self.inputs], TARGETS)}
        names = test = self._listed("test.txt", sides)
        if split != "test":
            in_halves = not (self.root / "train.txt").exists() and (self.root / "train_input.txt").exists()
            lists = ["train_input.txt", "train_label.txt"] if in_halves else ["train.txt"]
            train = set().union(*(self._listed(name, sides) for name in lists))
            if shared := train & test:
                raise LutbenchError(f"{self.root}: {min(shared)} is listed for both training and testing")
            held = validation_names(train, [self.root], self.validation_share, self.split_seed)
            names = held if split == "validation" else train - held
        sources, targets = sides.values()
        return [Clip(name, open_frames(sources[name]), open_frames(targets[name])) for name in sorted(names)]

    def augment(self, example: Batch, clips: list[Clip], rng: np.random.Generator) -> Batch:
        brightness, saturation = (1 + rng.uniform(-self.colour_jitter, self.colour_jitter, 2)).tolist()
        example = example._replace(source=_jitter(example.source, brightness, saturation))
        if example.thumbnail is not None and example.box is not None:
            view, box = _random_view(example.thumbnail, example.box, self.smallest_view, rng)
            example = example._replace(thumbnail=_jitter(view, brightness, saturation), box=box)
        if self.mirror and rng.random() < 0.5:
            example = _mirrored(example)
        return super().augment(example, clips, rng)

    def _folder(self, relative: str) -> Path:
        folder = self.root
        for name in relative.split("/"):
            found = subfolder(folder, name)
            if found is None:
                raise LutbenchError(f"{self.root} has no folder {relative}")
            folder = found
        return folder

    def _listed(self, list_name: str, sides: dict[str, dict[str, Path]]) -> set[str]:
        """The photos that a list names, one a line, with or without a suffix."""
        path = self.root / list_name
        if not path.is_file():
            raise LutbenchError(f"{self.root} has no {list_name}")
        try:
            lines = path.read_text("utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise LutbenchError(f"{path} is not UTF-8 text: save it again as that") from error
        names = set()
        for number, line in enumerate(lines, 1):
            if (entry := line.strip()) and not entry.startswith("#"):
                name = entry if entry in sides[TARGETS] else Path(entry).stem
                for folder in (folder for folder, photos in sides.items() if name not in photos):
                    raise LutbenchError(f"{path}, line {number}: {folder} has no photo named {entry!r}")
                names.add(name)
        return names


def _jitter(frames: Tensor, brightness: float, saturation: float) -> Tensor:
    """Scale the brightness of `(3, T, H, W)` frames, then their distance from grey."""
    frames = (frames * brightness).clamp(max=1)
    grey = torch.tensordot(frames.new_tensor(LUMA), frames, dims=1)
    return torch.lerp(grey, frames, saturation).clamp(0, 1)


def _random_view(thumbnail: Tensor, box: Tensor, smallest: float, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """A window of the thumbnail that holds the crop, stretched to the same size, and the crop's place in it."""
    side = thumbnail.shape[-1]
    corners = box.view(2, 2).numpy() * side
    first, last = np.floor(corners[0]).clip(min=0), np.ceil(corners[1]).clip(max=side)
    length = np.maximum(np.ceil(rng.uniform(smallest, 1, 2) * side), last - first).astype(int)
    start = rng.integers(np.maximum(last - length, 0), np.minimum(first, side - length), endpoint=True)
    (top, left), (bottom, right) = start, start + length
    view = F.interpolate(thumbnail[..., top:bottom, left:right], side, mode="bilinear")
    return view, box.new_tensor((corners - start) / length).flatten()


def _mirrored(example: Batch) -> Batch:
    pictures = {"source": example.source, "target": example.target, "thumbnail": example.thumbnail}
    changed = {name: frames.flip(-1) for name, frames in pictures.items() if frames is not None}
    if example.box is not None:
        top, left, bottom, right = example.box
        changed["box"] = torch.stack([top, 1 - right, bottom, 1 - left])
    return example._replace(**changed)
