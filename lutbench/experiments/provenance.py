"""Where a result came from: the code, the command and the hardware."""

import json
import os
import platform
import re
import shlex
import subprocess
import sys
from importlib import metadata
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
_SHAPES_RESULTS = ("lutbench", "ext", "configs", "plugins", "leaderboard/sweeps", "leaderboard/reproduce")


def command_line() -> str:
    program = Path(sys.argv[0])
    is_lutbench = "lutbench" in (program.stem, program.parent.name)
    return shlex.join([*(["lutbench"] if is_lutbench else ["python", program.name]), *sys.argv[1:]])


def commit() -> str | None:
    """The commit of lutbench itself, with `-dirty` if it was edited; None for a plain release."""
    if not (CHECKOUT / ".git").exists():
        origin = json.loads(metadata.distribution("lutbench").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    try:
        head = _git("rev-parse", "--short=12", "HEAD")
        return f"{head}-dirty" if _git("status", "--porcelain", *_SHAPES_RESULTS) else head
    except (OSError, subprocess.CalledProcessError):
        return None


def hardware(device: str) -> str:
    """The processor that `device` stands for and, for a CPU, how many threads torch uses."""
    import torch

    if device.startswith("cuda"):
        return torch.cuda.get_device_name(device)
    name = platform.processor() or platform.machine()
    if sys.platform == "linux" and (found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())):
        name = found[1]
    threads = torch.get_num_threads()
    return f"{name}, {threads} thread{'s' * (threads > 1)}" if device == "cpu" else f"{name}, {device}"


def _git(*args: str) -> str:
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(["git", *args], cwd=CHECKOUT, env=environment, capture_output=True, text=True, check=True)
    return done.stdout.strip()
