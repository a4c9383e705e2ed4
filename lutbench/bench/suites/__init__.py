"""One module for each suite, with `run(options)`, which yields comparisons, and optionally `add_arguments`.

`options` holds the suite's own arguments, `repeats`, `threads` and `scratch`, a temporary folder.
"""

import importlib
import pkgutil
from types import ModuleType

from lutbench.errors import unknown


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def load(name: str) -> ModuleType:
    if name not in names():
        raise unknown("suite", name, names())
    return importlib.import_module(f"{__name__}.{name}")
