"""Inputs and their targets, in two folders with matching names."""

import re
from pathlib import Path
from typing import Any, Literal

from lutbench.data.base import Clip, Dataset, Split
from lutbench.data.folders import clips_in, required_subfolder, subfolder, validation_names
from lutbench.errors import LutbenchError
from lutbench.media import open_frames

TRAIN_FOLDERS = ("train", "our485")
TEST_FOLDERS = ("test", "eval15")
SOURCE_FOLDERS = ("input", "low", "lq", "source")
TARGET_FOLDERS = ("target", "high", "gt", "normal", "reference")


class Paired(Dataset):
    """Images, videos or folders of frames in `{train,test}/{input,target}`, paired by name.

    Args:
        root: The dataset's folder. If it holds `input` and `target` itself, it has no test split.
        validation_share: Share of the training clips to validate on, without a `val` folder or `validation.txt`.
        split_seed: Seed of that choice. It is apart from the run's seed, so that all seeds see the same split.
        target_as_style: Give each target as its input's style too, so that a style model can train on the pairs.
    """

    def __init__(
        self,
        root: Path,
        *,
        validation_share: float = 0.1,
        split_seed: int = 0,
        target_as_style: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root, self.validation_share, self.split_seed = Path(root), validation_share, split_seed
        self.name = self.root.resolve().name
        self.target_as_style = target_as_style

    def clips(self, split: Split) -> list[Clip]:
        validation = subfolder(self.root, "val", "validation")
        if split == "test":
            pairs = self._pairs(required_subfolder(self.root, *TEST_FOLDERS))
        elif split == "validation" and validation:
            pairs = self._pairs(validation)
        else:
            train = (
                self.root if subfolder(self.root, *SOURCE_FOLDERS) else required_subfolder(self.root, *TRAIN_FOLDERS)
            )
            pairs = self._pairs(train)
            if not validation:
                held = validation_names(pairs, [self.root, train], self.validation_share, self.split_seed)
                pairs = {name: pair for name, pair in pairs.items() if (name in held) == (split == "validation")}
        clips = [Clip(name, open_frames(source), open_frames(target)) for name, (source, target) in pairs.items()]
        return [clip._replace(style=clip.target) for clip in clips] if self.target_as_style else clips

    def pair_key(self, name: str) -> str:
        """What an input's name has in common with its target's."""
        return name

    def _pairs(self, part: Path) -> dict[str, tuple[Path, Path]]:
        folders = required_subfolder(part, *SOURCE_FOLDERS), required_subfolder(part, *TARGET_FOLDERS)
        sources, targets = ({self.pair_key(name): path for name, path in clips_in(side).items()} for side in folders)
        for ours, theirs, other in ((sources, targets, folders[1]), (targets, sources, folders[0])):
            if lonely := [path for key, path in ours.items() if key not in theirs]:
                more = f" ({len(lonely) - 1} more have none)" if len(lonely) > 1 else ""
                raise LutbenchError(f"{lonely[0]} has no partner in {other}{more}")
        return {path.name if path.is_dir() else path.stem: (path, targets[key]) for key, path in sources.items()}


class LOL(Paired):
    """The LOL photo pairs: v1 (`our485`, `eval15`, or repackaged as `Train`, `Test`) and v2.

    Args:
        root: The dataset's folder.
        subset: For LOL v2, which of its two parts.
    """

    def __init__(self, root: Path, *, subset: Literal["real", "synthetic"] | None = None, **kwargs: Any) -> None:
        parts = {"real": "Real_captured", "synthetic": "Synthetic"}
        root = Path(root)
        if subset is None and root.is_dir() and subfolder(root, *parts.values()):
            raise ValueError(f"{root} is LOL v2: set subset to real or synthetic")
        if subset is not None and root.is_dir():
            root = subfolder(root, parts[subset]) or root
        super().__init__(root, **kwargs)
        part: str | None = subset
        part = part or next((key for key, name in parts.items() if name.lower() == self.name.lower()), None)
        self.name = f"LOL v2 {part}" if part else "LOL v1"

    def pair_key(self, name: str) -> str:
        return re.sub(r"^(low|normal)(?=\d)", "", name)
