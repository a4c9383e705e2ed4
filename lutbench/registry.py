"""Find plugins through entry points, load them, and check them against their kind's base class."""

import functools
import importlib
import inspect
import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any, ClassVar, Self, TypeVar

from lutbench.errors import LutbenchError, unknown

log = logging.getLogger(__name__)

# Base classes are named, not imported: most of them need torch, and one needs Lightning.
KINDS = {
    "models": "lutbench.training:LUTModule",
    "generators": "lutbench.generators:Generator",
    "priors": "lutbench.priors:Prior",
    "fusions": "lutbench.priors:Fusion",
    "interpolators": "lutbench.interpolators:Interpolator",
    "denoisers": "lutbench.denoisers:Denoiser",
    "losses": "lutbench.losses:Loss",
    "metrics": "lutbench.metrics:Metric",
    "datasets": "lutbench.data:Dataset",
    "tuners": "lutbench.inference.tuning:Tuner",
}

_RECALLED: dict[str, str] = {}


class Plugin:
    """Anything that a config can name. A kind's base class sets `kind` to its entry-point group's suffix."""

    kind: ClassVar[str]
    _call: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # Remembering the call lets `spec.describe` store an object that was built by hand.
        plugin = super().__new__(cls)
        object.__setattr__(plugin, "_call", (args, kwargs))
        return plugin

    @classmethod
    def adapt(cls, name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The plugin and arguments that a spec stands for. A kind overrides this to wrap another library's classes."""
        return name, arguments

    @classmethod
    def wrap(cls, found: Any) -> Any:
        """The plugin class for what a name led to. One that a kind makes up keeps the original as `wrapped`."""
        return found


P = TypeVar("P", bound=Plugin)


@dataclass(frozen=True)
class Entry:
    """One registered plugin, not yet imported."""

    kind: str
    name: str
    package: str
    version: str
    entry_point: metadata.EntryPoint

    def load(self, base: type[P]) -> type[P]:
        """Import the class. Raises an error that names the package if it is broken."""
        try:
            loaded = base.wrap(self.entry_point.load())
        except (Exception, SystemExit) as error:
            raise self._broken(f"importing it raised {type(error).__name__}: {error}") from error
        if reason := unfit(loaded, base):
            raise self._broken(reason)
        return loaded

    def _broken(self, reason: str) -> LutbenchError:
        return LutbenchError(f"plugin '{self.name}' from package {self.package} is broken: {reason}")


@functools.cache
def _installed() -> list[Entry]:
    packages: dict[metadata.Distribution | None, tuple[str, str]] = {None: ("?", "?")}
    found = []
    points = metadata.entry_points()
    groups = {group for group in points.groups if group.startswith("lutbench.")} - {"lutbench.configs"}
    for point in (point for group in sorted(groups) for point in points.select(group=group)):
        # Each read of a distribution's name parses its whole metadata file.
        if point.dist is not None and point.dist not in packages:
            packages[point.dist] = point.dist.name, point.dist.version
        found.append(Entry(point.group.removeprefix("lutbench."), point.name, *packages[point.dist], point))
    return sorted(found, key=lambda entry: (entry.package != "lutbench", entry.package, entry.name))


def entries(kind: str) -> list[Entry]:
    """Every plugin of a kind: the built-ins first, then by package and name. Names may repeat."""
    return [entry for entry in _installed() if entry.kind == kind]


def built_ins(package: str, *kinds: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports a built-in plugin only when it is asked for."""

    def find_built_in(name: str) -> Any:
        for kind in kinds if name[:1].isupper() else ():
            for entry in entries(kind):
                if (entry.name, entry.package) == (name, "lutbench") and entry.entry_point.module != package:
                    return entry.entry_point.load()
        raise AttributeError(f"module '{package}' has no attribute '{name}'")

    return find_built_in


def strays() -> list[Entry]:
    """Entry points in a `lutbench.` group that is no kind, such as a misspelt one."""
    return [entry for entry in _installed() if entry.kind not in KINDS]


def claimants(kind: str, name: str) -> list[Entry]:
    """The plugins that a name may mean. A built-in keeps its name, whoever else uses it."""
    named = [entry for entry in entries(kind) if entry.name == name]
    return [entry for entry in named if entry.package == "lutbench"] or named


def find(kind: str, name: str) -> Entry:
    """The plugin of this name. Outside packages that share one are an error."""
    named = [entry for entry in entries(kind) if entry.name == name]
    if not named:
        raise _missing(kind, name)
    if len(named) > 1:
        clash = f"plugin name '{name}' is used by packages {' and '.join(entry.package for entry in named)}"
        if len(claimants(kind, name)) > 1:
            paths = " or ".join(entry.entry_point.value for entry in named)
            raise LutbenchError(f"{clash}: uninstall all but one, or write {paths} for it")
        _warn_once(f"{clash}: using the built-in one")
    return named[0]


def origins(config: Any) -> dict[str, str]:
    """The outside package, with its version, of each plugin that a resolved config names."""
    names = set(class_paths(config))
    return {
        entry.name: f"{entry.package} {entry.version}"
        for entry in _installed()
        if entry.name in names and entry.package != "lutbench" and entry in claimants(entry.kind, entry.name)
    }


def recall(stored: Mapping[str, str]) -> None:
    """Take note of a checkpoint's `origins`, so that the error for a missing plugin can name its package."""
    _RECALLED.update(stored)


def unfit(candidate: object, base: type[Plugin]) -> str | None:
    """Why something cannot serve as a plugin with this base class, if it cannot."""
    if not (inspect.isclass(candidate) and issubclass(candidate, base)):
        return f"it is not a subclass of {KINDS[base.kind].replace(':', '.')}"
    if inspect.isabstract(candidate):
        return f"it does not define {', '.join(sorted(vars(candidate)['__abstractmethods__']))}"
    return None


def base_class(kind: str) -> type[Plugin]:
    """Import the base class of a kind."""
    module, name = KINDS[kind].split(":")
    return getattr(importlib.import_module(module), name)


def singular(kind: str) -> str:
    return "loss" if kind == "losses" else kind.removesuffix("s")


@functools.cache
def _warn_once(message: str) -> None:
    log.warning(message)


def class_paths(node: Any) -> Iterator[str]:
    """The class of every plugin in a resolved config."""
    if isinstance(node, dict) and isinstance(node.get("class_path"), str):
        yield node["class_path"]
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from class_paths(child)


def _missing(kind: str, name: str) -> LutbenchError:
    if name in _RECALLED:
        return LutbenchError(
            f"the checkpoint needs the {singular(kind)} plugin '{name}' from package {_RECALLED[name]}, "
            "and no installed package has it"
        )
    for entry in _installed():
        if entry.name == name:
            return LutbenchError(
                f"'{name}' is not a {singular(kind)} plugin: package {entry.package} registers it "
                f"under lutbench.{entry.kind}, not lutbench.{kind}"
            )
    return unknown(f"{singular(kind)} plugin", name, (entry.name for entry in entries(kind)))
