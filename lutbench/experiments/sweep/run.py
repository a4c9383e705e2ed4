"""One run of a sweep: its folder, its state, and the process that carries it out."""

import logging
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from lutbench.errors import LutbenchError
from lutbench.experiments.results import SUPERSEDED, read_result
from lutbench.files import write_file
from lutbench.spec.yaml_files import yaml_text

log = logging.getLogger(__name__)

TEST_CONFIG = "test.yaml"
# Each is the last thing that its step writes. The second holds the test's digest.
_TRAINED, _TESTED = "trained.txt", "tested.txt"


@dataclass(frozen=True)
class Test:
    """One scoring of a run's weights."""

    config: dict[str, Any]
    #: Its folder, within the run's.
    place: str
    #: Of its config, code and data. When that changes the test is repeated, and the training is not.
    digest: str

    @property
    def name(self) -> str:
        return self.config["name"]

    def result(self, run_folder: Path) -> Path:
        return run_folder / self.place / "result.json"

    def is_current(self, run_folder: Path) -> bool:
        try:
            read_result(self.result(run_folder))
            return (run_folder / self.place / _TESTED).read_text() == self.digest
        except (LutbenchError, FileNotFoundError):
            return False

    def is_finished(self, run_folder: Path) -> bool:
        lacks_outputs = self.config.get("save_outputs") and not (run_folder / self.place / "outputs").is_dir()
        return self.is_current(run_folder) and not lacks_outputs


@dataclass(frozen=True)
class Run:
    """One setting with one seed. Its folder's name holds digests of what training depends on."""

    config: dict[str, Any]
    trains: bool
    folder: Path
    tests: list[Test]
    variant: str
    #: In a grid that picks its best: the test on validation data that comes first.
    trial: Test | None

    @property
    def name(self) -> str:
        return self.config["name"]

    @property
    def label(self) -> str:
        return f"{self.name}, seed {self.config['seed_everything']}"

    @property
    def log(self) -> Path:
        return self.folder / "output.log"

    @property
    def on_one_device(self) -> bool:
        return self.config["trainer"].get("devices", 1) in (1, "1")

    def before_the_pick(self) -> "Run":
        """The run as far as it goes until its grid has picked a point."""
        return replace(self, tests=[self.trial]) if self.trial else self

    def state(self) -> Literal["finished", "reusable", "trained", "interrupted", "new"]:
        if self._is_finished(self.folder):
            return "finished"
        if self._twin() is not None:
            return "reusable"
        if self._is_trained(self.folder):
            return "trained"
        return "interrupted" if self.log.exists() or (self.folder / "last.ckpt").exists() else "new"

    def prepare(self) -> None:
        """Take what another sweep or variant has done of the same run, and write the configs of the rest."""
        if not self._is_finished(self.folder) and (twin := self._twin()):
            self._copy(twin)
        for test in self.tests:
            if test.is_current(self.folder) and read_result(test.result(self.folder)).name != test.name:
                self._take_result(test, self.folder)
        config = dict(self.config)
        if self.trains and (self.folder / "last.ckpt").exists():
            config.pop("ckpt_path", None)  # That was only where the run began.
        write_file(self.folder / "request.yaml", yaml_text(config))

    def execute(self) -> None:
        """Run in this process, which is given over to it: all its output goes to the log from here on."""
        with self.log.open("ab") as file:
            for stream in (1, 2):
                os.dup2(file.fileno(), stream)
        os.environ.setdefault("WANDB_RUN_GROUP", self.folder.parents[1].name)
        # The same sweep may be running twice. The second then waits here, and finds the run finished.
        with FileLock(self.folder / ".lock"):
            self.prepare()
            if self.trains and not self._is_trained(self.folder):
                if not self._step("fit", self.folder / "request.yaml"):
                    return
                write_file(self.folder / _TRAINED, "")
            for test in self.tests:
                if not test.is_finished(self.folder) and not self._test(test):
                    return

    def last_words(self) -> str:
        lines = self.log.read_text("utf-8", "replace").strip().splitlines() if self.log.exists() else []
        return lines[-1].removeprefix("lutbench: error: ") if lines else "it printed nothing"

    def _test(self, test: Test) -> bool:
        folder = self.folder / test.place
        (folder / _TESTED).unlink(missing_ok=True)
        for older in ("outputs", "pictures/test"):
            shutil.rmtree(folder / older, ignore_errors=True)
        config = test.config | {key: self.config[key] for key in ("seed_everything", "ckpt_path") if key in self.config}
        if self.trains:
            best = self.folder / "best.ckpt"
            config["ckpt_path"] = str(best if best.exists() else self.folder / "last.ckpt")
        write_file(folder / TEST_CONFIG, yaml_text(config))
        if done := self._step("test", folder / TEST_CONFIG):
            write_file(folder / _TESTED, test.digest)
        return done

    def _step(self, command: str, config: Path) -> bool:
        from lutbench.experiments.sweep import step

        try:
            if self.on_one_device:
                return step.carry_out(command, config) == 0
            # For each further device Lightning repeats the command line, so that must be this step's.
            testing = ["lutbench", "test", "--config", str(config), "--run_dir", str(config.parent)]
            arguments = testing if command == "test" else [step.__name__, str(config)]
            return subprocess.run([sys.executable, "-m", *arguments], check=False).returncode == 0
        finally:
            sys.stdout.flush()

    def _is_trained(self, folder: Path) -> bool:
        return self.trains and (folder / _TRAINED).exists()

    def _is_finished(self, folder: Path) -> bool:
        return all(test.is_finished(folder) for test in self.tests)

    def _twin(self) -> Path | None:
        """A folder of the same run that is further on, unless this one has weights of its own."""
        if self._is_trained(self.folder):
            return None
        twins = sorted(self.folder.parents[2].glob(f"*/*/{self.folder.name}"))
        return next(filter(self._is_finished, twins), None) or next(filter(self._is_trained, twins), None)

    def _copy(self, twin: Path) -> None:
        log.info("%s: reusing %s", self.label, twin)
        left_out = shutil.ignore_patterns("result.json", _TRAINED, _TESTED, SUPERSEDED, ".*", "wandb")
        shutil.copytree(twin, self.folder, ignore=left_out, dirs_exist_ok=True)
        if self.trains:
            write_file(self.folder / _TRAINED, "")
        for test in filter(None, [self.trial, *self.tests]):
            if test.is_current(twin):
                self._take_result(test, twin)

    def _take_result(self, test: Test, source: Path) -> None:
        result = read_result(test.result(source))
        renamed = result.model_copy(update={"name": test.name, "config": result.config | {"name": test.name}})
        renamed.save(test.result(self.folder))
        write_file(self.folder / test.place / _TESTED, test.digest)
