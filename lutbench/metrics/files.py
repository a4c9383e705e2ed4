"""Match output files with their references and sources, and stream them to a scorer."""

import itertools
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from lutbench.errors import LutbenchError
from lutbench.media import Frames, is_image, is_video, list_media, natural_key, open_frames
from lutbench.media.background import ahead
from lutbench.media.images.folder import ImageFrames
from lutbench.media.images.reading import read_picture
from lutbench.media.images.transparency import filled, hidden_pixels
from lutbench.metrics.base import Window
from lutbench.ops.pictures import to_tensor

log = logging.getLogger(__name__)

_Frame = tuple[Tensor, np.ndarray | None]
"""`(3, H, W)` in [0, 1], and which of its pixels are transparent, if any are."""


@dataclass(frozen=True)
class ClipFiles:
    """One clip's image, video or folder of frames for each role: `output`, `reference`, `source`."""

    name: str
    paths: dict[str, Path]

    @property
    def is_still(self) -> bool:
        return is_image(self.paths["output"])

    def windows(self, device: torch.device, style: Tensor | None = None) -> Iterator[Window]:
        """One frame at a time. The next is decoded while this one is scored."""
        clips = {role: open_frames(path) for role, path in self.paths.items()}
        count = len(clips["output"])
        for role, clip in clips.items():
            if len(clip) != count:
                raise LutbenchError(f"{self.name}: the output has {count} frames, the {role} {len(clip)}")
        with ExitStack() as stack:
            streams = [stack.enter_context(ahead(_with_transparency(clip))) for clip in clips.values()]
            for step in itertools.zip_longest(*streams):
                frames = dict(zip(clips, step, strict=True))
                if ended := [role for role, frame in frames.items() if frame is None]:
                    raise LutbenchError(f"{self.name}: the {ended[0]} ends before the others")
                yield _window(frames, device, style, crop=count == 1)


def _with_transparency(clip: Frames) -> Iterator[_Frame]:
    if not isinstance(clip, ImageFrames):
        yield from ((as_tensor(frame), None) for frame in clip)
        return
    for index, path in enumerate(clip.paths):
        picture = read_picture(path).in_srgb()
        clip.check_size(index, picture.rgb)
        yield as_tensor(picture.rgb), hidden_pixels(picture)


def _window(frames: dict[str, _Frame], device: torch.device, style: Tensor | None, crop: bool) -> Window:
    """A pixel that is transparent in any of the files counts in none of them."""
    planes = {role: frame for role, (frame, _) in frames.items()}
    masks = [hidden for _, hidden in frames.values() if hidden is not None]
    visible = None
    # Unequal sizes are left for the scorer to report.
    if masks and len({frame.shape for frame in planes.values()}) == 1:
        hidden = np.any(masks, axis=0)
        if hidden.all():
            raise LutbenchError("no pixel is visible in all of the pictures that are compared")
        box = np.s_[:, :]
        if crop:
            rows, columns = (np.flatnonzero(~hidden.all(axis)) for axis in (1, 0))
            box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        gaps = hidden[box] if hidden[box].any() else None
        for role, frame in planes.items():
            planes[role] = (
                torch.from_numpy(filled(frame.permute(1, 2, 0).numpy()[box], gaps)).permute(2, 0, 1).contiguous()
            )
        visible = None if gaps is None else torch.from_numpy(~gaps).to(device)
    return Window(**{role: frame[None].to(device) for role, frame in planes.items()}, style=style, visible=visible)


def as_tensor(frame: np.ndarray) -> Tensor:
    """`(H, W, 3)` uint8 or uint16 to `(3, H, W)` floats in [0, 1]."""
    return to_tensor(frame[None])[:, 0]


def match_clips(output: Path, others: dict[str, Path], *, frames: bool = False) -> list[ClipFiles]:
    """The clips in `output`, each with its partner in every other role.

    A folder's images, videos and subfolders of frames are separate clips, matched by name without the suffix.
    A subfolder that lies beside files may hold anything, so it counts only if it has partners.
    With `frames`, or when set against a video, a folder's images are one clip.
    """
    for path in (output, *others.values()):
        if not path.exists():
            raise LutbenchError(f"{path}: no such file or folder")
    if not output.is_dir():
        partners = {role: _partner_of_file(output, path) for role, path in others.items()}
        return [ClipFiles(output.name, {"output": output, **partners})]
    own = _Folder(output)
    if (frames or any(map(is_video, others.values()))) and any(map(is_image, own.files)):
        return [ClipFiles(output.resolve().name, {"output": output, **others})]
    if not own.contents:
        raise LutbenchError(f"{output}: no images or videos in this folder")
    folders = {role: _Folder(path) for role, path in others.items()}
    paired = [path for path in own.inner if folders and all(folder.named_like(path) for folder in folders.values())]
    outputs = [*own.files, *paired] if own.files else own.inner
    if skipped := sorted(set(own.inner) - set(outputs)):
        log.warning("%d of the subfolders are not scored, such as %s", len(skipped), skipped[0])
    clips = [
        ClipFiles(path.name, {"output": path} | {role: folder.partner(path) for role, folder in folders.items()})
        for path in outputs
    ]
    for role, folder in folders.items():
        if unused := sorted(set(folder.contents) - {clip.paths[role] for clip in clips}):
            log.warning("%d of the %ss have no output, such as %s", len(unused), role, unused[0])
    return clips


def _partner_of_file(output: Path, other: Path) -> Path:
    if not other.is_dir():
        return other
    folder = _Folder(other)
    holds_frames = (
        is_video(output) and not folder.named_like(output) and all(map(is_image, folder.files or folder.inner))
    )
    return other if holds_frames else folder.partner(output)


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = list_media(path)
        inner = (item for item in path.iterdir() if item.is_dir() and not item.name.startswith("."))
        self.inner = sorted((item for item in inner if os.access(item, os.R_OK) and list_media(item)), key=natural_key)
        self.contents = [*self.files, *self.inner]
        self._by_stem: dict[str, list[Path]] = {}
        for item in self.contents:
            self._by_stem.setdefault(_stem(item), []).append(item)

    def named_like(self, output: Path) -> list[Path]:
        return self._by_stem.get(_stem(output), [])

    def partner(self, output: Path) -> Path:
        candidates = self.named_like(output)
        candidates = [path for path in candidates if path.name == output.name] or candidates
        candidates = [path for path in candidates if not path.is_dir()] or candidates
        if not candidates:
            raise LutbenchError(
                f"{self.path} has nothing named '{_stem(output)}' to go with {output}. "
                "If the images are the frames of one clip, add --frames to match them in order"
            )
        if len(candidates) > 1:
            raise LutbenchError(f"{output} could go with {candidates[0]} or {candidates[1]}")
        return candidates[0]


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else path.stem
