"""Score a model's output on whole clips, beside the unchanged input."""

import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from lutbench.data import Clip
from lutbench.data.fingerprints import digest
from lutbench.media import Frames
from lutbench.metrics import ClipScores, Metric, Scorer, Window, summarise
from lutbench.ops.pictures import to_tensor
from lutbench.training.pictures import side_by_side, write_output

PICTURES = 8
"""Clips that get a picture, on each device."""


@dataclass(frozen=True)
class ClipOutcome:
    output: ClipScores
    #: The input's and the reference's own scores, as far as they were asked for.
    unchanged: ClipScores
    reference: ClipScores
    #: The time spent making the output.
    seconds: float
    #: Of the pixels that went in, and of those that they were scored against.
    checksum: int


class Evaluation:
    """One split's scores, filled clip by clip."""

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self.scorer = Scorer(metrics)
        self.outcomes: dict[str, ClipOutcome] = {}
        #: Input, output and reference side by side, by clip.
        self.pictures: dict[str, np.ndarray] = {}
        #: Where every output frame is written, if anywhere.
        self.keep_in: Path | None = None
        #: What the unchanged input and the reference themselves are scored by.
        self.of_input, self.of_reference = self.scorer, Scorer([])
        self._inputs: dict[str, tuple[ClipScores, ClipScores, int]] = {}

    def start(self, same_clips: bool) -> None:
        """Begin a pass. The input's scores are kept if the clips are those of the pass before."""
        self.outcomes, self.pictures = {}, {}
        if not same_clips:
            self._inputs = {}

    def add(self, clip: Clip, process: Callable[[Clip], Iterable[np.ndarray]], device: torch.device) -> None:
        """Score the `(H, W, 3)` frames that `process` makes of a clip."""
        if clip.name not in self._inputs:
            unchanged = _as_output(self.of_input, clip, clip.source, device)
            reference = _as_output(self.of_reference, clip, clip.target, device)
            self._inputs[clip.name] = unchanged, reference, _checksum(clip)
        seconds = 0.0

        def outputs() -> Iterator[np.ndarray]:
            nonlocal seconds
            started = time.perf_counter()
            for index, frame in enumerate(process(clip)):
                seconds += time.perf_counter() - started
                if index == len(clip.source) // 2 and len(self.pictures) < PICTURES:
                    self.pictures[clip.name] = side_by_side(clip, index, frame)
                if self.keep_in is not None:
                    write_output(self.keep_in, clip, index, frame)
                yield frame
                started = time.perf_counter()

        scores = self.scorer.score(clip.name, _windows(clip, outputs(), device))
        unchanged, reference, checksum = self._inputs[clip.name]
        self.outcomes[clip.name] = ClipOutcome(scores, unchanged, reference, seconds, checksum)

    def gather(self) -> None:
        """Collect every device's clips. Those that were repeated to even out the devices count once."""
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            everyone: list[dict[str, ClipOutcome]] = [{} for _ in range(torch.distributed.get_world_size())]
            torch.distributed.all_gather_object(everyone, self.outcomes)
            self.outcomes = {name: outcome for outcomes in everyone for name, outcome in outcomes.items()}
        self.outcomes = dict(sorted(self.outcomes.items()))

    def scores(self) -> dict[str, float | None]:
        return summarise([outcome.output for outcome in self.outcomes.values()])

    def input_scores(self) -> dict[str, float | None]:
        return summarise([outcome.unchanged for outcome in self.outcomes.values()])

    def fingerprint(self) -> str:
        """The same for the same pixels, whatever their files are called."""
        return digest(sorted(outcome.checksum for outcome in self.outcomes.values()))


def _as_output(scorer: Scorer, clip: Clip, frames: Frames | None, device: torch.device) -> ClipScores:
    if frames is None or not scorer.metrics:
        return ClipScores(clip.name, len(clip.source), {})
    return scorer.score(clip.name, _windows(clip, frames, device))


def _windows(clip: Clip, outputs: Iterable[np.ndarray], device: torch.device) -> Iterator[Window]:
    def frame(array: np.ndarray) -> torch.Tensor:
        return to_tensor(array, device).transpose(0, 1)

    style = None if clip.style is None else frame(clip.style.read(0, 1))[0]
    # Iterating reads through its own decoder, so this does not disturb the model's reading of the same video.
    targets = None if clip.target is None else iter(clip.target)
    for output, source in zip(outputs, clip.source, strict=True):
        reference = None if targets is None else frame(next(targets)[None])
        yield Window(frame(output[None]), reference, frame(source[None]), style)


def _checksum(clip: Clip) -> int:
    checksum = 0
    for frames in (clip.source, clip.target, None if clip.style is clip.target else clip.style):
        for frame in frames or ():
            checksum = zlib.crc32(np.ascontiguousarray(frame).data, checksum)
    return checksum
