"""Contracts of datasets and metrics."""

import copy
import hashlib
import math
import pickle
from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

import numpy as np
import torch
from torch import Tensor

from lutbench.data import Clip, Dataset, Split
from lutbench.data.examples import Examples, collate
from lutbench.data.loading import load
from lutbench.testing.common import checking, rebuilt, require, require_shape, trying
from lutbench.testing.samples import sample_clips

if TYPE_CHECKING:
    from lutbench.metrics import Metric, Score


def check_dataset(dataset: Dataset, splits: Sequence[Split] = get_args(Split)) -> None:
    """Check that each split reads, is the same every time and shares no input with the others.

    Every frame is decoded, so use a small folder.
    """
    with checking(dataset, "datasets"):
        require(isinstance(getattr(dataset, "name", None), str), "it must set name")
        twin = rebuilt(dataset)
        owners: dict[bytes, Split] = {}
        for split in splits:
            with trying(f"in the {split} split"):
                clips = load(dataset, split)
                digests = [_digest(clip) for clip in clips]
                # Worker processes get their clips by pickle.
                again = pickle.loads(pickle.dumps(twin.clips(split)))
                require([_digest(clip) for clip in again] == digests, "the clips differ when it is built again")
                for clip, digest in zip(clips, digests, strict=True):
                    owner = owners.setdefault(digest, split)
                    require(owner == split, f"clip {clip.name} is also in the {owner} split")
                if split == "train":
                    _check_examples(dataset, clips)


def _digest(clip: Clip) -> bytes:
    digest = hashlib.sha256()
    for frames in (clip.source, clip.target, clip.style):
        if frames is not None:
            array = frames.read(0, len(frames))
            shape = (len(frames), *frames.size, 3)
            require(array.shape == shape, f"clip {clip.name} reads as {array.shape}, not {shape}")
            require(array.dtype in (np.uint8, np.uint16), f"clip {clip.name} is {array.dtype}, not uint8 or uint16")
            if frames is not clip.target:
                digest.update(array.tobytes())
    return digest.digest()


def _check_examples(dataset: Dataset, clips: list[Clip]) -> None:
    for side in (None, 32):
        batch, again = (collate([Examples(dataset, clips, side, 0)[n] for n in range(4)]) for _ in range(2))
        require_shape("a batch's source", batch.source, (4, 3, None, None, None))
        if batch.target is not None:
            require_shape("a batch's target", batch.target, batch.source.shape)
        if batch.thumbnail is not None:
            require_shape("a batch's thumbnail", batch.thumbnail, (*batch.source.shape[:3], side, side))
        for name, ours, theirs in zip(batch._fields, batch, again, strict=True):
            if ours is not None:
                same = theirs is not None and ours.nan_to_num().equal(theirs.nan_to_num())
                require(same, "augment must draw only from the rng it is given")
                within = ours.min() >= -1e-6 and ours.max() <= 1 + 1e-6
                require(within or name in ("box", "motion"), f"a batch's {name} leaves [0, 1]")


def check_metric(metric: "Metric", frames: int = 3, size: tuple[int, int] = (45, 61)) -> None:
    """Check a metric's declarations, and that a clip's score depends on that clip alone.

    It must be able to score a sample clip of this many frames of this height and width.
    """
    with checking(metric, "metrics"):
        key = getattr(metric, "key", None)
        require(isinstance(key, str) and key and key == key.lower(), "it must set key, in lower case")
        require(isinstance(metric.higher_is_better, bool), "it must set higher_is_better")
        require(set(metric.needs) <= {"reference", "source", "style"}, "needs may hold reference, source and style")
        require(isinstance(metric.takes_bytes, bool), "takes_bytes must be True or False")
        require(metric.pooling in ("frames", "clips"), 'pooling must be "frames" or "clips"')
        module = rebuilt(metric)
        reference = sample_clips(1, frames, size)[0].transpose(0, 1)
        flicker = 1 - 0.2 * (torch.arange(frames) % 2).view(-1, 1, 1, 1)
        output = (reference * flicker + 0.05 * torch.randn(reference.shape)).clamp(0, 1)

        with trying(f"on {frames} frames of {size[1]}x{size[0]}, with only the fields in needs"):
            score = _score(module, output, reference, frames)
            require(score.value is not None, f"it has no value: {score.reason}")
        with trying("on black frames"):
            _score(module, output * 0, reference * 0, frames)
        with trying("on the first clip again, one frame at a time"):
            again = _score(module, output, reference, 1)
            same = _agree(again.value, score.value)
            require(same, f"it gives {again.value} after {score.value}: does reset clear all of its state?")
        with trying("as a torchmetrics metric, on a batch of two clips"):
            ours, theirs = (torch.stack([clip.transpose(0, 1)] * 2) for clip in (output, reference))
            pooled = float(module(ours, theirs, theirs / 2, theirs[:, :, 0].flip(1)))
            require(_agree(pooled, score.value), f"it gives {pooled}")
        if metric.takes_bytes:
            with trying("with takes_bytes"):
                _check_bytes(module, output, reference, score.value or 0)
        if "reference" in metric.needs:
            with trying("on a perfect output"):
                best, worse = _score(module, reference, reference, frames).value, score.value or 0
                right = best is not None and (best == worse or (best > worse) == metric.higher_is_better)
                require(right, f"it gives {best}, against {worse} for a noisy one: is higher_is_better right?")


def _check_bytes(metric: "Metric", output: Tensor, reference: Tensor, value: float) -> None:
    """uint8 wraps around without a word, so the same levels as wider integers must score the same."""
    wide = copy.copy(metric)
    measure = wide.measure
    wide.measure = lambda window: measure(window.converted(Tensor.int))  # type: ignore[method-assign]
    try:
        widened = _score(wide, output, reference, len(output)).value
    except Exception:  # A library that takes only uint8 does its own widening.
        return
    require(_agree(widened, value), f"it gives {value} on uint8 and {widened} on int32: does a difference wrap around?")


def _agree(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and math.isclose(one, other, rel_tol=1e-3, abs_tol=1e-6)


def _score(metric: "Metric", output: Tensor, reference: Tensor, window: int) -> "Score":
    # Importing torchmetrics takes seconds, which the other checks need not pay.
    from lutbench.metrics import Scorer, Window

    windows = []
    for ours, theirs in zip(output.split(window), reference.split(window), strict=True):
        fields = {"reference": theirs, "source": theirs / 2, "style": reference[0].flip(0)}
        windows.append(Window(ours, **{name: fields[name] for name in metric.needs}))
    return Scorer([metric]).score("sample", windows).scores[metric.key]
