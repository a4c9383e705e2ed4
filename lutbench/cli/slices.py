"""`lutbench slices`: draw the 4D LUT and the prior map that a model predicts for a picture."""

import logging
from pathlib import Path

from lutbench.cli.options import add_trust
from lutbench.cli.parsing import Parser

log = logging.getLogger(__name__)


def main(args: list[str]) -> None:
    parser = Parser("lutbench slices", description="Draw the slices of a model's 4D LUT, and its prior map.")
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a picture, or a video, whose middle frame is taken")
    add("output", type=Path, metavar="OUTPUT", help="a .png, .pdf or .svg file")
    add("--ckpt_path", default="wavelut/fast", metavar="FILE", help="a model with a prior (default: %(default)s)")
    add("--overwrite", action="store_true", help="replace OUTPUT")
    add_trust(parser)
    options = parser.parse_args(args)

    from lutbench.experiments.paper.slices import plot_slices
    from lutbench.lut.plot import save_figure
    from lutbench.media import check_output, open_frames
    from lutbench.models import load_network

    check_output(options.output, options.overwrite, [options.input])
    frames = open_frames(options.input, visible=True)
    network = load_network(options.ckpt_path, options.trust)
    save_figure(plot_slices(network, frames.read(len(frames) // 2, 1)[0]), options.output)
    log.info("Wrote %s", options.output)
