"""`lutbench enhance`: brighten a dark video, photo or folder."""

import math

from lutbench.cli.options import add_device, add_media_arguments, add_trust, media_options, strength
from lutbench.cli.parsing import Parser
from lutbench.memory import reuse_freed_memory


def main(args: list[str]) -> None:
    parser = Parser("lutbench enhance", description="Brighten a dark video, photo or folder.")
    add_media_arguments(parser)
    add = parser.add_argument
    add("--ckpt_path", metavar="FILE", help="any low-light checkpoint (default: the shipped wavelut/fast)")
    add("--exposure", type=stops, default=0.0, metavar="STOPS", help="on top of the automatic level, from -4 to 4")
    denoising = parser.add_mutually_exclusive_group().add_argument
    denoising("--denoise", type=strength, default=1.0, metavar="AMOUNT", help="from 0 to 1 (default: 1)")
    denoising("--no_denoise", action="store_true", help="the same as --denoise 0: quicker, and the grain stays")
    add("--input_lut", metavar="FILE", help="a conversion to apply first, such as a camera's from log")
    add("--lut", action="append", default=[], metavar="FILE", help="a look to apply afterwards; repeat it for more")
    add("--save_lut", metavar="FILE.cube", help="also write a LUT that approximates the longest shot")
    add_device(parser)
    add_trust(parser)
    given = parser.parse_args(args)
    options = media_options(given)

    from lutbench.inference.enhancer.job import enhance

    reuse_freed_memory()
    enhance(
        given.input,
        given.output,
        ckpt_path=given.ckpt_path,
        strength=given.strength,
        exposure=given.exposure,
        denoise=0 if given.no_denoise else given.denoise,
        input_lut=given.input_lut or (),
        lut=given.lut,
        save_lut=given.save_lut,
        device=given.device,
        trust=given.trust,
        options=options,
    )


def stops(text: str) -> float:
    value = float(text)
    if math.isnan(value):
        raise ValueError(text)
    return value
