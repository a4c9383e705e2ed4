"""Find plugins through entry points, load them, and check them against their kind's base class."""

import functools
import importlib
import inspect
import logging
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
}


class Plugin:
    """Anything that a config can name. A kind's base class sets `kind` to its entry-point group's suffix."""

    kind: ClassVar[str]
    _call: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # Remembering the call lets `spec.describe` store an object that was built by hand.
        plugin = super().__new__(cls)
        object.__setattr__(plugin, "_call", (args, kwargs))
        return plugin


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
            loaded = self.entry_point.load()
        except (Exception, SystemExit) as error:
            raise self._broken(f"importing it raised {type(error).__name__}: {error}") from error
        if not (inspect.isclass(loaded) and issubclass(loaded, base)):
            raise self._broken(f"it is not a subclass of {KINDS[self.kind].replace(':', '.')}")
        if inspect.isabstract(loaded):
            raise self._broken(f"it does not define {', '.join(sorted(vars(loaded)['__abstractmethods__']))}")
        return loaded

    def _broken(self, reason: str) -> LutbenchError:
        return LutbenchError(f"plugin '{self.name}' from package {self.package} is broken: {reason}")


@functools.cache
def _installed() -> metadata.EntryPoints:
    return metadata.entry_points()


def entries(kind: str) -> list[Entry]:
    """Every plugin of a kind: the built-ins first, then by package and name. Names may repeat."""
    packages: dict[metadata.Distribution | None, tuple[str, str]] = {None: ("?", "?")}
    found = []
    for point in _installed().select(group=f"lutbench.{kind}"):
        # Each read of a distribution's name parses its whole metadata file.
        if point.dist is not None and point.dist not in packages:
            packages[point.dist] = point.dist.name, point.dist.version
        found.append(Entry(kind, point.name, *packages[point.dist], point))
    return sorted(found, key=lambda entry: (entry.package != "lutbench", entry.package, entry.name))


def find(kind: str, name: str) -> Entry:
    """The plugin of this name. A built-in keeps its name; outside packages that share one are an error."""
    candidates = entries(kind)
    named = [entry for entry in candidates if entry.name == name]
    if not named:
        raise unknown(f"{singular(kind)} plugin", name, (entry.name for entry in candidates))
    first, *others = named
    if others:
        clash = f"plugin name '{name}' is used by packages {' and '.join(entry.package for entry in named)}"
        if first.package != "lutbench":
            raise LutbenchError(f"{clash}: uninstall one of them")
        _warn_once(f"{clash}: using the built-in one")
    return first


def base_class(kind: str) -> type[Plugin]:
    """Import the base class of a kind."""
    module, name = KINDS[kind].split(":")
    return getattr(importlib.import_module(module), name)


def singular(kind: str) -> str:
    return "loss" if kind == "losses" else kind.removesuffix("s")


@functools.cache
def _warn_once(message: str) -> None:
    log.warning(message)
