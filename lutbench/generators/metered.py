"""A light generator that sets exposure as a camera does: it meters the scene, and chooses a level for it."""

import math

import torch
from torch import Tensor, nn

from lutbench.generators.base import MeteringGenerator
from lutbench.generators.meter import CAST, READINGS, levels, read_light
from lutbench.ops.dwt import filter_bank
from lutbench.ops.tables import Prediction, smoothstep

CURVE_POINTS = 256
"""One for each 8-bit code."""

GAMMA = 2.2
"""Stops of light for each doubling of a code value."""

_CODE = 1 / 255
_TONE, _BASES, _CASTS = 5, 4, 2


class MeteredLUT(MeteringGenerator):
    """Predicts the level that a scene should have, a tone curve that reaches it, and the weights of 4D basis LUTs.

    The level is chosen from readings that exposure hardly changes, and the curve's gain is solved to reach it. So
    a darker copy of a scene comes out no brighter, but for `tolerance`. Black and white stay as they are,
    and a grey picture stays grey.

    Args:
        size: Grid points on each of the four axes.
        width: Hidden units.
        wavelet: Any discrete PyWavelets name.
        thumbnail: Side of the copy of the whole frame that is looked at.
        dropout: Dropout on the hidden units.
        jitter: Noise on the standardised readings in training, against learning the few real scenes by heart.
        tolerance: A scene this many 8-bit codes under its level is left alone; from 5 times that it is fully lifted.
        gain_per_code: The most gain for each 8-bit code of contrast past the first, so that murk is not blown up.
        highlight_slope: The input's share in the curve, so that lamps and captions are compressed but never clipped.
        least_fading: The least share of colour that is taken out of lifted areas that were all but black.
    """

    def __init__(
        self,
        size: int = 9,
        width: int = 64,
        wavelet: str = "haar",
        thumbnail: int = 64,
        dropout: float = 0.1,
        jitter: float = 0.12,
        tolerance: float = 5.0,
        gain_per_code: float = 3.0,
        highlight_slope: float = 0.06,
        least_fading: float = 0.85,
    ) -> None:
        super().__init__()
        filter_bank(wavelet)
        if size < 2 or min(tolerance, gain_per_code) <= 0 or not 0 < highlight_slope < 1:
            raise ValueError("size must be at least 2, highlight_slope in (0, 1), and the other limits above 0")
        self.size, self.wavelet, self.thumbnail = size, wavelet, thumbnail
        self.tolerance, self.gain_per_code, self.highlight_slope = tolerance, gain_per_code, highlight_slope
        self.least_fading = least_fading
        # Given the cast, they would learn the training scenes by their colours.
        self.level = _Regressor(READINGS - CAST - 1, width, 1, dropout, jitter)
        self.shape = _Regressor(READINGS - CAST, width, _TONE + _BASES + _CASTS, dropout, jitter)

    def meter(self, frames: Tensor) -> Tensor:
        return read_light(frames.float(), self.wavelet)

    def expose(self, readings: Tensor, stops: float = 0.0) -> Prediction:
        bins, quantiles, darkest = levels(readings)
        mean = bins.mean(1, keepdim=True).clamp(min=1e-5)
        shortfall = torch.sigmoid(self.level(readings[:, 1:-CAST]) - 0.2) - mean
        tolerance = self.tolerance * _CODE
        contrast = (quantiles[:, -1:] - quantiles[:, :1]) / _CODE
        most = self.gain_per_code * (contrast - 1).clamp(min=0) * mean
        lift = torch.minimum(shortfall * smoothstep(shortfall, tolerance, 5 * tolerance), most)

        shape = self.shape(torch.cat([readings[:, :1] / 2 + 1.5, readings[:, 1:-CAST]], 1))
        amount = (2 * lift / mean).tanh()
        tone = _Tone(shape[:, :_TONE], amount, mean, quantiles[:, 1:2], self.highlight_slope)
        log_gain = tone.solve(bins, mean + lift) * (lift > 0) + stops / GAMMA * math.log(2)

        # The grid is drawn towards the shadows, yet keeps some points for what was bright already.
        steps = torch.linspace(0, 1, self.size, device=readings.device)
        before = steps / (steps + (0.7 * log_gain).exp() * (1 - steps))
        after = tone(before, log_gain)
        saturations, shares = shape[:, _TONE : _TONE + 2].tanh(), (2 * shape[:, _TONE + 2 :] - 1).sigmoid()
        faded = self.least_fading + (1 - self.least_fading) * shares[:, :1]
        weights = amount * torch.cat([saturations, faded, shares[:, 1:2] ** 2, shares[:, 2:]], 1)

        curves = tone(_balanced(darkest, weights[:, _BASES:]).flatten(1), log_gain)
        # The curves give coordinates on the grid, and the table holds the colours there.
        cells = (curves[:, None] - after[:, :-1, None]) / after.diff().clamp(min=1e-6)[..., None]
        curves, table = cells.clamp(0, 1).mean(1).unflatten(1, (3, -1)), _table(before, after, weights[:, :_BASES])
        return Prediction(table, curves, weights=weights)


class _Standardiser(nn.Module):
    """Centres and scales readings by those of the first few thousand training examples, and then stays fixed."""

    moments: Tensor
    count: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.stack([torch.zeros(inputs), torch.ones(inputs)]))
        self.register_buffer("count", torch.tensor(1.0))

    def forward(self, readings: Tensor) -> Tensor:
        mean, power = self.moments.clone()
        if self.training and self.count < 2000:
            self.count += len(readings)
            seen = torch.stack([readings.mean(0), readings.square().mean(0)]).detach()
            self.moments.lerp_(seen, len(readings) / self.count)
        return (readings - mean) / (power - mean.square()).clamp(min=0.01).sqrt()


class _Regressor(nn.Module):
    def __init__(self, inputs: int, width: int, outputs: int, dropout: float, jitter: float) -> None:
        super().__init__()
        self.jitter = jitter
        self.centre = _Standardiser(inputs)
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.hidden = nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Dropout(dropout), nn.Linear(width, outputs))
        for parameter in (self.linear.weight, *self.hidden[-1].parameters()):
            nn.init.zeros_(parameter)

    def forward(self, readings: Tensor) -> Tensor:
        # Scenes unlike any in training get no more than the most extreme of those.
        readings = 3 * (self.centre(readings) / 3).tanh()
        if self.training:
            readings = readings + self.jitter * torch.randn_like(readings)
        return 0.3 * self.linear(readings) + self.hidden(readings)


class _Tone:
    """A rising curve from 0 to 1: a black point, a toe, a gamma, a gain and a shoulder.

    With no amount and no gain it is a line.
    """

    def __init__(self, shape: Tensor, amount: Tensor, mean: Tensor, darkest: Tensor, slope: float) -> None:
        toe, reach, gamma, shoulder, haze = shape.split(1, 1)
        self.black, self.haze = 1.5 * darkest.clamp(max=0.3) + 1e-3, 0.9 * amount * haze.tanh()
        self.toe, self.reach = (2.5 * amount * (toe / 2).tanh()).exp(), mean * (1.5 * reach.tanh() - 1).exp()
        self.gamma, self.shoulder = (0.5 * amount * gamma.tanh()).exp(), (1.2 * shoulder.tanh() + 0.6).exp()
        self.slope = slope

    def __call__(self, values: Tensor, log_gain: Tensor) -> Tensor:
        def toed(x: Tensor | float) -> Tensor:
            return x * (x + self.toe * self.reach) / (x + self.reach)

        # Part of the scene's own black is taken off, or a gain would turn it into fog.
        x = toed(values - self.haze * self.black * (values / self.black).tanh() * (1 - values)) / toed(1.0)
        # Linear at black whatever the gamma, so that the slope there is finite.
        x = x * ((x + 0.2 * self.reach) / (1 + 0.2 * self.reach)) ** (self.gamma - 1)
        bend = (log_gain * self.shoulder).expm1() * (x + 1e-12) ** self.shoulder
        curved = x * (log_gain - bend.log1p() / self.shoulder).exp()
        return torch.lerp(curved, values.expand_as(curved), self.slope)

    def solve(self, bins: Tensor, level: Tensor) -> Tensor:
        """The logarithm of the gain that brings the mean of `bins` to `level`, by Newton's method."""

        def improve(log_gain: Tensor) -> Tensor:
            here = self(bins, log_gain).mean(1, keepdim=True).clamp(min=1e-6)
            slope = (self(bins, log_gain + 0.05).mean(1, keepdim=True).clamp(min=1e-6) / here).log().detach() / 0.05
            return (log_gain + (level / here).log() / slope.clamp(min=0.15)).clamp(-2, 6)

        log_gain = torch.zeros_like(level)
        for _ in range(4):
            log_gain = improve(log_gain).detach()
        return improve(log_gain)


def _balanced(darkest: Tensor, shares: Tensor) -> Tensor:
    """`(B, 3, CURVE_POINTS)` rising curves that take `(B, 2)` shares of the tint out of the `(B, 3)` darkest colour.

    Magenta has a share of its own: white balance makes it of a sensor's raised black level, and few scenes have it.
    """
    red, green, blue = darkest.split(1, 1)
    magenta = (torch.minimum(red, blue) - green).clamp(min=0) * darkest.new_tensor([1, -2, 1]) / 3 * shares[:, :1]
    ramp, grey = torch.linspace(0, 1, CURVE_POINTS, device=darkest.device), darkest.mean(1, keepdim=True)
    tint = torch.lerp(magenta, darkest - grey, shares[:, 1:])
    above_black = (ramp / (torch.maximum(darkest, grey)[..., None] + 1e-4)).clamp(max=1)
    return ramp - tint[..., None] * above_black * (1 - ramp)


def _table(before: Tensor, after: Tensor, weights: Tensor) -> Tensor:
    """`(B, 3, D, D, D, D)`, from the `(B, D)` grid before and after the tone curve."""
    dark, colours = (torch.stack(torch.broadcast_tensors(*_axes(grid)), 1)[:, :, None] for grid in (before, after))
    grey, peak, dark_peak = colours.mean(1, True), colours.amax(1, True), dark.amax(1, True)
    around = after[:, None, :, None, None, None]
    saturation, highlight_saturation, faded, local = weights.T[..., None, None, None, None, None]

    # A curve on each channel would turn a red lamp or logo pink. Vivid colours that were bright keep their ratios.
    ratios = dark / (dark_peak + 1e-6)
    vivid = smoothstep(dark_peak, 0.25, 0.6) * smoothstep(1 - ratios.amin(1, True), 0.4, 0.8)
    chroma = (colours - grey) * (1 - vivid)
    colours = torch.lerp(colours, ratios * peak, vivid) + chroma * (saturation + highlight_saturation * grey) / 2
    # The curve flattens what it lifts; this restores contrast against the surroundings. A large difference is an
    # edge and gets none, which is what prevents halos.
    detail = grey - around
    contrast = 4 * local * detail * (-detail.square() / 0.05).exp() * (1 - peak) / (grey + 0.15)
    # Where a pixel or its surroundings were within a few codes of black, its colour may be no more than rounding.
    faint = (-torch.minimum(before[:, None, :, None, None, None], dark_peak) / (10 * _CODE)).exp()
    return colours * (1 + contrast / 2) - (colours - grey) * (1 - vivid) * faded * faint


def _axes(grid: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return grid[:, None, None, :], grid[:, None, :, None], grid[:, :, None, None]
