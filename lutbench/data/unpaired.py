"""Pictures and videos with no targets."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from lutbench.data.base import Batch, Clip, Dataset, Split
from lutbench.data.derived import ClipStart
from lutbench.data.folders import clips_in, subfolder, validation_names
from lutbench.errors import LutbenchError
from lutbench.media import open_frames
from lutbench.ops.pictures import thumbnail


class Unpaired(Dataset):
    """Images, videos or folders of frames with no targets, for losses and metrics that need none.

    Args:
        root: A folder that holds `train`, `val` or `test`; or the clips themselves, to train on or else to test on.
        references: A folder of pictures like the wanted results. Each training example gets one at random as its
            `style`, shrunk to the crop's size.
        validation_share: Share of the training clips to validate on, without a `val` folder or `validation.txt`.
        split_seed: Seed of that choice.
        only: Use just the clips that match this pattern, such as `people-*`.
        frames: Use just so many frames from the start of each clip.
    """

    protocol = "whole frames, 8-bit RGB, no reference"

    def __init__(
        self,
        root: Path,
        *,
        references: Path | None = None,
        validation_share: float = 0.1,
        split_seed: int = 0,
        only: str = "*",
        frames: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root, self.references = Path(root), references
        self.validation_share, self.split_seed = validation_share, split_seed
        if frames is not None and frames < 1:
            raise ValueError("frames must be at least 1")
        self.only, self.frames = only, frames
        self.name = self.root.resolve().name

    def clips(self, split: Split) -> list[Clip]:
        clips = [Clip(name, open_frames(path)) for name, path in self._paths(split).items()]
        if self.frames is not None:
            clips = [clip._replace(source=ClipStart(clip.source, self.frames)) for clip in clips]
        if split != "train" or self.references is None:
            return clips
        # The shorter list repeats, so that every picture of both is checked and fingerprinted as part of a clip.
        styles = [open_frames(path) for path in clips_in(Path(self.references)).values()]
        return [
            clips[n % len(clips)]._replace(style=styles[n % len(styles)]) for n in range(max(len(clips), len(styles)))
        ]

    def augment(self, example: Batch, clips: list[Clip], rng: np.random.Generator) -> Batch:
        if example.style is not None and (other := clips[rng.integers(len(clips))].style) is not None:
            example = example._replace(style=thumbnail(other.read(0, 1), example.style.shape[-1])[:, 0])
        return super().augment(example, clips, rng)

    def _paths(self, split: Split) -> dict[str, Path]:
        folders = {
            "train": subfolder(self.root, "train"),
            "validation": subfolder(self.root, "val", "validation"),
            "test": subfolder(self.root, "test"),
        }
        if not any(folders.values()):
            folders["train"] = folders["test"] = self.root
        drawn_from_train = split != "test" and folders["validation"] is None
        part = "train" if drawn_from_train else split
        if (folder := folders[part]) is None:
            raise LutbenchError(f"{self.root} has no folder named {part}")
        paths = {name: path for name, path in clips_in(folder).items() if fnmatchcase(name, self.only)}
        if not drawn_from_train:
            return paths
        held = validation_names(paths, [self.root, folder], self.validation_share, self.split_seed)
        return {name: path for name, path in paths.items() if (name in held) == (split == "validation")}
