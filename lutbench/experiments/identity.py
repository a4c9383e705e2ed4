"""What identifies a run: which parts of its config matter, and its folder's name."""

import re
from pathlib import Path
from typing import Any

# These change where and how fast a run goes, and never what it learns or scores.
_DATA_PLUMBING = ("root", "workers", "cache_gb", "verify")
_TRAINER_PLUMBING = ("default_root_dir", "logger", "log_every_n_steps", "enable_progress_bar", "profiler")


def what_is_trained(config: dict[str, Any]) -> dict[str, Any]:
    """A resolved config without its name, its seed, its folders and its logging."""
    return {
        "model": config.get("model"),
        "data": data_settings(config.get("data")),
        "trainer": _without(config.get("trainer"), _TRAINER_PLUMBING),
    }


def data_settings(data: Any) -> Any:
    """A resolved dataset, with those inside it, without its folders and all else that training does not feel."""
    if not isinstance(data, dict):
        return data
    return {key: data_settings(value) for key, value in _without(data, (*_DATA_PLUMBING, "test_on")).items()}


def data_places(node: Any) -> list[Any]:
    """Each dataset's class and folder."""
    if not isinstance(node, dict):
        return []
    own = [node.get("class_path"), node.get("root") and Path(node["root"]).resolve()]
    return [*filter(None, own), *(place for child in node.values() for place in data_places(child))]


def folder_name(name: str) -> str:
    """A run's name as one safe part of a path."""
    return re.sub(r"[^\w.+=-]+", "-", name)[:60].strip(".-") or "run"


def _without(section: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if key not in keys} if isinstance(section, dict) else {}
