"""Check a spec against its class's signature, build the object, and describe an object as a spec."""

import contextlib
import functools
import inspect
import re
import types
import typing
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lutbench import registry
from lutbench.errors import LutbenchError, unknown
from lutbench.registry import P, Plugin
from lutbench.spec.classes import find_class, name_of, parameters
from lutbench.spec.yaml_files import plain_numbers

Spec = str | Mapping[str, Any]
"""A plugin's name, or `{"class_path": name, "init_args": {...}}`; the `init_args` level is optional."""

Trusted = Collection[str] | None


def resolve(spec: Spec, base: type[Plugin], *, trusted: Trusted = None, where: str = "") -> dict[str, Any]:
    """Check a spec without building anything. Returns it in full: typed values and every default.

    `trusted` limits which unregistered code the spec may name (None: any); `where` prefixes messages.
    """
    return _plain(_check(spec, base, trusted, where or registry.singular(base.kind)))


def build(spec: Spec, base: type[P], *, trusted: Trusted = None, where: str = "") -> P:
    """Build the plugin that a spec describes, with the plugins among its arguments."""
    return _construct(_check(spec, base, trusted, where or registry.singular(base.kind)))


def describe(plugin: Plugin) -> dict[str, Any]:
    """The full spec from which `build` makes a plugin like this one."""
    return _plain(plugin)


def plugins_in(plugin: Plugin) -> Iterator[Plugin]:
    """A plugin and all those among its arguments."""
    yield plugin
    nested: list[Plugin] = []
    _map(_arguments(plugin), lambda value: nested.append(value) if isinstance(value, Plugin) else None)
    for inner in nested:
        yield from plugins_in(inner)


class _Checked:
    """A class with arguments that fit its signature."""

    def __init__(self, cls: type[Plugin], arguments: dict[str, Any], where: str) -> None:
        self.cls, self.arguments, self.where = cls, arguments, where


def _check(spec: Any, base: type[Plugin], trusted: Trusted, where: str) -> _Checked:
    given = {"class_path": spec} if isinstance(spec, str) else spec
    if not (isinstance(given, Mapping) and isinstance(given.get("class_path"), str)):
        names = ", ".join(entry.name for entry in registry.entries(base.kind))
        raise LutbenchError(f"{where}: name a plugin, alone or as class_path. Choose from: {names}")
    given = dict(given)
    name = given.pop("class_path")
    if isinstance(given.get("init_args"), Mapping | None):
        given |= given.pop("init_args", None) or {}
    try:
        name, given = base.adapt(name, given)
        cls = find_class(name, base, trusted)
        expected = parameters(cls)
        for key in given.keys() - expected.keys():
            raise unknown(f"{name} argument", key, expected)
    except LutbenchError as error:
        raise LutbenchError(f"{where}: {error}") from error
    arguments = {}
    for key, parameter in expected.items():
        if key in given:
            arguments[key] = _convert(given[key], parameter.annotation, trusted, f"{where}.{key}")
        elif parameter.default is parameter.empty:
            raise LutbenchError(f"{name} needs a value for {key}: add --{where}.{key} VALUE")
        else:
            arguments[key] = parameter.default
    return _Checked(cls, arguments, where)


def _convert(value: Any, hint: Any, trusted: Trusted, where: str) -> Any:
    if not _holds_plugin(hint):
        if trusted is not None and value is not None and not _is_data(hint) and str(value) not in trusted:
            # jsonargparse would import whatever such a value names.
            raise LutbenchError(f"{where} names code. If you trust it, add: --trust {value}")
        return _convert_leaf(value, hint, where)
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is None:
        return _check(value, hint, trusted, where)
    if origin in (typing.Union, types.UnionType):
        if value is None and type(None) in inner:
            return None
        return _convert(value, next(filter(_holds_plugin, inner)), trusted, where)
    if issubclass(origin, Mapping) and isinstance(value, Mapping):
        return {key: _convert(item, inner[1], trusted, f"{where}.{key}") for key, item in value.items()}
    if issubclass(origin, Sequence) and isinstance(value, list | tuple):
        return [_convert(item, inner[0], trusted, f"{where}[{i}]") for i, item in enumerate(value)]
    raise LutbenchError(f"{where}: expected {type_name(hint)}, got {value!r}")


def _holds_plugin(hint: Any) -> bool:
    if typing.get_origin(hint) is None:
        return inspect.isclass(hint) and issubclass(hint, Plugin)
    return any(map(_holds_plugin, typing.get_args(hint)))


def _is_data(hint: Any) -> bool:
    origin = typing.get_origin(hint)
    if origin in (typing.Union, types.UnionType, list, tuple, dict, Sequence, Mapping):
        return all(map(_is_data, typing.get_args(hint)))
    plain = (bool, int, float, str, Path, list, tuple, dict, type(None), Any, ...)
    return origin is typing.Literal or hint in plain


def _convert_leaf(value: Any, hint: Any, where: str) -> Any:
    import jsonargparse

    free_form = isinstance(value, dict) and dict[str, Any] in (hint, *typing.get_args(hint))
    if type(value) is hint or hint is Any or free_form:
        return plain_numbers(value)
    parser = jsonargparse.ArgumentParser(exit_on_error=False)
    parser.add_argument("--value", type=hint)
    if value is not None or type(None) in typing.get_args(hint):
        # What YAML took for a number may be a name, such as 1.10 or 0042.
        for as_text in (False, True):
            with contextlib.suppress(TypeError, ValueError, jsonargparse.ArgumentError):
                converted = parser.parse_object({"value": plain_numbers(value, as_text)})["value"]
                return converted.expanduser() if isinstance(converted, Path) else converted
    raise LutbenchError(f"{where}: expected {type_name(hint)}, got {value!r}")


def type_name(hint: Any) -> str:
    """An annotation as its author wrote it, without module paths."""
    return re.sub(r"(?:[A-Za-z_]\w*\.)+", "", hint.__name__ if inspect.isclass(hint) else str(hint))


def _construct(value: Any) -> Any:
    if not isinstance(value, _Checked):
        return value
    arguments = _map(value.arguments, _construct)
    try:
        return value.cls(**arguments)
    except ValueError as error:
        raise LutbenchError(f"{value.where}: {error}") from error


def _arguments(plugin: Plugin) -> dict[str, Any]:
    expected = parameters(type(plugin))
    args, kwargs = plugin._call
    given = dict(zip(expected, args, strict=False)) | kwargs
    return {key: given.get(key, parameter.default) for key, parameter in expected.items()}


def _plain(value: Any) -> Any:
    inside = functools.partial(_map, function=_plain, sequence=list)
    if isinstance(value, _Checked):
        return {"class_path": name_of(value.cls), "init_args": inside(value.arguments)}
    if isinstance(value, Plugin):
        return {"class_path": name_of(type(value)), "init_args": inside(_arguments(value))}
    return str(value) if isinstance(value, Path) else value


def _map(value: Any, function: Callable[[Any], Any], sequence: type | None = None) -> Any:
    """Apply `function` to everything inside nested dicts, lists and tuples."""
    if isinstance(value, Mapping):
        return {key: _map(item, function, sequence) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (sequence or type(value))(_map(item, function, sequence) for item in value)
    return function(value)
