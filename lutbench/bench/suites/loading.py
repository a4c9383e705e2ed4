"""One training batch of SDSD and of DID from generated files, in one worker, beside a plain loader."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lutbench.bench import Comparison, compare

if TYPE_CHECKING:
    from torch import Tensor

    from lutbench.data.video_benchmarks import DID, SDSD

BATCH, FRAMES, CROP = 8, 7, 256


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    import cv2
    import numpy as np
    import torch

    from lutbench.bench.lookups import samples
    from lutbench.colour.codes import to_dtype
    from lutbench.data.video_benchmarks import DID, SDSD

    # A data loader's worker has one thread.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    array, photo = options.scratch / "frame.npy", options.scratch / "frame.jpg"
    np.save(array, to_dtype(samples.frame("natural", 960, 512), np.uint8))
    cv2.imwrite(str(photo), to_dtype(samples.frame("natural", 2560, 1440), np.uint8))
    for dataset, file in (
        (SDSD(options.scratch / "indoor_np", subset="indoor"), array),
        (DID(options.scratch / "did"), photo),
    ):
        for side, sequence, index in itertools.product(("input", "GT"), "ab", range(FRAMES)):
            (dataset.root / side / sequence).mkdir(parents=True, exist_ok=True)
            (dataset.root / side / sequence / f"{index}{file.suffix}").hardlink_to(file)
        yield _compare(dataset, file, options.repeats)


def _compare(dataset: "SDSD | DID", file: Path, repeats: int) -> Comparison:
    import cv2
    import numpy as np
    import torch

    from lutbench.data.examples import Examples, collate

    def plain_frame() -> "Tensor":
        bgr = cv2.resize(np.load(file) if file.suffix == ".npy" else cv2.imread(str(file)), dataset.size)  # type: ignore[arg-type]
        return torch.from_numpy(bgr[:CROP, :CROP, ::-1].astype(np.float32) / 255).permute(2, 0, 1)

    examples = Examples(dataset, dataset.clips("train"), None, seed=0)
    contenders = {
        "lutbench": lambda: collate([examples[index] for index in range(BATCH)]),
        "OpenCV: read, resize, crop": lambda: torch.stack([plain_frame() for _ in range(2 * BATCH * FRAMES)]),
    }
    title = f"{dataset.name}: {BATCH} pairs of {FRAMES}-frame crops, files in the page cache"
    return compare(title, contenders, repeats=repeats, warmup=0, patience=2)
