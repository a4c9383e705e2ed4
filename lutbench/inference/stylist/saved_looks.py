"""Where `stylize` saves its LUTs: one file, or one for each input and each shot."""

import functools
import json
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lutbench.colour.lookup import check_size
from lutbench.errors import LutbenchError
from lutbench.files import write_file
from lutbench.inference.stylist.keyframes import Shot
from lutbench.lut import LUT
from lutbench.lut.value import check_writable
from lutbench.media import Input, check_output, list_media

log = logging.getLogger(__name__)

SHOT_LIST_VERSION = 1


class SavedLooks:
    """`look.cube`; for a folder `look-NAME.cube`; for shots `look-001.cube` onwards, listed in `look.json`."""

    def __init__(
        self,
        path: Path,
        size: int | None,
        *,
        folder: Path | None,
        per_shot: bool,
        overwrite: bool,
        protect: Sequence[Path],
    ) -> None:
        self.path, self.size, self.folder, self.per_shot = path, size, folder, per_shot
        self.overwrite, self.protect = overwrite, protect
        self.written: list[Path] = []
        self._stems = functools.cache(lambda inner: Counter(path.stem.casefold() for path in list_media(inner)))
        check_writable(path)
        if size is not None:
            check_size(size)
        if folder is None:
            check_output(path.with_suffix(".json") if per_shot else path, overwrite, protect)

    def reserve(self, clip: Input, shots: int) -> list[Path]:
        """The files for a clip, once it is known that they may be written. A list of shots comes last."""
        stem = self.path.stem
        if self.folder is not None:
            # The name depends on the input alone, so a resumed run cannot replace another file's LUT.
            inside = clip.path.relative_to(self.folder)
            has_twin = self._stems(clip.path.parent)[inside.stem.casefold()] > 1
            stem = "-".join([stem, *(inside if has_twin else inside.with_suffix("")).parts])
        names = [stem + self.path.suffix]
        if self.per_shot:
            names = [*(f"{stem}-{number + 1:03}{self.path.suffix}" for number in range(shots)), f"{stem}.json"]
        paths = list(map(self.path.with_name, names))
        for path in paths:
            if path.resolve() == clip.output.resolve():
                raise LutbenchError(f"{path} cannot be both the output and the LUT")
            if path in self.written:
                raise LutbenchError(f"{path} would be the LUT of {clip.path} and of another file: rename one")
            check_output(path, self.overwrite, [clip.path, *self.protect])
        return paths

    def write(self, paths: Sequence[Path], shots: Sequence[Shot], luts: Sequence[LUT]) -> None:
        for path, lut in zip(paths, luts, strict=False):
            lut.write(path, self.size)
        if self.per_shot:
            rows = [
                {
                    "lut": path.name,
                    "first_frame": shot.start,
                    "last_frame": shot.stop - 1,
                    "start_seconds": round(shot.start_time, 6),
                    "end_seconds": round(shot.stop_time, 6),
                }
                for path, shot in zip(paths, shots, strict=False)
            ]
            write_file(paths[-1], json.dumps({"version": SHOT_LIST_VERSION, "shots": rows}, indent=2) + "\n")
            log.info("Saved a LUT for each shot; %s lists their times", paths[-1])
        self.written += paths
