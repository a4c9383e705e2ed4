"""Lay one config over another."""

from typing import Any

from lutbench.errors import LutbenchError, unknown
from lutbench.spec.yaml_files import DEEPEST

PLUGIN_SECTIONS = ("model", "data")
_SPEC_KEYS = {"class_path", "init_args", "dict_kwargs"}


def merge(base: dict[str, Any], overlay: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge at every depth, anything else replaces, and a different `class_path` starts afresh.

    Keys may be dotted paths. Under `model` and `data` the `init_args` level is optional, and the result
    comes without it. Under `trainer`, `key+` appends to a list, and settings laid over a list go to its last
    item. Neither argument is changed.
    """
    merged = _flatten(base, "")
    for key, value in overlay.items():
        merged = _merge(merged, _flatten({key: value}, ""), "")
    return merged


def listed(value: Any) -> list[Any]:
    """A setting that holds none, one or several things, as a list."""
    return [] if isinstance(value, bool | None) else list(value) if isinstance(value, list | tuple) else [value]


def _merge(base: Any, overlay: Any, where: str, argument: bool = False) -> Any:
    """`argument` says that `base` is the value of a plugin's argument."""
    if isinstance(overlay, str) and isinstance(base, dict) and ("class_path" in base or where[1:] in PLUGIN_SECTIONS):
        overlay = {"class_path": overlay}
    if not isinstance(overlay, dict):
        return overlay
    if where.startswith(".trainer.") and base and isinstance(base, list) and "class_path" not in overlay:
        return [*base[:-1], _merge(base[-1], overlay, where)]
    if isinstance(base, str):
        base = {"class_path": base}
    if base is None and (where == ".trainer" or argument):
        base = {}
    if not isinstance(base, dict):
        return overlay
    if "class_path" in base and overlay.get("class_path", base["class_path"]) != base["class_path"]:
        return overlay
    if where.startswith(".trainer.") and "class_path" in base:
        # Lightning's loggers and callbacks keep their `init_args` level, which flags may leave out.
        arguments = {key: value for key, value in overlay.items() if key not in _SPEC_KEYS}
        overlay = _merge({key: overlay[key] for key in overlay.keys() & _SPEC_KEYS}, {"init_args": arguments}, "")
    merged = dict(base)
    for key, value in overlay.items():
        if value is None and key not in base and argument and "class_path" not in base | overlay:
            # A misspelt ablation would otherwise train the full model under the ablation's name.
            raise unknown(f"entry to drop from {where[1:]}:", key, base)
        if key.endswith("+") and where == ".trainer":
            merged[key[:-1]] = [*listed(base.get(key[:-1])), *listed(value)]
        else:
            # A config that names the class is whole in itself, and may list what an earlier run dropped.
            amends = "class_path" in base and (base.get(key) is not None or "class_path" not in overlay)
            inside = amends and where[1:].startswith(PLUGIN_SECTIONS)
            merged[key] = _merge(base.get(key), value, f"{where}.{key}", inside)
    return merged


def _flatten(node: Any, where: str, depth: int = 0) -> Any:
    """Expand dotted keys and lift the `init_args` of plugins, so that each setting has one address."""
    if not isinstance(node, dict):
        return node
    if depth > DEEPEST:
        raise LutbenchError(f"a setting under {where} is nested past the limit of {DEEPEST} levels")
    flat: dict[str, Any] = {}
    for key, value in node.items():
        key, _, rest = str(key).partition(".")
        if rest:
            value = {rest: value}
        if key == "init_args" and where.startswith(PLUGIN_SECTIONS) and isinstance(value, dict | None):
            addition = _flatten(value or {}, where, depth + 1)
        else:
            addition = {key: _flatten(value, where or key, depth + 1)}
        flat = _merge(flat, addition, "within one config")
    return flat
