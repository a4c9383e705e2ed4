"""The result file that every `lutbench test` writes, and from which the leaderboard is made."""

import json
import logging
import math
import os
import types
import typing
from collections.abc import Iterable, Sequence
from dataclasses import MISSING, asdict, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lutbench.errors import LutbenchError
from lutbench.experiments import provenance
from lutbench.files import atomic_output

if TYPE_CHECKING:
    from lutbench.metrics import ClipScores, Metric

log = logging.getLogger(__name__)

FORMAT = "lutbench-result"
RESULT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Result:
    """One model on one test set. docs/leaderboard.md describes each field."""

    name: str
    dataset: str
    protocol: str
    fingerprint: str
    scores: dict[str, float | None]
    unchanged: dict[str, float | None]
    higher_is_better: dict[str, bool]
    definitions: dict[str, str] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    seed: int | None = None
    steps: int | None = None
    parameters: int | None = None
    seconds_per_frame: float | None = None
    hardware: str = ""
    backend: str = ""
    commit: str | None = None
    plugins: dict[str, str] = field(default_factory=dict)
    command: str = ""
    created: str = ""
    pictures: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    clips: list[dict[str, Any]] = field(default_factory=list)

    def save(self, path: Path) -> None:
        content = {"format": FORMAT, "version": RESULT_VERSION, **asdict(self)}
        with atomic_output(path) as partial:
            partial.write_text(json.dumps(content, indent=1) + "\n", encoding="ascii")


def write_result(
    path: Path,
    *,
    metrics: Sequence["Metric"],
    output: Sequence["ClipScores"],
    unchanged: Sequence["ClipScores"],
    config: dict[str, Any],
    device: str,
    pictures: Sequence[Path] = (),
    **known: Any,
) -> Result:
    """Pool the scores of the output and of the unchanged input, add the provenance, and write `path`.

    `known` holds the other fields of `Result`: name, dataset, protocol, fingerprint, seed, steps, plugins,
    backend, parameters and seconds_per_frame.
    """
    from lutbench.metrics import summarise
    from lutbench.metrics.report import caveats

    result = Result(
        scores=summarise(output),
        unchanged=summarise(unchanged),
        higher_is_better={metric.key: bool(metric.higher_is_better) for metric in metrics},
        definitions={metric.key: metric.definition for metric in metrics},
        remarks={metric.key: "; ".join(said) for metric in metrics if (said := caveats(metric.key, output))},
        hardware=provenance.hardware(str(device)),
        commit=provenance.commit(),
        command=provenance.command_line(),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        pictures=[Path(os.path.relpath(picture, Path(path).parent)).as_posix() for picture in pictures],
        config=provenance.without_paths(config),
        clips=[_clip_entry(clip) for clip in output],
        **known,
    )
    result.save(path)
    return result


def read_result(path: Path) -> Result:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise LutbenchError(f"{path} is corrupt: {error}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise LutbenchError(f"{path} is not a lutbench result")
    if (version := content.get("version")) != RESULT_VERSION:
        raise LutbenchError(f"{path} has result version {version!r}; this lutbench reads {RESULT_VERSION}")
    for part in fields(Result):
        if part.name not in content:
            if part.default is MISSING and part.default_factory is MISSING:
                raise LutbenchError(f"{path} is corrupt: '{part.name}' is missing")
        elif not _fits(content[part.name], part.type):
            raise LutbenchError(f"{path} is corrupt: '{part.name}' holds the wrong kind of value")
    for key in content["scores"].keys() - content["higher_is_better"].keys():
        raise LutbenchError(f"{path} is corrupt: the metric '{key}' has no direction")
    return Result(**{part.name: content[part.name] for part in fields(Result) if part.name in content})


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


def _is_result(path: Path) -> bool:
    """Whether a JSON file that turned up in a folder is meant as a result. Loggers write JSON files too."""
    if path.name.startswith(".") or not path.is_file():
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


def _clip_entry(clip: "ClipScores") -> dict[str, Any]:
    entry = {
        "name": clip.name,
        "frames": clip.frames,
        "scores": {key: score.value for key, score in clip.scores.items()},
        "not_available": {key: score.reason for key, score in clip.scores.items() if score.reason},
        "details": {key: score.details for key, score in clip.scores.items() if score.details},
    }
    return {key: value for key, value in entry.items() if value != {}}


def _fits(value: Any, hint: Any) -> bool:
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is types.UnionType:
        return any(_fits(value, choice) for choice in inner)
    if origin is dict:
        return isinstance(value, dict) and all(_fits(item, inner[1]) for item in value.values())
    if origin is list:
        return isinstance(value, list) and all(_fits(item, inner[0]) for item in value)
    if hint is float:
        return type(value) in (int, float) and math.isfinite(value)
    return hint is Any or type(value) is hint
