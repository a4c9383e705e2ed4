"""Datasets for style transfer: photos paired at random, given pairs, and pairs with a right answer."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lutbench.data.base import Batch, Clip, Dataset, Split
from lutbench.data.derived import ArrayFrames, DerivedFrames, ResizedFrames
from lutbench.data.folders import clips_in, existing_folder, held_out, subfolder
from lutbench.errors import LutbenchError
from lutbench.footage.thumbnails import resized
from lutbench.lut import LUT, read_lut
from lutbench.media import Frames, natural_key, open_frames
from lutbench.ops import apply_lut
from lutbench.ops.palettes import match_gaussians
from lutbench.ops.pictures import to_tensor
from lutbench.ops.tables import identity_table


class StylePhotos(Dataset):
    """Any folder of photos, such as COCO's train2014. Each is the content for a style drawn from the rest.

    Args:
        root: The folder.
        side: Photos are resized to this square, from which training cuts its crops.
        held: Photos to validate on, in fixed pairs; as many again are kept for testing.
        regrade: Give training photos a random exposure, contrast, saturation and cast. 0 is none, 1 is strong.
        matched: The share of training contents whose colours are first matched to their style's, by MKL.
    """

    protocol = "square thumbnails, fixed pairs of held-out photos"

    def __init__(
        self, root: Path, *, side: int = 512, held: int = 32, regrade: float = 0.0, matched: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if side < self.crop or held < 1:
            raise ValueError("side must be at least crop, and held at least 1")
        self.root, self.side, self.held, self.regrade, self.matched = Path(root), side, held, regrade, matched
        self.name = f"photo pairs: {self.root.resolve().name}"

    def clips(self, split: Split) -> list[Clip]:
        files = clips_in(self.root)
        if len(files) < 3:
            raise LutbenchError(f"{self.root} needs at least three photos: to train, to validate and to test on")
        count = min(self.held, max(len(files) // 10, 1))
        kept = held_out(files, 2 * count / len(files), 0)
        tested = held_out(kept, 0.5, 1)
        chosen = {"train": files.keys() - kept, "validation": kept - tested, "test": tested}[split]
        side = self.side if split == "train" else self.crop
        photos = {name: _Shrunk(open_frames(path), (side, side)) for name, path in files.items() if name in chosen}
        if split == "train":
            return [Clip(name, photo) for name, photo in photos.items()]
        styles = list(photos.values())
        return [Clip(name, photos[name], style=styles[i - 1]) for i, name in enumerate(photos)]

    def augment(self, example: Batch, clips: list[Clip], rng: np.random.Generator) -> Batch:
        top, left = rng.integers(self.side - self.crop + 1, size=2)
        other = clips[rng.integers(len(clips))].source.read(0, 1)
        style = to_tensor(other[:, top : top + self.crop, left : left + self.crop])
        source, style = (_regrade(photo, self.regrade, rng) for photo in (example.source, style))
        if rng.random() < self.matched:
            corners = match_gaussians(identity_table(2).flatten(1), source.flatten(1)[None], style.flatten(1)[None], 2)
            source = apply_lut(source[None], corners.view(1, 3, 2, 2, 2))[0].clamp(0, 1)
        return example._replace(source=source, style=style[:, 0], thumbnail=None, box=None)


class StylePairs(Dataset):
    """A test set of contents and styles, matched by name, in the subfolders `content` and `style`.

    Args:
        root: The folder that holds the two.
        side: Both pictures are resized to this square.
    """

    def __init__(self, root: Path, *, side: int = 256, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.root, self.side = Path(root), side
        self.name, self.protocol = f"style pairs: {self.root.resolve().name}", f"both resized to {side}x{side}"

    def clips(self, split: Split) -> list[Clip]:
        if split != "test":
            return []
        contents, styles = (clips_in(subfolder(self.root, name) or self.root / name) for name in ("content", "style"))
        if unmatched := sorted(contents.keys() ^ styles.keys()):
            raise LutbenchError(f"{self.root}: {unmatched[0]} must be in both content and style")
        size = self.side, self.side
        return [
            Clip(name, _Shrunk(open_frames(path), size), style=_Shrunk(open_frames(styles[name]), size))
            for name, path in contents.items()
        ]


class PST50(Dataset):
    """The PST50 test set (Gong et al., 2025), as its authors publish it at huggingface.co/datasets/zrgong/PST50.

    Args:
        root: The folder that holds `content_709`, `paired_style`, `paired_gt` and the others.
        paired: Each content has its own style and its true grade as the target. Otherwise the styles come
            from `unpaired_style`, and there is no target.
        log: Take the contents from `content_log`.
    """

    def __init__(self, root: Path, *, paired: bool = True, log: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.root, self.paired, self.log = Path(root), paired, log
        self.name = f"PST50, {'paired' if paired else 'unpaired'}" + (", log" if log else "")

    def clips(self, split: Split) -> list[Clip]:
        if split != "test":
            return []
        names = ["content_log" if self.log else "content_709"]
        names += ["paired_style", "paired_gt"] if self.paired else ["unpaired_style"]
        folders = [clips_in(subfolder(self.root, name) or self.root / name) for name in names]
        for name, folder in zip(names, folders, strict=True):
            if missing := sorted(folders[0].keys() - folder.keys()):
                raise LutbenchError(f"{self.root / name} has no picture {missing[0]}")
        pictures = {name: [open_frames(folder[name]) for folder in folders] for name in folders[0]}
        return [Clip(name, ours[0], ours[2] if self.paired else None, ours[1]) for name, ours in pictures.items()]


class KnownGrades(Dataset):
    """A test set for style transfer with a right answer: each clip graded by each LUT.

    The style is the graded first frame, the content the ungraded last frame, and the target that frame's grade.

    Args:
        root: A folder of videos, or of folders of frames. Each should be one shot.
        luts: A folder of `.cube` files.
        skip: Clips to leave out, by name.
        frames: The content is this many frames from the end; more than one for temporal metrics.
        height: Resize the frames to this height; null keeps their size.
        every_lut: Pair each clip with every LUT. Otherwise each takes one, in turn.
    """

    def __init__(
        self,
        root: Path,
        luts: Path,
        *,
        skip: list[str] | None = None,
        frames: int = 1,
        height: int | None = None,
        every_lut: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(frames, 1 if height is None else height) < 1:
            raise ValueError("frames and height must be at least 1")
        self.root, self.luts, self.skip = Path(root), Path(luts), skip or []
        self.frames, self.height, self.every_lut = frames, height, every_lut
        self.name = f"synthetic: known grades of {self.root.resolve().name}" + (", as video" if frames > 1 else "")
        content = "last frame" if frames == 1 else f"last {frames} frames"
        self.protocol = f"first frame graded as the style, {content} as the content"
        self.protocol += f", {height} pixels high" if height else ""
        self._scenes: dict[str, str] = {}

    def clips(self, split: Split) -> list[Clip]:
        if split != "test":
            return []
        cubes = [path for path in existing_folder(self.luts).iterdir() if path.suffix.lower() == ".cube"]
        grades = [(path.stem, read_lut(path)) for path in sorted(cubes, key=natural_key) if path.name[0] != "."]
        if not grades:
            raise LutbenchError(f"{self.luts} holds no .cube files")
        videos = {name: path for name, path in clips_in(self.root).items() if name not in self.skip}
        clips = []
        for number, (name, path) in enumerate(videos.items()):
            video = open_frames(path)
            if len(video) <= self.frames:
                raise LutbenchError(f"{path} has {len(video)} frames, and this benchmark needs {self.frames + 1}")
            if self.height is not None:
                video = _Shrunk(video, (self.height, round(video.size[1] * self.height / video.size[0])))
            first, last = ArrayFrames(video.read(0, 1)), ArrayFrames(video.read(len(video) - self.frames, self.frames))
            for look, lut in grades if self.every_lut else [grades[number % len(grades)]]:
                clips.append(Clip(f"{name}-{look}", last, _Graded(last, lut), _Graded(first, lut)))
                self._scenes[clips[-1].name] = name
        return clips

    def scene_of(self, clip: str) -> str:
        return self._scenes.get(clip, clip)


class _Shrunk(ResizedFrames):
    """Frames resized by averaging. Aliasing would count as texture in a style."""

    def derive(self, frame: np.ndarray, index: int) -> np.ndarray:
        return resized(frame, self.size)


class _Graded(DerivedFrames):
    def __init__(self, original: Frames, lut: LUT) -> None:
        super().__init__(original)
        self.lut = lut

    def derive(self, frame: np.ndarray, index: int) -> np.ndarray:
        return self.lut.apply(frame)


def _regrade(photo: Tensor, amount: float, rng: np.random.Generator) -> Tensor:
    """`(3, T, H, W)` under a random grade, most often a mild one."""
    if not amount:
        return photo
    amount *= rng.uniform()
    saturation, gamma, gain = np.exp(amount * rng.normal(0, [0.5, 0.5, 0.25])).tolist()
    cast = torch.from_numpy(np.exp(amount * rng.normal(0, 0.25, (2, 3, 1, 1, 1)))).float()
    grey = photo.mean(0)
    return (grey.lerp(photo, saturation).clamp(0, 1).pow(gamma * cast[0]) * gain * cast[1].sqrt()).clamp(0, 1)
