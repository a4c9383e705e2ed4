"""From the name in a spec to a class and its arguments, and back."""

import functools
import importlib
import importlib.util
import inspect
import sys
import typing
from collections.abc import Collection
from pathlib import Path
from types import ModuleType

from lutbench import registry
from lutbench.errors import LutbenchError
from lutbench.registry import P, Plugin

_FILES: dict[str, str] = {}
"""Module name to the path of a local file that was imported, as its user wrote it."""


def find_class(name: str, base: type[P], trusted: Collection[str] | None = None) -> type[P]:
    """The class that `name` stands for: a registry name, `file.py:Class` or `package.module.Class`.

    The last two run code that no installed package has registered. Unless `trusted` is None, it must hold
    that name, file or module.
    """
    if name.isidentifier() or not any(mark in name for mark in ".:"):
        return registry.find(base.kind, name).load(base)
    source, _, attribute = name.rpartition(":" if ":" in name else ".")
    if trusted is not None and name not in trusted and source not in trusted:
        raise LutbenchError(
            f"the checkpoint names '{name}', which is not a registered plugin. "
            f"If you trust that code, add: --trust {source}"
        )
    try:
        module = _import_file(source) if source.endswith(".py") else importlib.import_module(source)
        found = getattr(module, attribute)
    except Exception as error:
        raise LutbenchError(f"cannot load '{name}': {type(error).__name__}: {error}") from error
    if not (inspect.isclass(found) and issubclass(found, base)):
        raise LutbenchError(f"'{name}' is not a subclass of {registry.KINDS[base.kind].replace(':', '.')}")
    return found


def name_of(cls: type[Plugin]) -> str:
    """The name to store for a class: its registry name if it has one, so that its module may move."""
    for entry in registry.entries(cls.kind):
        point = entry.entry_point
        if getattr(sys.modules.get(point.module), point.attr or "", None) is cls:
            return entry.name
    if cls.__module__ in _FILES:
        return f"{_FILES[cls.__module__]}:{cls.__name__}"
    return f"{cls.__module__}.{cls.__name__}"


@functools.cache
def parameters(cls: type) -> dict[str, inspect.Parameter]:
    """The constructor's arguments with evaluated annotations; `**kwargs` stands for its parent's."""
    found: dict[str, inspect.Parameter] = {}
    for owner in cls.__mro__:
        if not issubclass(owner, Plugin) or "__init__" not in vars(owner):
            continue
        constructor = vars(owner)["__init__"]
        hints = typing.get_type_hints(constructor)
        own = list(inspect.signature(constructor).parameters.values())[1:]
        for parameter in own:
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                hint = hints.get(parameter.name, typing.Any)
                found.setdefault(parameter.name, parameter.replace(annotation=hint))
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in own):
            break
    return found


def _import_file(source: str) -> ModuleType:
    path = Path(source).expanduser().resolve()
    name = "lutbench_local" + "".join(char if char.isalnum() else "_" for char in str(path))
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    _FILES[name] = source
    return sys.modules[name]
