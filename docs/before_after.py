"""Make the README's animation: `python docs/before_after.py cockatoo.mp4`.

The clip comes with imageio (in Debian's python3-imageio), under the licence in before_after.txt. The style comes with
scikit-image: coffee, by Rachel Michetti (CC0).
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import lutbench
from lutbench.data import ArrayFrames
from lutbench.data.compression import CompressedFrames
from lutbench.data.darkening import DarkenedFrames, Exposure
from lutbench.data.synthetic import sample_photo
from lutbench.footage.thumbnails import resized
from lutbench.inference.stylist import Stylist
from lutbench.media import open_frames, read_rgb
from lutbench.training.pictures import captioned_row

START, FRAMES, RATE = 240, 40, 20


def main(clip: Path) -> None:
    bright = np.stack([resized(frame, (360, 640)) for frame in open_frames(clip).read(START, FRAMES)])
    camera = Exposure(stops=4.5, full_well=10_000, read_noise=2, grain=0.6)
    dark = CompressedFrames(DarkenedFrames(ArrayFrames(bright), camera, [0]), crf=14).make()
    enhanced = lutbench.Enhancer()(dark, RATE)
    style = read_rgb(sample_photo("coffee.png"))
    graded = Stylist.load().lut([enhanced[FRAMES // 2]], style).apply(enhanced)
    graded[:, -108:-8, -158:-8] = resized(style, (100, 150))

    captions = "input (synthetic darkness)", "lutbench enhance", "then lutbench stylize"
    rows = (
        captioned_row({caption: resized(frame, (216, 384)) for caption, frame in zip(captions, frames, strict=True)})
        for frames in zip(dark, enhanced, graded, strict=True)
    )
    first, *rest = map(Image.fromarray, rows)
    first.save(
        Path(__file__).with_suffix(".webp"), append_images=rest, save_all=True, duration=1000 // RATE, quality=85
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
