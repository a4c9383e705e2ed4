"""The format and encoder settings that keep the most of a clip."""

import os
import struct
from dataclasses import replace

from lutbench.colour import yuv
from lutbench.media.options import CODECS, DEFAULT_PRESET, PRESETS, Options
from lutbench.media.video.format import VideoFormat


def output_format(source: VideoFormat, codec: str, options: Options) -> VideoFormat:
    """The source's own format, changed only where the codec or an option demands it."""
    depths = CODECS[codec].depths
    bits = options.bit_depth or next((depth for depth in depths if depth >= source.bits), depths[-1])
    target = replace(source, bits=bits, has_alpha=source.has_alpha and CODECS[codec].has_alpha)
    if codec == "ffv1":
        # FFmpeg has no 12-bit 4:2:0 with alpha.
        return replace(target, chroma="444") if target.has_alpha and bits == 12 else target
    if source.matrix == yuv.RGB:
        matrix = yuv.BT2020 if source.is_hdr else yuv.BT709
        target = replace(target, matrix=matrix, full_range=False, chroma="420", siting="center")
        target = replace(target, bits=options.bit_depth or min(bits, 10))
    is_odd = source.width % 2 or source.height % 2
    if codec == "prores":
        is_full = is_odd or source.chroma == "444" or target.has_alpha
        return replace(target, chroma="444" if is_full else "422", full_range=False, siting="left")
    if codec == "av1":
        return replace(target, chroma="420")  # all that SVT-AV1 writes
    return replace(target, chroma="444") if is_odd else target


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
