"""Apply LUTs to a video, a photo or a folder."""

import functools
import os
from collections.abc import Sequence
from dataclasses import replace

from lutbench.colour.lookup import Interpolation
from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.lut.value import LUT, read_lut
from lutbench.media import Options, Rendered, Source, render
from lutbench.media.options import LutKind

Luts = LUT | StrPath | Sequence[LUT | StrPath]


def apply(
    input: Source,
    output: StrPath | None = None,
    lut: Luts = (),
    *,
    strength: float = 1.0,
    interpolation: Interpolation | None = None,
    lut_kind: LutKind | None = None,
    options: Options | None = None,
) -> Rendered:
    """Write `input` through LUTs and return the files written; with no `output`, return the picture.

    Args:
        input: A video, a photo or a folder of them. A photo may also be an array or an image of Pillow's.
        output: The file or folder to write.
        lut: A LUT or its file, or a list of them to apply in order.
        strength: 0 changes nothing and 1 is the full LUT.
        interpolation: `trilinear` or `tetrahedral`; by default the first LUT's own, which for a file is trilinear.
        lut_kind: What the LUT expects of HDR or BT.2020 footage: `look`, `conversion` or `native`.
        options: Overwriting, the video codec, previews and so on.
    """
    options = options or Options()
    whole, files = gather(lut)
    whole = whole.using(interpolation or whole.interpolation).blend(strength)
    return render(input, output, whole, replace(options, lut_kind=lut_kind or options.lut_kind), protect=files)


def gather(luts: Luts) -> tuple[LUT, list[StrPath]]:
    """LUTs and LUT files as one LUT, and the files among them."""
    parts = list(luts) if isinstance(luts, Sequence) and not isinstance(luts, str) else [luts]
    if not parts or not all(isinstance(part, LUT | str | os.PathLike) for part in parts):
        raise LutbenchError('give lut= a LUT, a file or a list of them, as in lut="film.cube"')
    whole = functools.reduce(LUT.then, (part if isinstance(part, LUT) else read_lut(part) for part in parts))
    return whole, [part for part in parts if not isinstance(part, LUT)]
