"""Torch's optimisers and schedulers, from a name and arguments in a config."""

import inspect
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from lutbench.errors import unknown
from lutbench.spec.yaml_files import parse_yaml, plain_numbers

Choice = str | dict[str, Any]
"""A class's name, or its `class_path` and arguments."""


def make_optimizer(choice: Choice, groups: list[dict[str, Any]], **offered: Any) -> Optimizer:
    """A class of `torch.optim`. It gets those of the `offered` arguments that it takes and `choice` leaves out."""
    if isinstance(choice, Mapping):
        choice = {"class_path": "Adam", **choice}
    cls, arguments = _resolve(choice, "optimizer", torch.optim, Optimizer)
    if "lr" in arguments:
        raise ValueError("the rate is model.lr, not optimizer.lr")
    if not issubclass(cls, torch.optim.Adam):
        offered.pop("fused", None)
    return _call(cls, groups, arguments, offered)


def make_scheduler(choice: Choice, optimizer: Optimizer, **offered: Any) -> LRScheduler:
    """A class of `torch.optim.lr_scheduler`. Its `schedulers`, if it chains some, are choices too."""
    cls, arguments = _resolve(choice, "scheduler", torch.optim.lr_scheduler, LRScheduler)
    if isinstance(arguments.get("schedulers"), list):
        arguments["schedulers"] = [make_scheduler(one, optimizer, **offered) for one in arguments["schedulers"]]
    return _call(cls, optimizer, arguments, offered)


def _resolve(choice: Choice, what: str, module: ModuleType, base: type) -> tuple[type, dict[str, Any]]:
    arguments: dict[str, Any] = dict(choice) if isinstance(choice, Mapping) else {"class_path": choice}
    arguments |= arguments.pop("init_args", None) or {}
    name = str(arguments.pop("class_path", "")).removeprefix(f"{module.__name__}.")
    classes = {
        key: cls
        for key, cls in vars(module).items()
        if inspect.isclass(cls) and issubclass(cls, base) and cls is not base and not key.startswith("_")
    }
    if name not in classes:
        raise unknown(what, name, classes)
    known = inspect.signature(classes[name]).parameters.keys() - {"params", "optimizer"}
    for key in arguments.keys() - known:
        raise unknown(f"{name} argument", key, known)
    # Flags arrive as text.
    typed = {key: parse_yaml(value, key) if isinstance(value, str) else value for key, value in arguments.items()}
    return classes[name], plain_numbers(typed)


def _call(cls: type, subject: object, arguments: dict[str, Any], offered: dict[str, Any]) -> Any:
    taken = inspect.signature(cls).parameters
    offered = offered | {"params": subject, "optimizer": subject}
    try:
        return cls(**{key: value for key, value in offered.items() if key in taken} | arguments)
    except (TypeError, KeyError, ValueError, RuntimeError) as error:
        raise ValueError(f"{cls.__name__}: {error}") from error
