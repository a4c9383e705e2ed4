"""A light generator: a tone curve that sets the exposure, ahead of a small 4D LUT."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.generators.base import Generator
from lutbench.ops.dwt import dwt2, filter_bank
from lutbench.ops.tables import Prediction, identity_table, mix, smoothstep

CURVE_POINTS = 256
"""One for each 8-bit code."""

FLOOR = 0.5 / 255
"""Keeps logarithms and gains finite on black."""

QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.9, 0.97, 0.995)

STATISTICS = len(QUANTILES) + 12

LEAST_SLOPE = 0.1
"""The input's share in the curve, so that lamps and captions are compressed but never clipped."""


class ExposureBases(Generator):
    """Predicts a tone curve and a small 4D LUT from the wavelet bands of a thumbnail.

    Dark footage would fall into a uniform grid's first cells; the curve spreads it over the whole grid. Black
    and white are fixed points, and a well-exposed clip gets the identity.

    Args:
        size: Grid points on each colour axis.
        prior_size: Grid points on the fourth axis.
        bases: Number of basis LUTs.
        width: Hidden units.
        wavelet: Any discrete PyWavelets name.
        thumbnail: Side of the copy of the whole frame that is looked at; null looks at the very frames or crops.
        curve: Put the tone curve ahead of the LUT.
        dropout: Dropout on the hidden units.
        fade_out: The mean brightness, in 8-bit codes, at which the effect starts to weaken and at which it is gone.
    """

    def __init__(
        self,
        size: int = 9,
        prior_size: int = 5,
        bases: int = 3,
        width: int = 48,
        wavelet: str = "haar",
        thumbnail: int | None = 64,
        curve: bool = True,
        dropout: float = 0.1,
        fade_out: tuple[float, float] = (45.0, 85.0),
    ) -> None:
        super().__init__()
        filter_bank(wavelet)
        if min(size, prior_size) < 2 or fade_out[0] >= fade_out[1]:
            raise ValueError("size and prior_size must be at least 2, and fade_out must rise")
        self.wavelet, self.thumbnail, self.curve, self.fade_out = wavelet, thumbnail, curve, fade_out
        outputs = 7 + bases
        self.linear = nn.Linear(STATISTICS, outputs, bias=False)
        self.hidden = nn.Sequential(
            nn.Linear(STATISTICS, width), nn.SiLU(), nn.Dropout(dropout), nn.Linear(width, outputs)
        )
        for parameter in (self.linear.weight, *self.hidden[-1].parameters()):
            nn.init.zeros_(parameter)

        identity = identity_table(size)[:, None].repeat(1, prior_size, 1, 1, 1)
        # Offsets taper off towards each channel's peak, which keeps highlights from clipping.
        free = (3 * (1 - identity)).clamp(max=1)
        free[..., 0, 0, 0] = 0
        self.identity: Tensor
        self.free: Tensor
        self.register_buffer("identity", identity, persistent=False)
        self.register_buffer("free", free, persistent=False)
        offsets = torch.zeros(bases, *identity.shape)
        # The prior gets a gradient only if the table varies along its axis.
        offsets[0] = torch.linspace(-1, 1, prior_size).view(-1, 1, 1, 1) * identity * (1 - identity)
        self.bases = nn.Parameter(offsets)

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        # The network is tiny, and bfloat16's 8 bits in a gain would show as flicker.
        with torch.autocast(frames.device.type, enabled=False):
            low, details = dwt2(frames.mean(2), self.wavelet)
            low = low.clamp(min=0) / 2
            levels = low.flatten(2).sort().values
            levels = levels[..., [round(quantile * (levels.shape[-1] - 1)) for quantile in QUANTILES]]
            mean = low.mean((1, 2, 3))[:, None]
            summary = _statistics(low, details, levels, mean)
            tone, weights = (self.linear(summary) + self.hidden(summary)).split([7, len(self.bases)], 1)

            amount, murky, night = _safeguards(255 * levels, 255 * mean, self.fade_out)
            curves = _tone_curves(tone, levels[..., 0], mean, amount)
            weights = weights + (torch.arange(len(self.bases), device=weights.device) == 0)
            table = self.identity + mix(weights * amount, self.bases * self.free)
            if not self.training:
                colourless = 1 - smoothstep(255 * (low.amax(1) - low.amin(1)).mean((1, 2))[:, None], 5, 8)
                curves, table = self._plainly(curves, table, mean, murky * colourless, night)
        return Prediction(table, curves if self.curve else None, bases=self.bases, weights=weights)

    def _plainly(
        self, curves: Tensor, table: Tensor, mean: Tensor, murky: Tensor, night: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Move towards a plain gain, in a murk with little colour. Training would only learn to undo this."""
        ramp = torch.linspace(0, 1, CURVE_POINTS, device=curves.device)
        gain = (0.32 / (mean + FLOOR)).clamp(min=1)[..., None]
        muted = torch.lerp(self.identity, self.identity.mean(0, keepdim=True), 0.6)
        plain = gain * ramp / (1 + (gain - 1) * ramp)
        # The network takes a night's shadows for haze, and would leave them as dark as they were.
        curves = torch.lerp(curves, curves.maximum(plain), night[..., None])
        return torch.lerp(curves, plain, murky[..., None]), torch.lerp(table, muted, murky.view(-1, 1, 1, 1, 1, 1))


def _safeguards(levels: Tensor, mean: Tensor, fade_out: tuple[float, float]) -> tuple[Tensor, ...]:
    """How much of the effect a scene gets, and how far it is a murk or a lit night: each `(B, 1)`, from 8-bit codes."""
    darkest, contrast = levels[..., 0].mean(1, keepdim=True), (levels[..., -1] - levels[..., 0]).mean(1, keepdim=True)
    # A daylight exposure would wash out a night scene that is partly well lit.
    partly_lit = smoothstep(levels[..., -2].amax(1, keepdim=True), 75, 150)
    # In a few codes of contrast over a haze, it would bring out little but compression blocks.
    murky = smoothstep(darkest, 4, 8) * (1 - smoothstep(contrast, 9, 16))
    not_blank = smoothstep(contrast, 1, 2)
    dark = (1 - smoothstep(mean, *fade_out)) * not_blank
    return dark * (1 - 0.55 * torch.maximum(partly_lit, murky)), dark * murky, dark * partly_lit


def _statistics(low: Tensor, details: tuple[Tensor, ...], levels: Tensor, mean: Tensor) -> Tensor:
    """`(B, STATISTICS)` figures of about unit spread: what a light meter would read, and how busy the scene is."""

    def relative(value: Tensor, typical: float = 1.0) -> Tensor:
        return ((value + typical * FLOOR) / (typical * (mean + FLOOR))).log()

    quarter = low.shape[-1] // 4
    centre = low[..., quarter : low.shape[-2] - quarter, quarter : low.shape[-1] - quarter]
    grey, brightest = low.mean(1) + FLOOR, low.amax(1) + FLOOR
    chroma = brightest - FLOOR - low.amin(1)
    edges = torch.stack([band.mean(1).abs() for band in details], 1)

    def average(value: Tensor) -> Tensor:
        return value.mean((1, 2))[:, None]

    typical_levels = torch.tensor(QUANTILES, device=low.device).logit() * 0.3
    figures = [
        (mean + FLOOR).log() + 3,
        relative(levels.mean(1)) - typical_levels,
        4 * relative(low.mean((2, 3))),
        4 * relative(centre.mean((1, 2, 3))[:, None]),
        2 * relative(average(chroma), 0.3),
        8 * (average(chroma / brightest) - 0.25),
        8 * (average(chroma / brightest * grey**2) / average(grey**2) - 0.25),
        2 * relative(edges.mean((2, 3)), 0.15),
        10 * (average(edges.mean(1) / grey) - 0.15),
    ]
    # Scenes unlike any in training get no more than the most extreme of those.
    return 2 * (torch.cat(figures, 1) / 2).tanh()


def _tone_curves(tone: Tensor, darkest: Tensor, mean: Tensor, amount: Tensor) -> Tensor:
    """`(B, 3, CURVE_POINTS)` rising curves from 0 to 1: black level, gain, gamma, then a shoulder."""
    exposure, contrast, shoulder, haze, balance = tone[..., None].split([1, 1, 1, 1, 3], 1)
    ramp = torch.linspace(0, 1, CURVE_POINTS, device=tone.device)
    black = darkest[..., None] * torch.sigmoid(4 * haze - 2) * 0.95
    gain = 0.5 / (mean[..., None] - black.mean(1, keepdim=True) + 2 * FLOOR)
    gain = gain * (exposure + 0.1 * balance.tanh()).exp()
    # Rounded off, so that noise around the black level is kept for the denoiser to average.
    above = F.softplus(ramp - black, beta=255) - F.softplus(-black, beta=255)
    lifted = (gain * above + 1e-6) ** (0.5 * contrast.tanh()).exp()
    sharpness = 1 + 3 * shoulder.sigmoid()
    curves = lifted / (1 + lifted**sharpness) ** (1 / sharpness)
    curves = curves - curves[..., :1]
    return torch.lerp(ramp.expand_as(curves), curves / curves[..., -1:], amount[..., None] * (1 - LEAST_SLOPE))
