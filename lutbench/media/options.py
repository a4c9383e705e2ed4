"""How output is written, and the codecs to choose from."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal, get_args

from lutbench.errors import LutbenchError, unknown
from lutbench.media.times import Time, read_time

LutKind = Literal["look", "conversion", "native"]
Chroma = Literal["420", "422", "444"]


@dataclass(frozen=True)
class Codec:
    encoder: str
    suffixes: tuple[str, ...]  # the containers that hold it, the usual one first
    depths: tuple[int, ...]
    worst_crf: int | None = None
    default_crf: int | None = None
    has_alpha: bool = False
    chromas: tuple[Chroma, ...] = get_args(Chroma)


CODECS = {
    "h264": Codec("libx264", (".mp4", ".m4v", ".mov", ".mkv"), (8, 10), 51, 16),
    "hevc": Codec("libx265", (".mp4", ".m4v", ".mov", ".mkv"), (8, 10, 12), 51, 16),
    "vp9": Codec("libvpx-vp9", (".webm", ".mp4", ".mkv"), (8,), 63, 16),  # PyAV's build has no deeper
    "av1": Codec("libsvtav1", (".webm", ".mp4", ".mkv"), (8, 10), 63, 16, chromas=("420",)),
    "dnxhr": Codec("dnxhd", (".mov",), (8, 10), chromas=("422", "444")),
    "raw": Codec("rawvideo", (".mkv",), (8, 10, 12, 16), has_alpha=True),
    "prores": Codec("prores_ks", (".mov", ".mkv"), (10,), has_alpha=True, chromas=("422", "444")),
    "ffv1": Codec("ffv1", (".mkv",), (8, 10, 12, 16), has_alpha=True),
}
_ALIASES = {codec.encoder: name for name, codec in CODECS.items()} | {"h265": "hevc", "avc": "h264"}
PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
DEFAULT_PRESET = "veryfast"
PIPE = Path("-")  # standard input or output


def frame_rate(fps: float) -> Fraction:
    """`fps` as a fraction, with 29.97 and its kin meaning exactly 30000/1001."""
    ntsc = Fraction(round(fps * 1.001) * 1000, 1001)
    return ntsc if abs(ntsc - fps) < 0.005 and fps % 1 else Fraction(fps).limit_denominator(1001)


@dataclass(frozen=True)
class Options:
    """The options that `apply`, `enhance` and `stylize` share. None leaves the choice to the input."""

    overwrite: bool = False
    codec: str | None = None
    crf: float | None = None
    preset: str | None = None
    bit_depth: int | None = None
    preview: Time | None = None  # times may also be given as text, as on the command line
    frames: bool = False  # a folder's images are the frames of one clip
    fps: float = 25.0  # of those frames
    progress: bool = True
    start: Time | None = None
    end: Time | None = None  # the first frame that is left out
    lut_kind: LutKind | None = None
    chroma: Chroma | None = None
    split: bool = False  # the left half of the picture stays as it was
    keep_going: bool = False  # write what can be decoded of a damaged video
    recursive: bool = False
    resume: bool = False  # skip the inputs whose outputs exist

    def __post_init__(self) -> None:
        if self.codec is not None:
            name = self.codec.lower().replace(".", "")
            if _ALIASES.get(name, name) not in CODECS:
                raise unknown("codec", self.codec, CODECS)
            object.__setattr__(self, "codec", _ALIASES.get(name, name))
        if self.preset not in (None, *PRESETS):
            raise unknown("preset", self.preset, PRESETS)
        if self.bit_depth not in (None, 8, 10, 12, 16):
            raise LutbenchError(f"--bit_depth must be 8, 10, 12 or 16, not {self.bit_depth}")
        for name in ("preview", "start", "end"):
            if (time := getattr(self, name)) is not None:
                try:
                    object.__setattr__(self, name, read_time(time))
                except ValueError:
                    raise LutbenchError(f"--{name} must be a time like 12.5, 1:05 or 00:01:05:12, not {time}") from None
        if self.lut_kind not in (None, *get_args(LutKind)):
            raise unknown("kind of LUT", self.lut_kind, get_args(LutKind))
        if self.chroma is not None:
            object.__setattr__(self, "chroma", str(self.chroma).replace(":", ""))
            if self.chroma not in get_args(Chroma):
                raise unknown("chroma sampling", self.chroma, get_args(Chroma))
        if not 0.01 <= self.fps <= 1000:
            raise LutbenchError(f"--fps must be from 0.01 to 1000, not {self.fps:g}")

    def codec_for(self, output: Path, bits: int = 8, has_alpha: bool = False) -> str:
        """The codec that was asked for, or the usual one that loses nothing, checked against the options."""
        suffix = ".mkv" if output == PIPE else output.suffix.lower()
        usable = [name for name, codec in CODECS.items() if suffix in codec.suffixes]
        with_alpha = [name for name in reversed(usable) if has_alpha and CODECS[name].has_alpha]
        shallow, deep = ("vp9", "av1") if suffix == ".webm" else ("h264", "hevc")
        usual = deep if (self.bit_depth or bits) > 8 else shallow
        if self.crf is None:
            usual = "raw" if output == PIPE else with_alpha[0] if with_alpha else usual
        name = self.codec or usual
        codec = CODECS[name]
        if name not in usable:
            raise LutbenchError(f"{output}: {suffix} cannot hold {name}; use {' or '.join(codec.suffixes)}")
        if self.bit_depth not in (None, *codec.depths):
            raise LutbenchError(f"{name} is written with {' or '.join(map(str, codec.depths))} bits")
        if self.chroma not in (None, *codec.chromas):
            raise LutbenchError(f"{name} is written with --chroma {' or '.join(codec.chromas)}")
        if (name, self.chroma, self.bit_depth) == ("dnxhr", "444", 8):
            raise LutbenchError("dnxhr is written with 10 bits for --chroma 444")
        if self.crf is not None and codec.worst_crf is None:
            raise LutbenchError(f"--crf does not apply to {name}, whose quality is fixed")
        if self.crf is not None and not 0 <= self.crf <= (codec.worst_crf or 0):
            raise LutbenchError(f"--crf must be from 0 to {codec.worst_crf} for {name}, not {self.crf:g}")
        return name
