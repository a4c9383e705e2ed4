"""The ffmpeg program as an independent maker and judge of video files, and small LUTs with known answers."""

import functools
import json
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

ACCURATE = "flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp"
PATTERN = "testsrc2=s=96x64:r=25:d=0.4"
SMOOTH = "gradients=s=96x64:r=25:d=0.2:c0=0xB05040:c1=0x4060B0:x0=0:y0=0:x1=95:y1=40:speed=0.05"
HLG = "setparams=color_primaries=bt2020:color_trc=arib-std-b67:colorspace=bt2020nc"


@functools.cache
def _is_recent():
    if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
        return False
    return b"-display_rotation" in subprocess.run(["ffmpeg", "-h", "long"], capture_output=True).stdout


def ffmpeg(*args, program="ffmpeg"):
    if not _is_recent():
        pytest.skip("needs the ffmpeg and ffprobe programs, version 7 or later")
    done = subprocess.run([program, "-v", "error", *map(str, args)], capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def make(path, *args, source=PATTERN, audio=False):
    """A small synthetic clip."""
    sound = ["-f", "lavfi", "-i", "sine=r=48000:d=0.4"] * audio
    ffmpeg("-f", "lavfi", "-i", source, *sound, *args, path)
    return path


def probe(path):
    """What ffprobe finds, with each stream's packets under it."""
    shown = ["-show_streams", "-show_format", "-show_chapters", "-show_packets", "-show_data_hash", "md5"]
    found = json.loads(ffmpeg(*shown, "-of", "json", path, program="ffprobe"))
    for stream in found["streams"]:
        stream["packets"] = [p for p in found.get("packets", []) if p["stream_index"] == stream["index"]]
    for kind in ("video", "audio", "subtitle"):
        found[kind] = [stream for stream in found["streams"] if stream["codec_type"] == kind]
    return found


def times(stream):
    """When each frame is shown, in seconds."""
    shown = (packet for packet in stream["packets"] if "D" not in packet["flags"])
    return sorted(packet["pts"] * Fraction(stream["time_base"]) for packet in shown)


def raw(path, *args, pix_fmt="rgb24", before=()):
    """All decoded samples in one flat array."""
    data = ffmpeg(*before, "-i", path, *args, "-fps_mode", "passthrough", "-pix_fmt", pix_fmt, "-f", "rawvideo", "-")
    return np.frombuffer(data, np.uint16 if pix_fmt.endswith("le") else np.uint8)


def shown(path):
    """The clip as a player shows it, as flat RGB."""
    return raw(path, "-vf", f"scale={ACCURATE}")


def sound(path, track=0):
    """One audio track as (samples, channels) at 48 kHz, where sample 0 is at time 0 on the file's clock."""
    on_the_clock = "aresample=48000:async=1:first_pts=0:min_hard_comp=0.001"
    data = ffmpeg("-copyts", "-i", path, "-map", f"0:a:{track}", "-af", on_the_clock, "-f", "f32le", "-")
    return np.frombuffer(data, "f4").reshape(-1, probe(path)["audio"][track]["channels"])


def psnr(a, b, peak=255):
    error = np.mean((np.ravel(a).astype(np.float32) - np.ravel(b)) ** 2)
    return 10 * np.log10(peak**2 / max(error, 1e-9))


def write_cube(path, function, size=2):
    ramp = np.linspace(0, 1, size)
    rows = [" ".join(map(str, function(r, g, b))) for b in ramp for g in ramp for r in ramp]
    path.write_text("\n".join([f"LUT_3D_SIZE {size}", *rows, ""]))
    return path


def identity_cube(folder):
    return write_cube(folder / "identity.cube", lambda r, g, b: (r, g, b))


def cycle_cube(folder):
    """Red takes green's value, green blue's and blue red's: any swap of axes or channels shows."""
    return write_cube(folder / "cycle.cube", lambda r, g, b: (g, b, r))


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
