"""Find config files by name or path, read them, and merge them with dotted flags."""

import importlib.util
import logging
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from lutbench.errors import LutbenchError, unknown
from lutbench.spec.merging import merge

log = logging.getLogger(__name__)

CONFIG_VERSION = 1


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


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file."""
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise LutbenchError(f"{path}, line {line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise LutbenchError(f"{path} is not UTF-8 or UTF-16 text") from error
    if not isinstance(content, dict | None):
        raise LutbenchError(f"{path} must hold `key: value` settings")
    return content or {}


def load_config(
    sources: Iterable[str | Path | dict[str, Any]], beside: Path = Path(), onto: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Merge configs from left to right: names, files (relative to `beside`) or plain data.

    A file's `base` key names configs that go under it.
    """
    config = onto or {}
    for source in sources:
        for layer in [source] if isinstance(source, dict) else _layers(find_config(source, beside), ()):
            config = merge(config, layer)
    return config


def flag_overlay(key: str, text: str) -> dict[str, Any]:
    """The overlay that `--key text` stands for. Scalars stay text until their argument's type is known."""
    if text not in ("null", "None") and not text.startswith(("[", "{")):
        return {key: text}
    try:
        return {key: None if text == "None" else yaml.safe_load(text)}
    except yaml.YAMLError:
        return {key: text}


def _layers(path: Path, parents: Sequence[Path]) -> list[dict[str, Any]]:
    if path.resolve() in parents:
        raise LutbenchError(f"{path} is its own base")
    content = read_yaml(path)
    version = content.pop("version", CONFIG_VERSION)
    if version != CONFIG_VERSION:
        raise LutbenchError(f"{path} has config version {version!r}; this lutbench reads {CONFIG_VERSION}")
    bases = content.pop("base", None) or []
    under = [
        layer
        for base in (bases if isinstance(bases, list) else [bases])
        for layer in _layers(find_config(str(base), path.parent), (*parents, path.resolve()))
    ]
    return [*under, content]


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, whose first value YAML would drop in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is set twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)
