"""Find clips in folders, and hold some out for validation."""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path

from lutbench.errors import LutbenchError, unknown
from lutbench.media import list_media, natural_key


def existing_folder(folder: Path) -> Path:
    if not folder.is_dir():
        raise LutbenchError(f"there is no folder {folder}")
    return folder


def subfolder(folder: Path, *names: str) -> Path | None:
    """The subfolder with the first of these names that exists, in any letter case."""
    present = {path.name.lower(): path for path in existing_folder(folder).iterdir() if path.is_dir()}
    return next((present[name.lower()] for name in names if name.lower() in present), None)


def required_subfolder(folder: Path, *names: str) -> Path:
    if (found := subfolder(folder, *names)) is None:
        raise LutbenchError(f"{folder} has no folder named {' or '.join(names)}")
    return found


def sequences_in(folder: Path) -> list[Path]:
    """The subfolders in natural order, less those that systems and archivers add."""
    inner = (path for path in existing_folder(folder).iterdir() if path.is_dir())
    return sorted((path for path in inner if not path.name.startswith((".", "@", "__"))), key=natural_key)


def clips_in(folder: Path) -> dict[str, Path]:
    """A folder's images, videos and subfolders of frames, by name without the suffix, in natural order."""
    found: dict[str, Path] = {}
    for path in sorted([*sequences_in(folder), *list_media(folder)], key=natural_key):
        name = path.name if path.is_dir() else path.stem
        if found.setdefault(name, path) != path:
            raise LutbenchError(f"{found[name]} and {path.name} have the same name: keep one")
    if not found:
        raise LutbenchError(f"{folder} holds no images, videos or folders of frames")
    return found


def held_out(names: Collection[str], share: float, seed: int) -> set[str]:
    """A seeded choice of about `share` of the names: at least one unless `share` is 0, and never all."""
    if share == 0:
        return set()
    if not 0 < share < 1:
        raise LutbenchError(f"the share of clips to hold out must be between 0 and 1, not {share}")
    if len(names) < 2:
        raise LutbenchError(f"too few clips to hold any out of training: only {', '.join(names) or 'none'} left")
    shuffled = sorted(names, key=lambda name: hashlib.sha256(f"{seed}/{name}".encode(errors="replace")).digest())
    return set(shuffled[: min(max(round(share * len(names)), 1), len(names) - 1)])


def validation_names(names: Collection[str], roots: Iterable[Path], share: float, seed: int) -> set[str]:
    """The training clips to validate on: those in the first `validation.txt` of `roots`, else a seeded share."""
    listing = next((path for root in roots if (path := root / "validation.txt").is_file()), None)
    if listing is None:
        return held_out(names, share, seed)
    chosen = set()
    for number, line in enumerate(listing.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        name = line.strip()
        if not name or name.startswith("#"):
            continue
        match = next((form for form in (name, Path(name).stem) if form in names), None)
        if match is None:
            raise LutbenchError(f"{listing}, line {number}: no training clip is named {name!r}")
        chosen.add(match)
    if not 0 < len(chosen) < len(names):
        raise LutbenchError(f"{listing} must name some of the training clips, but not all")
    return chosen


def clips_at(root: Path, paths: Iterable[str]) -> dict[str, Path]:
    """The clips at these paths under `root`, which are given without suffixes, by their last names."""
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        files = clips_in(root / path.parent)
        if path.name not in files:
            raise unknown(f"clip in {root / path.parent}", path.name, files)
        if found.setdefault(path.name, files[path.name]) != files[path.name]:
            raise LutbenchError(f"two of the clips in {root} are named {path.name}")
    return found
