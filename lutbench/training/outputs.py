"""Pictures that other code wrote, as a model to test."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from lutbench.data import Clip, clips_in
from lutbench.errors import LutbenchError
from lutbench.generators.transfer import Identity
from lutbench.media import open_frames
from lutbench.metrics import Metric
from lutbench.training.module import LUTModule
from lutbench.training.pictures import file_name


class Outputs(LUTModule):
    """Scores what other code wrote for the test clips: `lutbench test --outputs FOLDER`.

    Args:
        folder: An image, a video or a folder of frames for each clip, under the clip's name. All may share a prefix
            or a suffix, as in 1_out.png.
    """

    def __init__(
        self, folder: Path, *, metrics: list[Metric] | None = None, test_metrics: list[Metric] | None = None
    ) -> None:
        super().__init__(Identity(), metrics=metrics, test_metrics=test_metrics)
        self.folder = Path(folder)
        self._paths: dict[str, Path] = {}

    def match(self, clips: Sequence[Clip]) -> None:
        """Find every clip's output, so that a missing one is named before any is scored."""
        files, names = clips_in(self.folder), [file_name(clip.name) for clip in clips]
        splits = (file.partition(names[0]) for file in files)
        patterns = [
            (before, after)
            for before, found, after in splits
            if found and not before[-1:].isalnum() and not after[:1].isalnum()
        ]
        missing = {
            (before, after): [name for name in names if before + name + after not in files]
            for before, after in [("", ""), *patterns]
        }
        before, after = min(missing, key=lambda pattern: len(missing[pattern]))
        if lacking := missing[before, after]:
            listed = ", ".join(lacking[:5]) + ", ..." * (len(lacking) > 5)
            raise LutbenchError(f"{self.folder} has no output for {len(lacking)} of the {len(names)} clips: {listed}")
        whole = [files[names[0].join(pattern)].name for pattern, absent in missing.items() if not absent]
        if len(whole) > 1:
            raise LutbenchError(f"{self.folder} has several files for each clip, such as {' and '.join(whole)}")
        self._paths = {clip.name: files[before + name + after] for clip, name in zip(clips, names, strict=True)}

    def process(self, clip: Clip) -> Iterator[np.ndarray]:
        if clip.name not in self._paths:
            self.match([clip])
        path = self._paths[clip.name]
        frames = open_frames(path)
        if len(frames) != len(clip.source):
            raise LutbenchError(f"{path} has {len(frames)} frames, and clip {clip.name} has {len(clip.source)}")
        return iter(frames)
