"""A camera that is given less light."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lutbench.colour import srgb
from lutbench.colour.codes import to_dtype, to_unit
from lutbench.data.derived import DerivedFrames
from lutbench.media import Frames


@dataclass(frozen=True)
class Exposure:
    """One shot's settings."""

    #: Halvings of the light.
    stops: float
    #: Electrons collected at white. Fewer give more shot noise.
    full_well: float
    #: Standard deviation of the read noise, in electrons.
    read_noise: float
    #: Blur of the noise, in pixels, such as demosaicing causes.
    grain: float = 0.0
    #: The code value of black: above 0 it is hazy and a little tinted, below 0 shadows are crushed.
    black_level: float = 0.0
    #: The haze's strength in red, green and blue.
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    #: JPEG quality, or None for no compression.
    quality: int | None = None
    #: How much of the noise's colour is left, as a camera's own filtering would leave it.
    colour_noise: float = 1.0
    #: The power that turns the well-lit picture into light; None is sRGB's curve. Higher gives harder shadows.
    gamma: float | None = None

    def capture(self, frame: np.ndarray, rng: np.random.Generator, lighting: np.ndarray | float = 1.0) -> np.ndarray:
        """An `(H, W, 3)` sRGB frame as this exposure would record it in 8 bits. `lighting` multiplies its light."""
        import cv2

        light = srgb.to_linear(to_unit(frame)) if self.gamma is None else to_unit(frame) ** np.float32(self.gamma)
        electrons = light * (lighting * np.float32(self.full_well / 2**self.stops))
        noise: np.ndarray = rng.standard_normal(frame.shape, np.float32)
        if self.grain:
            taps: np.ndarray = cv2.getGaussianKernel(5, self.grain)
            taps /= np.linalg.norm(taps)  # so that the noise keeps its strength
            noise = cv2.sepFilter2D(noise, -1, taps, taps)
        if self.colour_noise != 1:
            noise = cv2.transform(noise, self.colour_noise * np.eye(3) + (1 - self.colour_noise) / 2)
        # Shot noise is Poisson, whose variance is its mean; a Gaussian stands in for it.
        electrons += noise * np.sqrt(electrons + np.float32(self.read_noise**2))
        signal = srgb.to_signal(np.clip(electrons / np.float32(self.full_well), 0, 1))
        if self.black_level:
            black = np.array(self.tint if self.black_level > 0 else 1, np.float32) * np.float32(self.black_level / 255)
            signal += black * (1 - signal)
        codes = to_dtype(signal, np.uint8)
        if self.quality is None:
            return codes
        _, encoded = cv2.imencode(".jpg", codes[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, self.quality])
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))[..., ::-1]


class DarkenedFrames(DerivedFrames):
    """A clip under one exposure. Each frame has its own noise, the same at every read."""

    def __init__(self, original: Frames, exposure: Exposure, seed: Sequence[int]) -> None:
        super().__init__(original)
        self.exposure, self.seed = exposure, seed

    def derive(self, frame: np.ndarray, index: int) -> np.ndarray:
        return self.exposure.capture(frame, np.random.default_rng([*self.seed, index + 1]), self.light(index))

    def light(self, index: int) -> np.ndarray | float:
        """How one frame is lit, `(H, W, 1)`, as a multiple of the exposure's light."""
        return 1.0
