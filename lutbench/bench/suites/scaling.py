"""Jobs at their usual size and at ten times it: LUT files, folders of photos, sweeps and leaderboards."""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from lutbench.bench import Comparison, Process, compare

JOBS = ("parse", "photos", "sweep", "leaderboard")
_LUTBENCH = (sys.executable, "-m", "lutbench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="(default: all)")


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    if "parse" in options.jobs:
        for size in (33, 71):
            yield compare(f"read a .cube of {size} points", _readers(options.scratch, size), repeats=options.repeats)
    commands = {"photos": (_photos, 200), "sweep": (_sweep, 2), "leaderboard": (_leaderboard, 100)}
    for job, (prepare, usual) in commands.items():
        for count in (usual, 10 * usual) if job in options.jobs else ():
            folder = options.scratch / f"{job}-{count}"
            folder.mkdir()
            title, arguments = prepare(folder, count)
            yield compare(title, {"lutbench": Process([*_LUTBENCH, *arguments])}, repeats=1, warmup=0)


def _write_cube(path: Path, size: int) -> Path:
    from lutbench.lut import LUT

    LUT.from_table(LUT.identity(size).to_table() ** 0.8).write(path)
    return path


def _readers(folder: Path, size: int) -> dict[str, Callable[[], object]]:
    from lutbench.lut import read_lut

    path = _write_cube(folder / f"{size}.cube", size)
    readers: dict[str, Callable[[], object]] = {"lutbench": lambda: read_lut(path)}
    if find_spec("PyOpenColorIO"):
        import PyOpenColorIO as ocio

        def with_ocio() -> object:
            ocio.ClearAllCaches()
            return ocio.Config.CreateRaw().getProcessor(ocio.FileTransform(str(path)))

        readers["OpenColorIO"] = with_ocio
    return readers


def _photos(folder: Path, count: int) -> tuple[str, list[object]]:
    from lutbench.data.synthetic import sample_photo

    (folder / "in").mkdir()
    for index in range(count):
        shutil.copyfile(sample_photo("rocket.jpg"), folder / "in" / f"{index}.jpg")
    lut = _write_cube(folder / "look.cube", 33)
    return f"apply to {count} JPEGs of 640x427", ["apply", folder / "in", folder / "out", "--lut", lut]


def _sweep(folder: Path, count: int) -> tuple[str, list[object]]:
    """Runs with next to no work in them, which leaves the overhead."""
    import numpy as np
    import yaml

    from lutbench.media import write_rgb

    for part in ("train", "val", "test"):
        for side in ("input", "target"):
            (folder / part / side).mkdir(parents=True)
            write_rgb(folder / part / side / "grey.png", np.full((16, 16, 3), 99, np.uint8))
    settings = {"data": {"class_path": "Paired", "root": str(folder)}, "trainer": {"max_steps": 1}}
    sweep = {"base": "wavelut/fast", "variants": {"one step": settings}, "seeds": list(range(count))}
    (folder / "sweep.yaml").write_text(yaml.safe_dump(sweep), "utf-8")
    return f"sweep of {count} one-step runs", ["sweep", folder / "sweep.yaml", "--trainer.default_root_dir", folder]


def _leaderboard(folder: Path, count: int) -> tuple[str, list[object]]:
    from lutbench.experiments.results import Result

    for index in range(count):
        scores: dict[str, float | None] = {"psnr": 20 + index % 97 / 20, "ssim": 0.8 + index % 89 / 1000}
        Result(
            name=f"made-up method {index // 3}",
            dataset="synthetic",
            protocol="none",
            fingerprint="0",
            scores=scores,
            unchanged={"psnr": 8.0, "ssim": 0.2},
            higher_is_better={"psnr": True, "ssim": True},
            seed=index % 3,
            seconds_per_frame=0.01 + index / 1e4,
        ).save(folder / f"{index}.json")
    return f"leaderboard of {count} results", ["leaderboard", folder]
