"""`lutbench enhance`: brighten a dark video, photo or folder."""

import argparse

from lutbench.cli.options import add_device, add_media_arguments, add_trust, media_options
from lutbench.memory import reuse_freed_memory


def main(args: list[str]) -> None:
    parser = argparse.ArgumentParser("lutbench enhance", description="Brighten a dark video, photo or folder.")
    add_media_arguments(parser)
    add = parser.add_argument
    add("--ckpt_path", metavar="FILE", help="any low-light checkpoint (default: the shipped wavelut/fast)")
    add("--no_denoise", action="store_true", help="skip the denoiser: quicker, and the grain stays")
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
        denoise=not given.no_denoise,
        save_lut=given.save_lut,
        device=given.device,
        trust=given.trust,
        options=options,
    )
