"""A figure that shows the same frames and the same enlarged details for every method."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from lutbench import spec
from lutbench.data import Clip, Dataset
from lutbench.errors import LutbenchError, unknown
from lutbench.experiments.leaderboard.names import metric_name
from lutbench.experiments.leaderboard.tables import Row, Table
from lutbench.experiments.paper.selection import Selection
from lutbench.experiments.results import Result
from lutbench.experiments.sweep.run import TEST_CONFIG
from lutbench.media import open_frames
from lutbench.media.images.sheet import Box, detailed_box, sheet
from lutbench.spec.sharing import without_paths
from lutbench.spec.yaml_files import read_yaml
from lutbench.training.pictures import file_name


def paper_figure(
    selection: Selection, clips: Mapping[str, Sequence[Box]], zooms: Sequence[Box], trust: Collection[str]
) -> np.ndarray:
    """A line of pictures for each of `clips`, with its own zooms or else `zooms`; `(H, W, 3)` uint8.

    By default, each dataset's clip on which the last method has its median score: a typical one, not the best.
    """
    tables = [table for table in selection.tables.values() if any(row.results for row in table.rows)]
    wanted = [(table, name) for name in clips for table in tables if name in _scores(table)]
    for name in clips.keys() - {name for _, name in wanted}:
        raise unknown("clip", name, {name for table in tables for name in _scores(table)})
    lines, boxes = [], []
    for table, name in wanted or [(table, _typical(table)) for table in tables]:
        saved = {method: _saved(row) for method, row in zip(selection.methods, table.rows, strict=True) if row.results}
        clip = _clip(*next(iter(saved.values())), name, trust)
        middle = len(clip.source) // 2
        line = [("Input", clip.source.read(middle, 1)[0])]
        if clip.style is not None and clip.style is not clip.target:
            line.append(("Style", _fitted(clip.style.read(0, 1)[0], clip.source.size)))
        for method, (folder, result) in saved.items():
            path = folder / "outputs" / (file_name(name) + ".png" * (len(clip.source) == 1))
            line.append((_caption(selection.shown(method), result, name), open_frames(path).read(middle, 1)[0]))
        if clip.target is not None:
            line.append(("Reference", clip.target.read(middle, 1)[0]))
        lines.append(line)
        boxes.append(clips.get(name) or zooms or [detailed_box(line[-1][1])])
    return sheet(lines, boxes, for_print=True)


def _scores(table: Table) -> dict[str, float]:
    """The last method's first score on each clip."""
    result = next(result for row in reversed(table.rows) for result in row.results.values())
    return {clip.name: next(iter(clip.scores.values()), None) or 0 for clip in result.clips}


def _typical(table: Table) -> str:
    scores = _scores(table)
    if not scores:
        raise LutbenchError(f"the results on {table.dataset} list no clips")
    return sorted(scores, key=scores.__getitem__)[len(scores) // 2]


def _saved(row: Row) -> tuple[Path, Result]:
    for file, result in row.results.items():
        if result.config.get("save_outputs") and (file.parent / "outputs").is_dir():
            return file.parent, result
    raise LutbenchError(f"'{row.name}' has no saved outputs: run its test or sweep again with --save_outputs true")


def _clip(folder: Path, result: Result, name: str, trust: Collection[str]) -> Clip:
    """A result names no folder, so the dataset comes from the config beside it."""
    for file in (folder / TEST_CONFIG, folder / "config.yaml"):
        if file.is_file() and without_paths(data := read_yaml(file).get("data", {})) == result.config.get("data"):
            dataset = spec.build(data, Dataset, trusted=trust, where="data")
            for clip in dataset.clips(dataset.test_on):
                if clip.name == name:
                    return clip
            raise LutbenchError(f"{dataset.name} no longer has the clip '{name}'")
    raise LutbenchError(f"{folder} has no config of the data that '{result.name}' was tested on")


def _caption(method: str, result: Result, clip: str) -> str:
    scores = next((one.scores for one in result.clips if one.name == clip), {})
    first = [f"{metric_name(key)} {value:#.4g}" for key, value in scores.items() if value is not None][:1]
    return "\n".join([method, *first])


def _fitted(style: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    from lutbench.footage.thumbnails import resized

    return resized(style, size)
