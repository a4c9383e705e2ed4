"""Find config files by name or path, read them, and merge them with dotted flags."""

import functools
import importlib.util
import logging
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from lutbench.errors import LutbenchError, unknown
from lutbench.spec.merging import merge
from lutbench.spec.yaml_files import PastLimit, parse_yaml, read_yaml

log = logging.getLogger(__name__)

CONFIG_VERSION = 1
MOST_BASES = 32


def named_configs() -> dict[str, Path]:
    """The configs and sweeps of every package in the `lutbench.configs` entry-point group, by name."""
    found: dict[str, Path] = {}
    points = metadata.entry_points(group="lutbench.configs")
    for point in sorted(points, key=lambda point: (point.name != "lutbench", point.name)):
        try:
            package = importlib.util.find_spec(point.module)
            if package is None or not package.submodule_search_locations:
                raise ModuleNotFoundError(f"no package named {point.module}")
        except Exception as error:
            log.warning("the configs of package %s are skipped: %s", point.name, error)
            continue
        for folder in map(Path, package.submodule_search_locations):
            for path in sorted(folder.rglob("*.yaml")):
                name = path.relative_to(folder).with_suffix("").as_posix()
                if found.setdefault(name, path) != path:
                    log.warning("the config %s of package %s is hidden by %s", name, point.name, found[name])
    return found


def find_config(name: str | Path, beside: Path = Path()) -> Path:
    """The file at this path (relative to `beside`), or else the installed config of this name."""
    path = beside / Path(name).expanduser()
    if path.exists() and not path.is_dir():
        return path
    installed = named_configs()
    key = Path(name).as_posix().removesuffix(".yaml")
    if key not in installed:
        raise unknown("config or file", name, installed)
    return installed[key]


def load_config(
    sources: Iterable[str | Path | dict[str, Any]], beside: Path = Path(), onto: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Merge configs from left to right: names, files (relative to `beside`) or plain data."""
    return functools.reduce(merge, read_layers(sources, beside), onto or {})


def read_layers(sources: Iterable[str | Path | dict[str, Any]], beside: Path = Path()) -> Iterator[dict[str, Any]]:
    """Each config as plain data, after those that its `base` key names."""
    for source in sources:
        yield from [source] if isinstance(source, dict) else _layers(find_config(source, beside), (), [])


def flag_overlay(key: str, text: str) -> dict[str, Any]:
    """The overlay that `--key text` stands for. Scalars stay text until their argument's type is known."""
    if text not in ("null", "None") and not text.startswith(("[", "{")):
        return {key: text}
    try:
        return {key: None if text == "None" else parse_yaml(text, f"--{key}")}
    except PastLimit:
        raise
    except LutbenchError:
        return {key: text}


def _layers(path: Path, parents: Sequence[Path], read: list[Path]) -> list[dict[str, Any]]:
    if path.resolve() in parents:
        raise LutbenchError(f"{path} is its own base")
    read.append(path)
    if len(read) > MOST_BASES:
        raise LutbenchError(f"{read[0]} is built from more than {MOST_BASES} files, which is the limit")
    content = read_yaml(path)
    version = content.pop("version", CONFIG_VERSION)
    if version != CONFIG_VERSION:
        raise LutbenchError(f"{path} has config version {version!r}; this lutbench reads {CONFIG_VERSION}")
    bases = content.pop("base", None) or []
    under = [
        layer
        for base in (bases if isinstance(bases, list) else [bases])
        for layer in _layers(find_config(str(base), path.parent), (*parents, path.resolve()), read)
    ]
    return [*under, content]
