"""Run folders: every command gets its own, so none overwrites another's files."""

import itertools
from pathlib import Path

from lutbench.experiments.identity import folder_name

DEFAULT_ROOT = Path("runs")


def new_run_folder(root: Path, name: str, command: str) -> Path:
    """Create `root/NAME/COMMAND-N` with the first free N. Safe when several runs start at once."""
    parent = root / folder_name(name)
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = parent / f"{command}-{number}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
