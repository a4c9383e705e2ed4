"""The format and encoder settings that keep the most of a clip."""

import os
import struct
from dataclasses import replace

from lutbench.colour import yuv
from lutbench.media.options import CODECS, DEFAULT_PRESET, PRESETS, Options
from lutbench.media.video.format import VideoFormat


def output_format(source: VideoFormat, codec: str, container: str, options: Options) -> VideoFormat:
    """The source's own format, changed only where the codec, the container's players or an option demand it."""
    depths, chromas = CODECS[codec].depths, CODECS[codec].chromas
    bits = options.bit_depth or next((depth for depth in depths if depth >= source.bits), depths[-1])
    target = replace(source, bits=bits, has_alpha=source.has_alpha and CODECS[codec].has_alpha)
    is_lossless = codec in ("ffv1", "raw")
    if source.matrix == yuv.RGB and (not is_lossless or options.chroma not in (None, "444")):
        matrix = yuv.BT2020 if source.is_hdr else yuv.BT709
        target = replace(target, matrix=matrix, full_range=False, bits=options.bit_depth or min(bits, 10))
        target = target if "420" not in chromas else replace(target, chroma="420")
    # QuickTime and browsers play only 4:2:0 from these two.
    chroma = options.chroma or ("420" if container in ("mp4", "webm") else target.chroma)
    if target.has_alpha and (codec == "prores" or (bits, chroma) == (12, "420")):  # all that FFmpeg has
        chroma = "444"
    target = replace(target, chroma=chroma if chroma in chromas else chromas[0])
    if target.chroma != source.chroma and not is_lossless:
        target = replace(target, siting="left")  # what players assume
    if codec == "dnxhr":
        # Its frames are marked as BT.709, whatever the container says.
        bits, chroma = (8, "422") if options.bit_depth == 8 else (10 if chroma == "444" else bits, target.chroma)
        target = replace(target, matrix=yuv.BT709, bits=bits, chroma=chroma)
    return replace(target, full_range=False, siting="left") if codec in ("prores", "dnxhr") else target


def padded_size(target: VideoFormat, codec: str) -> tuple[int, int]:
    """(width, height) to encode. H.264 and HEVC take only whole chroma samples, in each field."""
    if codec not in ("h264", "hevc"):
        return target.width, target.height
    across = 1 if target.chroma == "444" else 2
    down = (2 if target.chroma == "420" else 1) * (2 if target.field_order and codec == "h264" else 1)
    return target.width + -target.width % across, target.height + -target.height % down


def encoder_options(target: VideoFormat, codec: str, options: Options) -> dict[str, str]:
    crf = CODECS[codec].default_crf if options.crf is None else options.crf
    preset = options.preset or DEFAULT_PRESET
    settings: dict[str, str] = {} if target.chroma == "444" else {"chroma_sample_location": target.siting}
    if target.field_order:
        settings["field_order"] = {"tff": "tt", "bff": "bb"}[target.field_order]
        settings |= {"flags": "+ildct+ilme"} if codec in ("h264", "prores") else {}
    # Encoders hold 50 to 90 MB for each 4K frame in view, so the quick presets look less far ahead there.
    frugal = PRESETS.index(preset) <= PRESETS.index(DEFAULT_PRESET) and target.width * target.height > 4_000_000
    if codec == "h264":
        if frugal and preset == DEFAULT_PRESET:
            settings["x264-params"] = "rc-lookahead=3:sync-lookahead=0:bframes=1"
        return settings | {"crf": f"{crf:g}", "preset": preset}
    if codec == "hevc":
        parameters = ["log-level=none", *_hdr10_parameters(target), *["lossless=1"] * (crf == 0)]
        if frugal:
            parameters += ["rc-lookahead=2", "bframes=1", "ref=1"]
        return settings | {"crf": f"{crf:g}", "preset": preset, "x265-params": ":".join(parameters)}
    speed = len(PRESETS) - 1 - PRESETS.index(preset)
    if codec == "av1":
        os.environ.setdefault("SVT_LOG", "0")  # the only way to stop it printing its settings
        return settings | {"crf": f"{crf:.0f}", "preset": str(speed + 3), "svtav1-params": f"lossless={int(crf == 0)}"}
    if codec == "vp9":
        deadline = "realtime" if speed >= 7 else "good"
        quality = {"crf": f"{crf:.0f}", "b": "0", "lossless": str(int(crf == 0))}
        return settings | quality | {"deadline": deadline, "cpu-used": str(speed), "row-mt": "1"}
    if codec == "prores":
        return settings | {"profile": "4444" if target.chroma == "444" else "hq"}
    if codec == "dnxhr":
        profile = "444" if target.chroma == "444" else "hq" if target.bits == 8 else "hqx"
        return settings | {"profile": f"dnxhr_{profile}"}
    if codec == "raw":
        return settings
    return settings | {"level": "3", "g": "1"}  # every frame a keyframe, in slices that threads share


def _hdr10_parameters(target: VideoFormat) -> list[str]:
    """x265's spelling of the mastering display and light levels."""
    parameters = []
    if target.mastering_display:
        # AVMasteringDisplayMetadata: ten fractions (x and y of R, G, B and white; darkest; brightest), two flags.
        *terms, has_primaries, has_luminance = struct.unpack_from("22i", target.mastering_display)
        if has_primaries and has_luminance:
            units = [50000] * 8 + [10000] * 2
            v = [round(unit * n / d) for unit, n, d in zip(units, terms[::2], terms[1::2], strict=True)]
            display = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})".format(*v)
            parameters.append(f"master-display={display}")
    if target.light_level:
        parameters.append("max-cll={},{}".format(*struct.unpack_from("2I", target.light_level)))
    return parameters
