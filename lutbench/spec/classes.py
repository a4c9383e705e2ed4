"""From the name in a spec to a class and its arguments, and back."""

import hashlib
import importlib
import importlib.util
import inspect
import shlex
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

_LIKE_DEFAULT: dict[type, typing.Any] = {bool: bool, int: int | float, float: float, str: str}
"""The type of an argument that has no annotation. Without one, a flag's `0.5` would arrive as text."""


def find_class(name: str, base: type[P], trusted: Collection[str] | None = None) -> type[P]:
    """The class that `name` stands for: a registry name, `file.py:Class` or `package.module.Class`.

    The last two run code that no installed package has registered. Unless `trusted` is None, it must hold
    that name, that module, or a file of the same name, which is then the one imported.
    """
    if registry.claimants(base.kind, name) or not any(mark in name for mark in ".:"):
        return registry.find(base.kind, name).load(base)
    if name.endswith(".py"):
        raise LutbenchError(f"say which class of that file: {name}:ClassName")
    source, _, attribute = name.rpartition(":" if ":" in name else ".")
    if trusted is not None and name not in trusted:
        source = _trusted_source(name, source, trusted)
    try:
        module = import_file(source) if source.endswith(".py") else importlib.import_module(source)
        found = base.wrap(getattr(module, attribute))
    except (Exception, SystemExit) as error:
        raise LutbenchError(f"cannot load '{name}': {type(error).__name__}: {error}") from error
    if reason := registry.unfit(found, base):
        raise LutbenchError(f"cannot use '{name}': {reason}")
    return found


def entry_of(cls: type[Plugin]) -> registry.Entry | None:
    """The entry that registers a class, if any does. Imports nothing."""
    for entry in registry.entries(cls.kind):
        point = entry.entry_point
        if getattr(sys.modules.get(point.module), point.attr or "", None) is getattr(cls, "wrapped", cls):
            return entry
    return None


def name_of(cls: type[Plugin]) -> str:
    """The name to store for a class: its registry name if that means it alone, so that its module may move."""
    entry = entry_of(cls)
    if entry is not None and registry.claimants(entry.kind, entry.name) == [entry]:
        return entry.name
    if cls.__module__ in _FILES:
        return f"{_FILES[cls.__module__]}:{cls.__name__}"
    return f"{cls.__module__}.{cls.__name__}"


def parameters(cls: type) -> dict[str, inspect.Parameter]:
    """The constructor's arguments with evaluated annotations; `**kwargs` stands for its parent's."""
    found: dict[str, inspect.Parameter] = {}
    for owner in cls.__mro__:
        if not issubclass(owner, Plugin) or "__init__" not in vars(owner):
            continue
        constructor = vars(owner)["__init__"]
        try:
            hints = typing.get_type_hints(constructor)
        except (NameError, AttributeError, TypeError) as error:
            raise LutbenchError(
                f"the annotations of {owner.__module__}.{owner.__name__}.__init__ must work at run time: {error}"
            ) from error
        own = list(inspect.signature(constructor).parameters.values())[1:]
        for parameter in own:
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                hint = hints.get(parameter.name) or _LIKE_DEFAULT.get(type(parameter.default), typing.Any)
                found.setdefault(parameter.name, parameter.replace(annotation=hint))
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in own):
            break
    return found


def _trusted_source(name: str, source: str, trusted: Collection[str]) -> str:
    """What to import for a checkpoint's `source`. A file may have moved since, so the user's path is taken."""
    if source in trusted:
        return source
    if source.endswith(".py"):
        for path in sorted(trusted):
            if Path(path).name == Path(source).name:
                return path
    raise LutbenchError(
        f"the checkpoint names '{name}', which is not a registered plugin. "
        f"If you trust that code, add: --trust {shlex.quote(source)}"
    )


def imported_files() -> list[str]:
    """The local files that specs have named so far. Another process needs them to unpickle their classes."""
    return [str(sys.modules[name].__file__) for name in _FILES]


def import_file(source: str) -> ModuleType:
    path = Path(source).expanduser().resolve()
    name = f"lutbench_local_{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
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
