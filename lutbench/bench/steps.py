"""A training step and its parts, as calls to time."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable

import torch
from torch import Tensor

from lutbench import spec
from lutbench.data import ArrayFrames, Batch, Clip
from lutbench.data.examples import Examples, collate
from lutbench.data.synthetic import DemoPhotos, sample_photo
from lutbench.losses import Loss, Record, weigh
from lutbench.media import read_rgb
from lutbench.ops.devices import float32_only, mixed_precision
from lutbench.training import LUTModule


def loader(count: int, length: int, side: int, device: torch.device) -> Callable[[], Batch]:
    """Cuts a batch from a clip and a style that are already in memory."""
    photo, style = (read_rgb(sample_photo(name))[None] for name in ("coffee.png", "rocket.jpg"))
    clip = Clip("clip", *map(ArrayFrames, (photo.repeat(length, 0) // 4, photo.repeat(length, 0), style)))
    examples = Examples(DemoPhotos(crop=side, clip_length=length), [clip], None, 0)

    def load() -> Batch:
        batch = collate([examples[index] for index in range(count)])
        return Batch._make(None if field is None else field.to(device) for field in batch)

    return load


class Step:
    """One optimiser step. A `plain` one has the torch interpolator, an unfused Adam and no bfloat16 anywhere."""

    def __init__(self, model: dict[str, object], batch: Batch, plain: bool) -> None:
        self.batch, self.device, self.plain = batch, batch.source.device, plain
        self.model = spec.build(model | ({"interpolator": "TorchInterpolator"} if plain else {}), LUTModule)
        self.optimiser = torch.optim.Adam(self.model.to(self.device).parameters(), self.model.lr, fused=not plain)

    def __call__(self) -> None:
        self.optimiser.zero_grad()
        with float32_only() if self.plain else contextlib.nullcontext(), mixed_precision(self.device):
            total, _ = weigh(self.model.terms, self.model.record(self.batch))
        total.backward()
        self.optimiser.step()

    def parts(self) -> dict[str, Callable[[], object]]:
        """Each loss, forward and backward with any backbone that it runs, and the optimiser."""
        with torch.no_grad(), mixed_precision(self.device):
            record = self.model.record(self.batch)
        losses = {
            f"loss: {name}": functools.partial(_differentiate, loss, record) for name, loss in self.model.terms.items()
        }
        return {**losses, "optimiser": self.optimiser.step}


def _differentiate(loss: Loss, record: Record) -> None:
    def leaf(tensor: Tensor) -> Tensor:
        return tensor.detach().requires_grad_()

    given = record.prediction
    bases = None if given.bases is None else leaf(given.bases)
    prediction = dataclasses.replace(given, table=leaf(given.table), bases=bases, features=dict(given.features))
    leaves = dataclasses.replace(
        record, looked_up=leaf(record.looked_up), output=leaf(record.output), prediction=prediction
    )
    loss(leaves).backward()
