"""SDSD, SMID, DID and DSEC in their published layouts, with the splits and protocol that WaveLUT reports."""

import logging
from abc import abstractmethod
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from lutbench.data.base import Clip, Dataset, Split
from lutbench.data.folders import existing_folder, required_subfolder, sequences_in, subfolder, validation_names
from lutbench.data.sequences import SequenceFrames, frame_paths
from lutbench.errors import LutbenchError, unknown

log = logging.getLogger(__name__)

SDSD_TEST = {
    "indoor": "13 15 21 23 31 33 50 52 58 60 68 70",
    "outdoor": "1 5 14 36 46 48 49 60 62 63 66 75 76",
}
SMID_TEST = """7 9 10 12 13 20 36 37 39 47 48 49 50 51 52 65 66 75 76 78 83 88 91 92 99 103 104 105 106 107
    129 139 145 147 151 153 154 157 166 167 169 170 172 175 177 180 181 191 196"""
DID_TEST = """9 14 16 18 19 23 24 27 34 40 41 44 51 55 59 60 67 77 88 90 92 93 95 97 102 108 120 129 159 178
    193 194 200 208 212 217 219 228 237 240 243 247 251 261 264 269 271 284 288 300 302 303 305 309 313 314
    315 316 317 319 322 323 327 328 332 333 337 344 345 353 356 360 361 376 383 387 389 391 394 396 397 399
    400 403 405 409 410"""

Pairs = dict[str, tuple[Path, Path]]
"""Each sequence's input folder and reference folder, by name."""


class _PairedSequences(Dataset):
    """Sequences with an official test list. Validation sequences are held out of the others.

    Args:
        root: The dataset's folder.
        size: The width and height to which every frame is resized.
        test_frames: Score this many frames from the start of each test and validation sequence.
        validation_share: Share of the training sequences to validate on, without a `validation.txt`.
        split_seed: Seed of that choice.
        clip_length: Frames in a training example.
        verify: Decode every file before the run starts. These sets take tens of gigabytes.
    """

    def __init__(
        self,
        root: Path,
        *,
        size: tuple[int, int] = (960, 512),
        test_frames: int = 30,
        validation_share: float = 0.05,
        split_seed: int = 0,
        clip_length: int = 7,
        verify: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(clip_length=clip_length, verify=verify, **kwargs)
        if min(*size, test_frames) < 1:
            raise ValueError("size and test_frames must be at least 1")
        self.root, self.size, self.test_frames = Path(root), size, test_frames
        self.validation_share, self.split_seed = validation_share, split_seed

    @abstractmethod
    def test_names(self) -> Collection[str]: ...

    @abstractmethod
    def find_pairs(self) -> Pairs: ...

    @cached_property
    def protocol(self) -> str:  # type: ignore[override]
        """A partial copy of the test set has a protocol of its own, so it never meets published figures."""
        width, height = self.size
        text = f"first {self.test_frames} frames at {width}x{height}, 8-bit RGB, no rescaling to the reference"
        official = self.test_names()
        present = sum(name in self._pairs for name in official)
        return text if present == len(official) else f"{text}, only {present} of the {len(official)} test sequences"

    def clips(self, split: Split) -> list[Clip]:
        official = self.test_names()
        if split == "test":
            names = [name for name in official if name in self._pairs]
            if missing := ", ".join(name for name in official if name not in self._pairs):
                if not names:
                    raise LutbenchError(f"{self.root} has none of the test sequences of {self.name}: {missing}")
                log.warning("%s lacks these test sequences of %s: %s", self.root, self.name, missing)
        else:
            others = [name for name in self._pairs if name not in official]
            held = validation_names(others, [self.root], self.validation_share, self.split_seed)
            names = [name for name in others if (name in held) == (split == "validation")]
        return [self._clip(name, None if split == "train" else self.test_frames) for name in names]

    def references(self, folder: Path, frames: int) -> list[Path]:
        """The reference file for each of a sequence's `frames` inputs."""
        return frame_paths(folder)

    @cached_property
    def _pairs(self) -> Pairs:
        return self.find_pairs()

    def _clip(self, name: str, limit: int | None) -> Clip:
        inputs = frame_paths(self._pairs[name][0])
        references = self.references(self._pairs[name][1], len(inputs))
        if len(inputs) != len(references):
            raise LutbenchError(
                f"{self.name} {name}: the input has {len(inputs)} frames, its reference {len(references)}"
            )
        width, height = self.size
        return Clip(name, *(SequenceFrames(paths[:limit], (height, width)) for paths in (inputs, references)))


class SDSD(_PairedSequences):
    """SDSD's videos, in `{indoor_np,outdoor_np}/{input,GT}/pairN`.

    Args:
        subset: One half of the set, or both pooled.
    """

    def __init__(self, root: Path, *, subset: Literal["indoor", "outdoor", "both"] = "both", **kwargs: Any) -> None:
        super().__init__(root, **kwargs)
        self.parts = list(SDSD_TEST) if subset == "both" else [subset]
        self.name = "SDSD" if subset == "both" else f"SDSD {subset}"

    def test_names(self) -> Collection[str]:
        return [f"{part}-pair{number}" for part in self.parts for number in SDSD_TEST[part].split()]

    def find_pairs(self) -> Pairs:
        pairs: Pairs = {}
        for part in self.parts:
            names = f"{part}_np", f"{part}_png", part
            folder = self.root if self.root.resolve().name.lower() in names else subfolder(self.root, *names)
            if folder is None:
                if "_static" in self.root.resolve().name or subfolder(self.root, f"{part}_static_np"):
                    raise LutbenchError(f"{self.root} is the static SDSD of image papers, which has other test scenes")
                raise LutbenchError(f"{self.root} has no folder named {part}_np; for one half of SDSD, set data.subset")
            pairs |= {f"{part}-{name}": pair for name, pair in _pair_folders(folder).items()}
        return pairs


class SMID(_PairedSequences):
    """SMID's still scenes, in `{SMID_LQ_np,SMID_Long_np}/NNNN`. One long exposure is each one's reference."""

    name = "SMID"

    def test_names(self) -> Collection[str]:
        return [number.zfill(4) for number in SMID_TEST.split()]

    def find_pairs(self) -> Pairs:
        return _pair_folders(self.root, ("SMID_LQ_np",), "SMID_Long_np")

    def references(self, folder: Path, frames: int) -> list[Path]:
        usable = [path for path in frame_paths(folder) if ".ARW" not in path.name and "half" not in path.name]
        if not usable:
            raise LutbenchError(f"{folder} holds no full-size long exposure")
        return [min(usable)] * frames


class DID(_PairedSequences):
    """DID's videos, in `{input,GT}/videoN`. Every sequence outside the test list is for training."""

    name = "DID"

    def __init__(self, root: Path, *, size: tuple[int, int] = (1920, 1080), **kwargs: Any) -> None:
        super().__init__(root, size=size, **kwargs)

    def test_names(self) -> Collection[str]:
        return [f"video{number}" for number in DID_TEST.split()]

    def find_pairs(self) -> Pairs:
        return _pair_folders(self.root)


class DSEC(Dataset):
    """DSEC's driving videos, in `SEQUENCE/images/left/rectified`. It has no references: for testing only.

    Args:
        root: The folder that holds the sequences, or their `train` and `test` folders.
        sequences: The ones to score; by default all that are there.
        size: The width and height to which every frame is resized.
        test_frames: Score this many frames from the start of each sequence; null for all.
    """

    name = "DSEC"

    def __init__(
        self,
        root: Path,
        *,
        sequences: list[str] | None = None,
        size: tuple[int, int] = (1440, 1080),
        test_frames: int | None = 30,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(size) < 1 or (test_frames is not None and test_frames < 1):
            raise ValueError("size and test_frames must be at least 1")
        self.root, self.sequences, self.size, self.test_frames = Path(root), sequences, size, test_frames
        frames = "all" if test_frames is None else f"first {test_frames}"
        self.protocol = f"{frames} frames of the left camera at {size[0]}x{size[1]}, no reference"

    def clips(self, split: Split) -> list[Clip]:
        if split != "test":
            raise LutbenchError("DSEC has no references: train on another set, then test that checkpoint on DSEC")
        patterns = (f"{above}images/left/rectified" for above in ("", "*/", "*/*/"))
        folders = (path for pattern in patterns for path in existing_folder(self.root).glob(pattern))
        found = {path.parents[2].resolve().name: path for path in sorted(folders)}
        if not found:
            raise LutbenchError(f"{self.root} holds no SEQUENCE/images/left/rectified folder")
        for name in set(self.sequences or ()) - found.keys():
            raise unknown("DSEC sequence", name, found)
        width, height = self.size
        return [
            Clip(name, SequenceFrames(frame_paths(found[name])[: self.test_frames], (height, width)))
            for name in self.sequences or found
        ]


def _pair_folders(root: Path, inputs: tuple[str, ...] = ("input", "LQ"), references: str = "GT") -> Pairs:
    sources, targets = required_subfolder(root, *inputs), required_subfolder(root, references)
    pairs = {path.name: (path, targets / path.name) for path in sequences_in(sources)}
    for source, reference in pairs.values():
        if not reference.is_dir():
            raise LutbenchError(f"{source} has no partner in {targets}")
    return pairs
