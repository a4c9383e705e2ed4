"""Several datasets trained on at once."""

from collections.abc import Collection
from typing import Any

from lutbench.data.base import Clip, Dataset, Split
from lutbench.errors import unknown


class Mixture(Dataset):
    """Trains on the clips of several datasets; validates and tests on the first.

    Args:
        parts: The datasets, by any names. Only their clips are used: batches and crops are set here.
        repeats: How many times a part's clips come up in one pass; once by default.
    """

    def __init__(
        self, parts: dict[str, Dataset | None], *, repeats: dict[str, int] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.parts = {name: part for name, part in parts.items() if part is not None}
        self.repeats = repeats or {}
        if not self.parts:
            raise ValueError("parts must hold a dataset")
        check_part_names("repeats", self.repeats, parts)
        self.first = next(iter(self.parts.values()))
        self.name, self.protocol = self.first.name, self.first.protocol

    def clips(self, split: Split) -> list[Clip]:
        if split != "train":
            return self.first.clips(split)
        return [clip for name, part in self.parts.items() for clip in part.clips(split) * self.repeats.get(name, 1)]


def check_part_names(setting: str, names: Collection[str], parts: Collection[str]) -> None:
    for name in set(names) - set(parts):
        raise unknown(f"part in {setting}", name, parts)
