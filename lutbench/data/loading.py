"""Check a split's clips before a run starts, and keep in memory those that fit."""

import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm

from lutbench.data.base import Clip, Dataset, Split
from lutbench.data.derived import ArrayFrames
from lutbench.errors import LutbenchError
from lutbench.media import Frames


def load(dataset: Dataset, split: Split, listed: list[Clip] | None = None) -> list[Clip]:
    """A split's clips, each with a target that matches its source. `listed` is `dataset.clips(split)`, if at hand."""
    clips = dataset.clips(split) if listed is None else listed
    if not clips:
        raise LutbenchError(f"{dataset.name} has no {split} clips")
    name, uses = Counter(clip.name for clip in clips).most_common(1)[0]
    if uses > 1 and split != "train":
        raise LutbenchError(f"{dataset.name} has {uses} {split} clips named {name}")

    distinct = {id(frames): frames for clip in clips for frames in clip[1:] if isinstance(frames, Frames)}
    cache = _Cache(dataset.cache_gb * 2**30, dataset.verify)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 16))
    try:
        results = pool.map(cache.admit, distinct.values())
        progress = tqdm(results, f"reading the {split} clips", len(distinct), leave=False, delay=2, disable=None)
        loaded = dict(zip(distinct, progress, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    clips = [
        Clip(clip.name, loaded[id(clip.source)], loaded.get(id(clip.target)), loaded.get(id(clip.style)))
        for clip in clips
    ]
    for clip in clips:
        _check_pair(clip, dataset.verify)
    return clips


class _Cache:
    def __init__(self, room: float, verify: bool) -> None:
        self.room, self.verify = room, verify
        self.lock = threading.Lock()

    def admit(self, frames: Frames) -> Frames:
        if self.room <= 0 and not self.verify:
            return frames
        first = frames.read(0, 1)
        needed = first.nbytes * len(frames)
        with self.lock:
            fits = needed <= self.room
            self.room = self.room - needed if fits else 0
        if fits:
            return ArrayFrames(first if len(frames) == 1 else frames.read(0, len(frames)))
        if self.verify:
            for index in range(1, len(frames)):
                frames.read(index, 1)
        return frames


def _check_pair(clip: Clip, sizes: bool) -> None:
    source, target = clip.source, clip.target
    if target is None:
        return
    if len(source) != len(target):
        raise LutbenchError(f"clip {clip.name}: the input has {len(source)} frames, its target {len(target)}")
    if sizes and source.size != target.size:
        ours, theirs = (f"{width}x{height}" for height, width in (source.size, target.size))
        raise LutbenchError(f"clip {clip.name}: the input is {ours}, its target {theirs}")
