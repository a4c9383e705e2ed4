"""One run of a sweep: its folder, its state, and the process that carries it out."""

import logging
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml
from filelock import FileLock

from lutbench.errors import LutbenchError
from lutbench.experiments.results import read_result
from lutbench.files import atomic_output

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """One setting with one seed. The folder's name holds the config's digest, so a change gets a new one."""

    config: dict[str, Any]
    command: Literal["fit", "test"]
    folder: Path

    @property
    def label(self) -> str:
        return f"{self.config['name']}, seed {self.config['seed_everything']}"

    @property
    def result(self) -> Path:
        return self.folder / "result.json"

    @property
    def log(self) -> Path:
        return self.folder / "output.log"

    @property
    def arguments(self) -> list[str]:
        """The arguments of `lutbench` that carry out or resume this run, once it is prepared."""
        return [self.command, "--config", str(self.folder / "request.yaml"), "--run_dir", str(self.folder)]

    @property
    def on_one_device(self) -> bool:
        return self.config["trainer"].get("devices") in (1, "1")

    def state(self) -> Literal["finished", "reusable", "interrupted", "new"]:
        if _is_finished(self.folder):
            return "finished"
        if self._twin() is not None:
            return "reusable"
        return "interrupted" if self.log.exists() or (self.folder / "last.ckpt").exists() else "new"

    def prepare(self) -> None:
        config = dict(self.config)
        if (self.folder / "last.ckpt").exists():
            config.pop("ckpt_path", None)  # That was only where the run began.
        with atomic_output(self.folder / "request.yaml") as partial:
            partial.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), "utf-8")

    def reuse(self) -> None:
        """Copy the same run from another sweep or variant, or just rename it if it is in this folder."""
        twin = self.folder if _is_finished(self.folder) else self._twin()
        assert twin is not None
        result, name = read_result(twin / "result.json"), self.config["name"]
        if twin != self.folder:
            log.info("%s: reusing %s", self.label, twin)
            left_out = shutil.ignore_patterns("result.json", "request.yaml", ".*", "wandb")
            shutil.copytree(twin, self.folder, ignore=left_out, dirs_exist_ok=True)
        elif result.name == name:
            return
        result.model_copy(update={"name": name, "config": result.config | {"name": name}}).save(self.result)

    def execute(self) -> None:
        """Run in this process, which is given over to it: all its output goes to the log from here on."""
        from lutbench.cli import main

        with self.log.open("ab") as file:
            for stream in (1, 2):
                os.dup2(file.fileno(), stream)
        # The same sweep may be running twice. The second then waits here, and finds the run finished.
        with FileLock(self.folder / ".lock"):
            if _is_finished(self.folder):
                return
            self.prepare()
            if self.on_one_device:
                main(self.arguments)
            else:
                # For each further device Lightning repeats the command line, so that must be this run's.
                subprocess.run([sys.executable, "-m", "lutbench", *self.arguments], check=False)
        sys.stdout.flush()

    def last_words(self) -> str:
        lines = self.log.read_text("utf-8", "replace").strip().splitlines() if self.log.exists() else []
        return lines[-1].removeprefix("lutbench: error: ") if lines else "it printed nothing"

    def _twin(self) -> Path | None:
        twins = sorted(self.folder.parents[2].glob(f"*/*/{self.folder.name}"))
        return next(filter(_is_finished, twins), None)


def _is_finished(folder: Path) -> bool:
    """The result is the last thing that a run writes."""
    try:
        read_result(folder / "result.json")
    except (LutbenchError, FileNotFoundError):
        return False
    return True
