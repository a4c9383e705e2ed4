"""Make the README's picture: `python docs/before_after.py`.

The photos come with scikit-image: coffee by Rachel Michetti (CC0), and a rocket by SpaceX (public domain).
"""

from pathlib import Path

import numpy as np

import lutbench
from lutbench.data.darkening import Exposure
from lutbench.data.synthetic import sample_photo
from lutbench.media import read_rgb, write_rgb
from lutbench.training.pictures import captioned_row


def main() -> None:
    enhancer, rng = lutbench.Enhancer(), np.random.default_rng(0)
    rows = []
    for name, stops in (("coffee.png", 6), ("rocket.jpg", 4)):
        dark = Exposure(stops, full_well=10_000, read_noise=2).capture(read_rgb(sample_photo(name)), rng)[:400, :600]
        rows.append(captioned_row({"input (synthetic darkness)": dark, "lutbench enhance": enhancer(dark)}))
    write_rgb(Path(__file__).with_suffix(".jpg"), np.concatenate(rows, axis=1))


if __name__ == "__main__":
    main()
