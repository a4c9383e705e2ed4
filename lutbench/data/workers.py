"""Hand training examples to a DataLoader's worker processes."""

import mmap
import pickle
import signal
import tempfile
from collections.abc import Sized
from pathlib import Path
from typing import Any, cast

import torch

from lutbench.data.base import Batch
from lutbench.spec.classes import import_file, imported_files

_GRACE = 20  # seconds
_ALIGNMENT = 64


class SharedExamples(torch.utils.data.Dataset[Batch]):
    """Examples that spawned workers read from one mapped file, so that all share one copy of the decoded frames.

    A forked worker has them already. A spawned one (macOS, Windows, Python 3.14) is sent only the file's name, and
    opens it for its first example. What goes wrong then is reported; while it starts, it would hang the parent.
    """

    def __init__(self, examples: torch.utils.data.Dataset[Batch]) -> None:
        self._examples: torch.utils.data.Dataset[Batch] | None = examples
        self._length = len(cast(Sized, examples))
        self._folder = ""

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Batch:
        if self._examples is None:
            self._examples = _read(Path(self._folder))
        return self._examples[index]

    def __getstate__(self) -> dict[str, Any]:
        if not self._folder:
            self._scratch = tempfile.TemporaryDirectory(prefix="lutbench-", ignore_cleanup_errors=True)
            _write(self._examples, Path(self._scratch.name))
            self._folder = self._scratch.name
        return {"_examples": None, "_length": self._length, "_folder": self._folder}


def outlast_the_step(worker: int) -> None:
    """A signal reaches the workers too. They carry on, so that the run can finish its step and save."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGTERM, lambda *_: signal.alarm(_GRACE))


def _write(examples: object, folder: Path) -> None:
    spans = []
    with (folder / "arrays").open("wb") as file:

        def set_aside(array: pickle.PickleBuffer) -> None:
            file.write(bytes(_ALIGNMENT - file.tell() % _ALIGNMENT))
            spans.append((file.tell(), file.write(array.raw())))

        pickled = pickle.dumps(examples, 5, buffer_callback=set_aside)
        file.write(b"\0")  # An empty file cannot be mapped.
    (folder / "examples").write_bytes(pickle.dumps((imported_files(), spans, pickled)))


def _read(folder: Path) -> Any:
    files, spans, pickled = pickle.loads((folder / "examples").read_bytes())
    for path in files:
        import_file(path)
    with (folder / "arrays").open("rb") as file:
        arrays = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    return pickle.loads(pickled, buffers=[arrays[start : start + size] for start, size in spans])
