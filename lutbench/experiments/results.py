"""The result file that every `lutbench test` writes, and from which the leaderboard is made."""

import json
import logging
import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from lutbench.errors import LutbenchError
from lutbench.experiments import provenance
from lutbench.experiments.runs import DEFAULT_ROOT
from lutbench.files import write_file
from lutbench.spec.sharing import without_paths

if TYPE_CHECKING:
    from lutbench.metrics import ClipScores, Metric

log = logging.getLogger(__name__)

FORMAT = "lutbench-result"
RESULT_VERSION = 2
SUPERSEDED = "superseded.txt"
"""Beside a result that its sweep has replaced. A search of the folder passes over that result."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class Stage(_Record):
    """One `fit` that the weights went through: on what, and for how many steps in all."""

    data: str | None
    #: Of the training clips' files, and of the dataset's settings. Older checkpoints have neither.
    fingerprint: str | None = None
    settings: str | None = None
    #: None if time, not steps, was the limit.
    steps: int | None


class ClipResult(_Record):
    name: str
    frames: int
    #: If other clips may share it.
    scene: str | None = None
    scores: dict[str, float | None]
    not_available: dict[str, str] = {}
    details: dict[str, dict[str, float]] = {}


class Result(_Record):
    """One model on one test set. docs/leaderboard.md describes each field."""

    name: str
    dataset: str
    protocol: str
    fingerprint: str
    scores: dict[str, float | None]
    unchanged: dict[str, float | None]
    reference: dict[str, float | None] = {}
    higher_is_better: dict[str, bool]
    definitions: dict[str, str] = {}
    remarks: dict[str, str] = {}
    seed: int | None = None
    steps: int | None = None
    training: list[Stage] | None = None
    overlap: list[str] | None = None
    parameters: int | None = None
    flops: float | None = None
    seconds_per_frame: float | None = None
    hardware: str = ""
    backend: str = ""
    commit: str | None = None
    plugins: dict[str, str] = {}
    command: str = ""
    created: str = ""
    pictures: list[str] = []
    config: dict[str, Any] = {}
    clips: list[ClipResult] = []

    @model_validator(mode="after")
    def _has_directions(self) -> Self:
        for key in self.scores.keys() - self.higher_is_better.keys():
            raise ValueError(f"the metric '{key}' has no direction")
        return self

    def shareable(self) -> Self:
        """The result with no path outside the working folder, wherever in its text one stood."""
        try:
            words = shlex.split(self.command)
        except ValueError:
            words = [self.command]
        command = self.command if (cut := without_paths(words)) == words else shlex.join(cut)
        return self.model_validate(without_paths(self.model_dump()) | {"command": command})

    def save(self, path: Path) -> None:
        content = {"format": FORMAT, "version": RESULT_VERSION, **self.model_dump()}
        content["clips"] = [clip.model_dump(exclude_defaults=True) for clip in self.clips]
        write_file(path, json.dumps(content, indent=1) + "\n")


def write_result(
    path: Path,
    *,
    metrics: Sequence["Metric"],
    output: Sequence["ClipScores"],
    unchanged: Sequence["ClipScores"],
    config: dict[str, Any],
    device: str,
    reference: Sequence["ClipScores"] = (),
    scene_of: Callable[[str], str] = str,
    pictures: Sequence[Path] = (),
    **known: Any,
) -> Result:
    """Pool the scores of the output, the unchanged input and the reference, add the provenance, and write `path`.

    `known` holds the other fields of `Result`: name, dataset, protocol, fingerprint, seed, steps, training,
    overlap, plugins, backend, parameters, flops and seconds_per_frame.
    """
    from lutbench.metrics import summarise
    from lutbench.metrics.report import caveats

    result = Result(
        scores=summarise(output),
        unchanged=summarise(unchanged),
        reference=summarise(reference),
        higher_is_better={metric.key: bool(metric.higher_is_better) for metric in metrics},
        definitions={metric.key: metric.definition for metric in metrics},
        remarks={metric.key: "; ".join(said) for metric in metrics if (said := caveats(metric.key, output))},
        hardware=provenance.hardware(str(device)),
        commit=provenance.commit(),
        command=provenance.command_line(),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        pictures=[Path(os.path.relpath(picture, Path(path).parent)).as_posix() for picture in pictures],
        config=config,
        clips=[_clip_entry(clip, scene_of(clip.name)) for clip in output],
        **known,
    ).shareable()
    result.save(path)
    return result


def read_result(path: Path) -> Result:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise LutbenchError(f"{path} is corrupt: {error}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise LutbenchError(f"{path} is not a lutbench result")
    # Version 1 lacks only fields that may be unknown: training, overlap and flops.
    if (version := content.get("version")) not in (1, RESULT_VERSION):
        raise LutbenchError(f"{path} has result version {version!r}; this lutbench reads up to {RESULT_VERSION}")
    try:
        return Result.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        where = f"'{fault['loc'][0]}': " if fault["loc"] else ""
        raise LutbenchError(f"{path} is corrupt: {where}{fault['msg'].removeprefix('Value error, ')}") from error


def read_results(places: Iterable[Path]) -> dict[Path, Result]:
    """The results in these files, and in these folders at any depth. One error names every bad file."""
    paths: dict[Path, Path] = {}
    for place in places:
        if not place.exists():
            raise LutbenchError(f"{place}: no such file or folder")
        for path in filter(_is_result, sorted(place.rglob("*.json"))) if place.is_dir() else [place]:
            paths.setdefault(path.resolve(), path)
    results, faults = {}, []
    for path in paths.values():
        try:
            results[path] = read_result(path)
        except LutbenchError as error:
            faults.append(str(error))
    if faults:
        raise LutbenchError("\n".join(faults))
    return results


def find_results(places: Sequence[Path]) -> tuple[dict[Path, Result], Path]:
    """The results in the places that a user names, by default under `runs`, and the folder of the first place."""
    results = read_results(places or [DEFAULT_ROOT]) if places or DEFAULT_ROOT.exists() else {}
    places = places or [DEFAULT_ROOT]
    if not results:
        raise LutbenchError(f"no results in {', '.join(map(str, places))}: `lutbench test` writes them")
    return results, places[0] if places[0].is_dir() else places[0].parent


def _is_result(path: Path) -> bool:
    """Whether a JSON file that turned up in a folder is meant as a result. Loggers write JSON files too."""
    if path.name.startswith(".") or not path.is_file() or path.with_name(SUPERSEDED).exists():
        return False
    if path.name.endswith("result.json"):
        return True
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        if FORMAT.encode() in path.read_bytes():
            return True
        log.warning("%s is skipped: it is not valid JSON", path)
        return False
    return isinstance(content, dict) and content.get("format") == FORMAT


def _clip_entry(clip: "ClipScores", scene: str) -> ClipResult:
    return ClipResult(
        name=clip.name,
        frames=clip.frames,
        scene=None if scene == clip.name else scene,
        scores={key: score.value for key, score in clip.scores.items()},
        not_available={key: score.reason for key, score in clip.scores.items() if score.reason},
        details={key: score.details for key, score in clip.scores.items() if score.details},
    )
