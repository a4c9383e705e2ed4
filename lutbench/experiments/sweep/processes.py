"""Processes that start with Lightning already imported, and that end when the sweep does."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any


def start(function: Callable[..., object], *args: Any, environment: dict[str, str] | None = None) -> BaseProcess:
    """Call `function` in a new process, forked from a server that has imported torch but never used it."""
    context: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["lutbench.experiments.sweep.checking"])
    process = context.Process(target=_enter, args=(function, args, os.environ | (environment or {})))
    process.start()
    return process


def _enter(function: Callable[..., object], args: tuple[Any, ...], environment: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(environment)
    # Data loaders are to start their workers as they would under `lutbench fit`.
    multiprocessing.set_start_method(None, force=True)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    function(*args)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
