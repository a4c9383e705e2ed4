"""HDR signals (ITU-R BT.2100) and their mapping to SDR."""

import numpy as np
from numpy.typing import ArrayLike

# Transfer characteristics and colour primaries, numbered as in ITU-T H.273.
SRGB, PQ, HLG = 13, 16, 18
HDR_NAMES = {PQ: "PQ", HLG: "HLG"}
BT709, BT2020, DISPLAY_P3 = 1, 9, 12

_CHROMATICITIES = {
    BT709: [(0.640, 0.330), (0.300, 0.600), (0.150, 0.060)],
    BT2020: [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)],
    DISPLAY_P3: [(0.680, 0.320), (0.265, 0.690), (0.150, 0.060)],
}
_D65 = (0.3127, 0.3290)
_M1, _M2, _C1, _C2, _C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
_HLG_A, _HLG_B, _HLG_C = 0.17883277, 0.28466892, 0.55991073

PEAK_NITS = 1000.0  # HLG's nominal display, and the usual mastering peak of PQ
WHITE_NITS = 203.0  # diffuse white in HDR (BT.2408)
_KNEE = 0.25  # BT.2390's later knee flattens the skies and walls of brightly exposed phone clips
_BEND = 1 / (1 - _KNEE) - 1 / (PEAK_NITS / WHITE_NITS - _KNEE)


def xyz_of(chromaticities: ArrayLike) -> np.ndarray:
    """The 3x3 matrix from linear RGB to CIE XYZ, given x and y of white, red, green and blue."""
    xyz = np.array([(x, y, 1 - x - y) for x, y in np.reshape(chromaticities, (4, 2))]).T
    return xyz[:, 1:] * np.linalg.solve(xyz[:, 1:], xyz[:, 0] / xyz[1, 0])


def rgb_to_xyz(primaries: int) -> np.ndarray:
    return xyz_of([_D65, *_CHROMATICITIES[primaries]])


def to_bt709(linear: np.ndarray, primaries: int) -> np.ndarray:
    """Linear (..., 3) RGB in BT.709's primaries; colours outside its gamut go negative."""
    return linear @ np.linalg.solve(rgb_to_xyz(BT709), rgb_to_xyz(primaries)).T


def from_bt709(linear: np.ndarray, primaries: int) -> np.ndarray:
    return linear @ np.linalg.solve(rgb_to_xyz(primaries), rgb_to_xyz(BT709)).T


def pq_to_nits(signal: np.ndarray) -> np.ndarray:
    power = signal ** (1 / _M2)
    return 10000 * (np.maximum(power - _C1, 0) / (_C2 - _C3 * power)) ** (1 / _M1)


def hlg_to_nits(signal: np.ndarray) -> np.ndarray:
    """(..., 3) HLG signal as the light of a 1000-nit display."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - _HLG_C) / _HLG_A) + _HLG_B) / 12)
    return PEAK_NITS * scene * (scene @ rgb_to_xyz(BT2020)[1])[..., None] ** 0.2


def tone_map(signal: np.ndarray, transfer: int, primaries: int = BT2020) -> np.ndarray:
    """(..., 3) PQ or HLG signal in [0, 1] as BT.709 signal for a gamma 2.4 display."""
    signal = np.clip(signal.astype(np.float64), 0, 1)
    nits = pq_to_nits(signal) if transfer == PQ else hlg_to_nits(signal)
    light = _into_gamut(to_bt709(nits / WHITE_NITS, primaries if primaries in _CHROMATICITIES else BT2020))
    # One gain for the three channels keeps the hue of highlights.
    brightest = np.maximum(light.max(axis=-1, keepdims=True), 1e-9)
    return np.clip(light * (_roll_off(brightest) / brightest), 0, 1) ** (1 / 2.4)


def from_sdr(signal: np.ndarray, transfer: int, primaries: int = BT2020) -> np.ndarray:
    """(..., 3) BT.709 signal as the PQ or HLG signal that `tone_map` takes back to it."""
    light = signal.astype(np.float64) ** 2.4
    brightest = np.maximum(light.max(axis=-1, keepdims=True), 1e-9)
    excess = np.maximum(brightest - _KNEE, 0)
    light *= (brightest - excess + excess / (1 - _BEND * excess)) / brightest
    nits = np.maximum(WHITE_NITS * from_bt709(light, primaries if primaries in _CHROMATICITIES else BT2020), 0)
    if transfer == PQ:
        power = (nits / 10000) ** _M1
        return ((_C1 + _C2 * power) / (1 + _C3 * power)) ** _M2
    scene = nits / PEAK_NITS / np.maximum(nits / PEAK_NITS @ rgb_to_xyz(BT2020)[1], 1e-12)[..., None] ** (0.2 / 1.2)
    upper = _HLG_A * np.log(np.maximum(12 * scene - _HLG_B, 1e-9)) + _HLG_C
    return np.minimum(np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper), 1)


def _roll_off(light: np.ndarray) -> np.ndarray:
    """Light relative to white: unchanged below the knee, then a hyperbola that takes PEAK_NITS to 1."""
    excess = np.maximum(light - _KNEE, 0)
    return np.minimum(light - excess + excess / (1 + _BEND * excess), 1)


def _into_gamut(linear: np.ndarray) -> np.ndarray:
    """Desaturate at constant luminance until no channel is negative."""
    grey = np.maximum(linear @ rgb_to_xyz(BT709)[1], 0)[..., None]
    lowest = np.minimum(linear.min(axis=-1, keepdims=True), 0)
    return linear + (grey - linear) * (-lowest / np.maximum(grey - lowest, 1e-12))
