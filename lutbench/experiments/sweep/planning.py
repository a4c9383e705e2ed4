"""Check every setting of a sweep before any run starts, and give each run its folder."""

import hashlib
import inspect
import json
import logging
import multiprocessing
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import yaml
from tqdm import tqdm

from lutbench.errors import LutbenchError
from lutbench.experiments.identity import folder_name, what_is_trained
from lutbench.experiments.runs import DEFAULT_ROOT
from lutbench.experiments.sweep import processes
from lutbench.experiments.sweep.definition import Setting, Sweep
from lutbench.experiments.sweep.run import Run
from lutbench.registry import Plugin, class_paths
from lutbench.spec.classes import name_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    folder: Path
    runs: list[Run]
    gpus: int


@dataclass(frozen=True)
class _Checked:
    config: dict[str, Any]
    trains: bool
    #: The source of the plugins that are not lutbench's own: their authors edit them between sweeps.
    code: bytes


def plan(sweep: Sweep, flags: Sequence[str]) -> Plan:
    """The sweep's runs, all of one seed before the next. `flags` apply to each. Nothing is written."""
    checked, gpus = _check_apart(sweep.settings, flags)
    root = Path(checked[0].config["trainer"].get("default_root_dir") or DEFAULT_ROOT).expanduser()
    folder = root / folder_name(sweep.name)
    digests = [_digest(setting) for setting in checked]
    first_with: dict[str, str] = {}
    for setting, digest in zip(sweep.settings, digests, strict=True):
        if (earlier := first_with.setdefault(digest, setting.name)) != setting.name:
            log.warning("'%s' has the same config as '%s'", setting.name, earlier)
    runs = [
        Run(
            setting.config | {"seed_everything": seed},
            "fit" if setting.trains else "test",
            folder / folder_name(setting.config["name"]) / f"seed{seed}-{digest}",
        )
        for seed in sweep.seeds
        for setting, digest in zip(checked, digests, strict=True)
    ]
    return Plan(folder, runs, gpus)


def _digest(setting: _Checked) -> str:
    identity = [what_is_trained(setting.config), setting.trains]
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode() + setting.code)
    if root := setting.config["data"]["init_args"].get("root"):
        digest.update(bytes(Path(root).resolve()))
    if checkpoint := setting.config.get("ckpt_path"):
        digest.update(Path(checkpoint).read_bytes())
    return digest.hexdigest()[:10]


def _check_apart(settings: list[Setting], flags: Sequence[str]) -> tuple[list[_Checked], int]:
    """Check in another process, so that this one never pays for importing Lightning."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = processes.start(_check_all, settings, flags, sender)
    sender.close()
    try:
        outcomes = [receiver.recv() for _ in tqdm(settings, "Checking", delay=2, leave=False, disable=None)]
        gpus = receiver.recv()
    except EOFError:
        raise LutbenchError("checking the runs crashed; none was started") from None
    finally:
        process.kill()
        process.join()
    names_by_fault: dict[str, list[str]] = {}
    for setting, outcome in zip(settings, outcomes, strict=True):
        if isinstance(outcome, str):
            names_by_fault.setdefault(outcome, []).append(setting.name)
    if names_by_fault:
        faults = (f"  {'; '.join(names)}: {fault}" for fault, names in names_by_fault.items())
        raise LutbenchError("\n".join(["no run was started, because of:", *faults]))
    return outcomes, gpus


def _check_all(settings: list[Setting], flags: Sequence[str], sender: Connection) -> None:
    import torch

    with tempfile.TemporaryDirectory() as scratch:
        outcomes = (_check(setting, flags, Path(scratch) / "config.yaml") for setting in settings)
        for outcome in outcomes:
            sender.send(outcome)
    sender.send(torch.cuda.device_count())


def _check(setting: Setting, flags: Sequence[str], file: Path) -> _Checked | str:
    from lutbench.experiments.commands import check
    from lutbench.experiments.request import parse_request

    file.write_text(yaml.safe_dump(setting.config | {"name": setting.name}, sort_keys=False), "utf-8")
    args = ["--config", str(file), *flags]
    try:
        config, trainable = check(args)
        checkpoint = parse_request("fit", args).checkpoint
    except (LutbenchError, OSError) as error:
        return str(error)
    except Exception as error:  # A plugin's constructor may raise anything.
        return f"{type(error).__name__}: {error}"
    if setting.test_only and trainable and checkpoint is None:
        return "it is listed under test_only, so it needs a ckpt_path"
    trains = trainable and not setting.test_only
    config |= {"name": setting.name, "test_after_fit": trains}
    if checkpoint:
        config["ckpt_path"] = str(checkpoint.path)
    files = sorted({file for name in class_paths([config["model"], config["data"]]) for file in _source_files(name)})
    return _Checked(config, trains, b"".join(Path(file).read_bytes() for file in files))


def _source_files(name: str) -> Iterator[str]:
    """The files that define the imported plugin of this name and its parents, unless they are built in."""
    classes: list[type[Plugin]] = [Plugin]
    for cls in classes:
        classes += cls.__subclasses__()
        if cls.__name__ == re.split("[.:]", name)[-1] and name_of(cls) == name:
            for parent in cls.__mro__:
                if issubclass(parent, Plugin) and not parent.__module__.startswith("lutbench."):
                    yield inspect.getfile(parent)
