"""A dataset as Lightning wants it."""

import math
import os
from collections.abc import Iterator
from typing import cast

import lightning as L
import torch
from torch.utils.data import DataLoader, DistributedSampler

from lutbench.data import ArrayFrames, Batch, Clip, Dataset, Split
from lutbench.data.examples import Examples, collate
from lutbench.data.fingerprints import file_marks, fingerprint, picture_marks
from lutbench.data.loading import load
from lutbench.data.workers import SharedExamples, outlast_the_step
from lutbench.generators import Generator


class DataModule(L.LightningDataModule):
    """Training gets batches of crops; validation and testing get one whole `Clip` at a time."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        self.dataset = dataset
        self.seed = torch.initial_seed()
        self._splits: dict[Split, list[Clip]] = {}
        self._unread: dict[Split, list[Clip]] = {}

    def clips(self, split: Split) -> list[Clip]:
        """One split, read and checked on first use."""
        split = self._stands_for(split)
        if split not in self._splits:
            self._splits[split] = load(self.dataset, split, self._listed(split))
        return self._splits[split]

    def fingerprint(self, split: Split) -> str:
        return fingerprint(self._listed(split))

    def marks(self, split: Split) -> list[set[str]]:
        """For each of `clips(split)`, the marks by which its files and pictures are known again."""
        pictures = {id(clip.source): clip for clip in self.clips(split)}  # A mixture repeats its clips.
        known = {key: picture_marks(clip) for key, clip in pictures.items()}
        both = zip(file_marks(self._listed(split)), self.clips(split), strict=True)
        return [files | known[id(clip.source)] for files, clip in both]

    def examples(self, thumbnail_side: int | None) -> Examples:
        return Examples(self.dataset, self.clips("train"), thumbnail_side, self.seed)

    def train_dataloader(self) -> DataLoader[Batch]:
        assert self.trainer is not None
        generator = cast(Generator, self.trainer.lightning_module.get_submodule("network.generator"))
        examples = self.examples(generator.thumbnail)
        workers = self.dataset.workers
        if workers is None:
            sides = (frames for clip in examples.clips for frames in (clip.source, clip.target))
            in_memory = all(isinstance(frames, ArrayFrames | None) for frames in sides)
            on_cpu = self.trainer.strategy.root_device.type == "cpu"
            workers = (
                0 if in_memory and on_cpu else min(8, max(1, (os.cpu_count() or 1) // self.trainer.num_devices - 1))
            )
        return DataLoader(
            SharedExamples(examples) if workers else examples,
            self.dataset.batch_size,
            sampler=_StepSampler(examples, self.dataset.batch_size, self.trainer),
            num_workers=workers,
            collate_fn=collate,
            worker_init_fn=outlast_the_step,
            persistent_workers=workers > 0,
            pin_memory=self.trainer.strategy.root_device.type == "cuda",
        )

    def val_dataloader(self) -> DataLoader[Clip]:
        return self._whole_clips("validation")

    def test_dataloader(self) -> DataLoader[Clip]:
        return self._whole_clips("test")

    def predict_dataloader(self) -> DataLoader[Clip]:
        return self._whole_clips("test")

    def _stands_for(self, split: Split) -> Split:
        return self.dataset.test_on if split == "test" else split

    def _listed(self, split: Split) -> list[Clip]:
        split = self._stands_for(split)
        if split not in self._unread:
            self._unread[split] = self.dataset.clips(split)
        return self._unread[split]

    def _whole_clips(self, split: Split) -> DataLoader[Clip]:
        return DataLoader(self.clips(split), batch_size=None)  # type: ignore[arg-type]


class _StepSampler(DistributedSampler[int]):
    """Numbers this device's examples by the training step, so a resumed run carries on where it stopped."""

    def __init__(self, examples: Examples, batch_size: int, trainer: L.Trainer) -> None:
        super().__init__(examples, trainer.world_size, trainer.global_rank)
        self.trainer, self.batch_size = trainer, batch_size
        self.num_samples = math.ceil(self.num_samples / batch_size) * batch_size

    def __iter__(self) -> Iterator[int]:
        done = self.trainer.global_step * self.trainer.accumulate_grad_batches * self.batch_size
        return iter([(done + i) * self.num_replicas + self.rank for i in range(self.num_samples)])
