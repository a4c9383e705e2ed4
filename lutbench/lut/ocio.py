"""The formats that only OpenColorIO reads, as tables."""

import itertools
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lutbench.colour.codes import lattice
from lutbench.colour.lookup import MAX_CUBE_SIZE, MAX_CURVE_SIZE, ColourMap
from lutbench.colour.stages import Stage
from lutbench.errors import LutbenchError

log = logging.getLogger(__name__)

_SUFFIXES = ".cc .ccc .cdl .clf .csp .ctf .cub .itx .look .lut .m3d .mga .spi1d .spi3d .spimtx .vf"
OCIO_SUFFIXES = tuple(_SUFFIXES.split())
_CLOSE_ENOUGH = 1 / 255


def read_with_ocio(path: Path) -> list[Stage]:
    try:
        import PyOpenColorIO as ocio
    except ImportError:
        raise LutbenchError(f"{path}: {path.suffix} needs OpenColorIO: pip install 'lutbench[ocio]'") from None
    try:
        ocio.ClearAllCaches()  # which would hide a change to the file
        transform = ocio.FileTransform(str(path.absolute()), interpolation=ocio.INTERP_LINEAR)
        stages = _tabulate(ocio, list(ocio.Config.CreateRaw().getProcessor(transform).createGroupTransform()), path)
    except (ocio.Exception, ocio.ExceptionMissingFile, UnicodeError) as error:
        raise LutbenchError(f"{path}: OpenColorIO cannot read it: {' '.join(str(error).split())[:400]}") from error
    if not all(np.isfinite(stage.table).all() for stage in stages):
        raise LutbenchError(f"{path} gives NaN or infinity for some colours from 0 to 1")
    return stages


def _tabulate(ocio: Any, steps: list[Any], path: Path) -> list[Stage]:
    """Curves, a cube, or a shaper and a cube, for inputs from 0 to 1. A file's own cube keeps its points."""

    def processor(some: Sequence[Any]) -> Any:
        return ocio.Config.CreateRaw().getProcessor(ocio.GroupTransform(list(some)))

    def run(some: Sequence[Any], colours: np.ndarray) -> np.ndarray:
        result = colours.copy()
        processor(some).getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS).applyRGB(result)
        return result

    shaper = list(itertools.takewhile(lambda step: not processor([step]).hasChannelCrosstalk(), steps))
    rest = steps[len(shaper) :]
    ramp = np.repeat(np.linspace(0, 1, MAX_CURVE_SIZE, dtype=np.float32)[:, None], 3, axis=1)
    if not rest:
        return [Stage(run(shaper, ramp))]
    if isinstance(rest[0], ocio.Lut3DTransform):
        first, cells = [Stage(run(shaper, ramp))] if shaper else [], rest[0].getGridSize() - 1
    else:
        first, rest, cells = [], steps, 1
    probes = np.random.default_rng(0).random((20_000, 3), np.float32)
    expected = np.clip(run(steps, probes), 0, 1)
    for least in (1, 64, 128):
        size = min(cells * math.ceil(least / cells) + 1, MAX_CUBE_SIZE)
        stages = [*first, Stage(run(rest, lattice(size)))]
        error = np.abs(np.clip(ColourMap(tuple(stages)).apply(probes), 0, 1) - expected).max()
        if error < (1e-4 if least == 1 else _CLOSE_ENOUGH):
            return stages
    log.warning("%s: as a table of %d points it is off by up to %.0f of 255 codes", path, size, 255 * error)
    return stages
