"""Where `stylize` saves its LUTs: one file, or one for each input and each shot."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from lutbench.colour.lookup import check_size
from lutbench.errors import LutbenchError
from lutbench.files import atomic_output
from lutbench.inference.stylist.keyframes import Shot
from lutbench.lut import LUT
from lutbench.lut.value import check_writable
from lutbench.media import Input, check_output

log = logging.getLogger(__name__)

SHOT_LIST_VERSION = 1


class SavedLooks:
    """`look.cube`; for a folder `look-NAME.cube`; for shots `look-001.cube` onwards, listed in `look.json`."""

    def __init__(
        self, path: Path, size: int | None, *, per_file: bool, per_shot: bool, overwrite: bool, protect: Sequence[Path]
    ) -> None:
        self.path, self.size, self.per_file, self.per_shot = path, size, per_file, per_shot
        self.overwrite, self.protect = overwrite, protect
        self.written: list[Path] = []
        check_writable(path)
        if size is not None:
            check_size(size)
        if not per_file:
            check_output(path.with_suffix(".json") if per_shot else path, overwrite, protect)

    def reserve(self, clip: Input, shots: int) -> list[Path]:
        """The files for a clip, once it is known that they may be written. A list of shots comes last."""
        stem = self.path.stem
        if self.per_file:
            stem += f"-{clip.output.stem}"
            if any(path.stem == stem for path in self.written):
                stem += clip.output.suffix
        names = [stem + self.path.suffix]
        if self.per_shot:
            names = [*(f"{stem}-{number + 1:03}{self.path.suffix}" for number in range(shots)), f"{stem}.json"]
        paths = list(map(self.path.with_name, names))
        for path in paths:
            if path.resolve() == clip.output.resolve():
                raise LutbenchError(f"{path} cannot be both the output and the LUT")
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
            with atomic_output(paths[-1]) as partial:
                partial.write_text(json.dumps({"version": SHOT_LIST_VERSION, "shots": rows}, indent=2) + "\n", "utf-8")
            log.info("Saved a LUT for each shot; %s lists their times", paths[-1])
        self.written += paths
