"""Batches from a user's own DataLoader, as lutbench's examples and clips."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from lutbench.data import ArrayFrames, Batch, Clip
from lutbench.errors import LutbenchError
from lutbench.ops.pictures import to_array

_FIELDS = ("source", "target", "style")


def as_batch(batch: Any, keep_stills: bool = False) -> Batch:
    """From a source tensor, a `(source, target)` or `(source, target, style)` sequence, or a dict with those keys.

    Sources and targets are floats in [0, 1], `(B, 3, T, H, W)` or `(B, 3, H, W)`. Stills gain their `T`, unless kept.
    """
    if isinstance(batch, Batch):
        return batch
    if isinstance(batch, Mapping):
        batch = [batch.get(field) for field in _FIELDS]
    given = dict(zip(_FIELDS, batch if isinstance(batch, list | tuple) else [batch], strict=False))
    if given.get("source") is None:
        raise LutbenchError("a batch must be (source, target), or a dict with those keys")
    for field, value in given.items():
        if value is None:
            continue
        if not (
            isinstance(value, Tensor) and value.is_floating_point() and value.ndim in (4, 5) and value.shape[1] == 3
        ):
            found = f"{value.dtype} {tuple(value.shape)}" if isinstance(value, Tensor) else type(value).__name__
            raise LutbenchError(f"a batch's {field} must be floats in [0, 1] of shape (B, 3, H, W), not {found}")
        if value.ndim == 4 and field != "style" and not keep_stills:
            given[field] = value[:, :, None]
    return Batch(**given)


def as_clips(batch: Any, name: str) -> list[Clip]:
    """A `Clip` itself, or each sample of a batch, numbered after `name`."""
    if isinstance(batch, Clip):
        return [batch]
    source, target, style = as_batch(batch)[:3]

    def frames(tensor: Tensor | None, index: int) -> Any:
        if tensor is None:
            return None
        return ArrayFrames(to_array(tensor[index].reshape(3, -1, *tensor.shape[-2:]).contiguous(), np.uint16))

    return [Clip(f"{name}-{i}", frames(source, i), frames(target, i), frames(style, i)) for i in range(len(source))]
