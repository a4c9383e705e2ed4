"""`lutbench stylize`: give a video, a photo or a folder the look of a photo."""

from pathlib import Path

from lutbench.cli.options import add_device, add_media_arguments, add_trust, media_options, time
from lutbench.cli.parsing import Parser
from lutbench.inference.stylist.modes import MODES
from lutbench.media.times import Time
from lutbench.memory import reuse_freed_memory


def main(args: list[str]) -> None:
    about = "Give a video or photos the look of a photo. If OUTPUT is a .cube file, only the LUT is written."
    parser = Parser("lutbench stylize", description=about)
    add = parser.add_argument
    add(
        "--style",
        action="append",
        required=True,
        metavar="FILE",
        help="the photo, video or folder whose look to take; may be repeated",
    )
    add(
        "--mode",
        choices=MODES,
        help="look: the grade that the style carries, for any shot; palette: the style's own colours; match: the same "
        "scene from another camera; auto (the default): match if it can, else the look and some of the palette",
    )
    add_media_arguments(parser)
    add("--save_lut", metavar="FILE.cube", help="also write the LUT; one for each shot, and each file of a folder")
    add("--lut_size", type=int, metavar="N", help="its points on each axis (default: 33, or 65 with --input_lut)")
    add("--per_shot", action="store_true", help="find the cuts, and balance each shot under the one look")
    add(
        "--keyframe",
        type=keyframe,
        action="append",
        default=[],
        metavar="TIME_OR_IMAGE",
        help="fit the look to this frame; may be repeated (default: frames that cover the clip's colours)",
    )
    add("--mask", metavar="FILE", help="an image or a matte video that is white where the look applies")
    add("--input_lut", metavar="FILE", help="convert the footage first, as from log or HDR; it goes into the saved LUT")
    add("--enhance", action="store_true", help="brighten and denoise first, as `lutbench enhance` does")
    method = parser.add_argument_group("method")
    add = method.add_argument
    add("--method", default="nlut", help="nlut (default), or one with no weights: mkl, reinhard, identity")
    add("--ckpt_path", metavar="FILE", help="any NLUT checkpoint (default: the shipped nlut/look)")
    add("--config", action="append", default=[], metavar="NAME_OR_FILE", help="lay over its config, as nlut/pure")
    add("--steps", type=int, metavar="N", help="steps of test-time training (default: the config's)")
    add("--seed", type=int, default=0, help="(default: %(default)s)")
    add_device(method)
    add_trust(method)
    given = parser.parse_args(args)
    options = media_options(given)

    from lutbench.inference.stylist.job import stylize

    reuse_freed_memory()
    stylize(
        given.input,
        given.output,
        given.style,
        mode=given.mode,
        strength=given.strength,
        save_lut=given.save_lut,
        lut_size=given.lut_size,
        keyframes=given.keyframe,
        per_shot=given.per_shot,
        mask=given.mask,
        input_lut=given.input_lut,
        enhance=given.enhance,
        method=given.method,
        ckpt_path=given.ckpt_path,
        config=given.config,
        steps=given.steps,
        seed=given.seed,
        device=given.device,
        trust=given.trust,
        options=options,
    )


def keyframe(text: str) -> Time | Path:
    """A time if the text reads as a time, and otherwise a file."""
    try:
        return time(text)
    except ValueError:
        return Path(text)
