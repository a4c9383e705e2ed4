"""What a run depends on besides its config: its plugins' code, and the files that their arguments name."""

import ast
import functools
import importlib.util
import inspect
import sys
import typing
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lutbench import spec
from lutbench.data.fingerprints import digest, files_fingerprint
from lutbench.errors import LutbenchError
from lutbench.experiments.request import SETTINGS
from lutbench.experiments.sweep.definition import KEYS
from lutbench.registry import Plugin
from lutbench.spec.classes import parameters
from lutbench.spec.yaml_files import read_yaml

_OWN = Path(inspect.getfile(Plugin)).resolve().parent


def contents_digest(plugins: Iterable[Plugin], runs: Path) -> str:
    """Changes with an edit to these plugins' packages, or to a file that they are given. `runs` is never read."""
    plugins = list(plugins)
    classes = {parent for plugin in plugins for parent in type(plugin).__mro__ if issubclass(parent, Plugin)}
    homes = {_home(cls) for cls in classes - {Plugin}}
    waiting = [home for home in homes if not home.is_relative_to(_OWN)]
    while waiting:
        for file in _package_files(waiting.pop(), runs):
            found = {home for name in _parsed(file)[1] if (home := _local_package(name))} - homes
            homes |= found
            waiting += found
    code = sorted(_parsed(file)[0] for home in homes for file in _package_files(home, runs))
    given = [_given_mark(path, runs) for plugin in plugins for path in _paths_given(plugin)]
    return digest([code, given])


def _home(cls: type) -> Path:
    """The package that defines a class, or its file if that stands alone. A built-in's is its part of lutbench."""
    file = Path(inspect.getfile(cls)).resolve()
    if file.is_relative_to(_OWN):
        return _OWN / file.relative_to(_OWN).parts[0]
    while file.with_name("__init__.py").exists():
        file = file.parent
    return file


@functools.cache
def _local_package(name: str) -> Path | None:
    """Where an imported package is, if it is its author's to edit: not Python's, lutbench or an installed library."""
    if name in sys.stdlib_module_names or name == "lutbench":
        return None
    with suppress(ImportError, ValueError):
        if found := importlib.util.find_spec(name):
            place = Path(next(iter(found.submodule_search_locations or ()), found.origin or "")).resolve()
            return None if {"site-packages", "dist-packages"}.intersection(place.parts) else place
    return None


@functools.cache
def _package_files(home: Path, runs: Path) -> list[Path]:
    """Less its notes and lutbench's configs. Of a package that holds the working folder, only the Python."""
    if Path.cwd().is_relative_to(home):
        return [file for file in _files(home, runs) if file.suffix == ".py"]
    return [file for file in _files(home, runs) if file.suffix not in (".md", ".rst") and not _is_config(file)]


def _is_config(file: Path) -> bool:
    """What a config or a sweep says is in the run's own config, where training and testing can be told apart."""
    with suppress(LutbenchError):
        return file.suffix == ".yaml" and {key.partition(".")[0] for key in read_yaml(file)} <= {*SETTINGS, *KEYS}
    return False


def _files(place: Path, runs: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    inside = (path for path in sorted(place.iterdir()) if not path.name.startswith((".", "__pycache__")))
    return [file for path in inside if path.exists() and path != runs for file in _files(path, runs)]


@functools.cache
def _parsed(file: Path) -> tuple[str, set[str]]:
    """A file's digest and, for Python, the packages that it imports. Comments and layout do not count."""
    if file.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            tree = ast.parse(file.read_bytes())
            nodes = list(ast.walk(tree))
            names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
            names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
            return digest((file.name, ast.unparse(tree))), {name.partition(".")[0] for name in names}
    return files_fingerprint([file]), set()


def _paths_given(plugin: Plugin) -> Iterator[Path]:
    """A dataset's root is left to its fingerprint, which tells training data from test data."""
    hints = parameters(type(plugin))
    for name, value in spec.describe(plugin)["init_args"].items():
        is_path = Path in (hints[name].annotation, *typing.get_args(hints[name].annotation))
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and text and (plugin.kind, name) != ("datasets", "root"):
                with suppress(OSError, ValueError):  # Text that could not be a path.
                    if Path(text).is_file() or (is_path and Path(text).is_dir()):
                        yield Path(text).resolve()


@functools.cache
def _given_mark(place: Path, runs: Path) -> str:
    files = _files(place, runs)
    return digest([[file.relative_to(place).as_posix() for file in files], files_fingerprint(files)])
