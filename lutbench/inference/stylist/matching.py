"""Finding the pixels that show the same point of a scene in two pictures, whatever their grades."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

_LEAST_POINTS = 8  # that agree on a plane; any four do
_LEAST_AREA = 0.02  # of the picture, that they span; a logo spans less
_PLANES = 3
_WINDOW = 13
_BLUR = 2.2  # pixels; colours are compared after it, since two pictures are never equally sharp
_STRIDE = 4
_FACE = 81  # pixels across


class Matches(NamedTuple):
    """Pairs of colours, each `(N, 3)` float32 in [0, 1], with a weight for each pair."""

    content: np.ndarray
    style: np.ndarray
    weights: np.ndarray
    #: How much further from its picture's centre the style's pixel is, in squared half-diagonals.
    outward: np.ndarray
    #: Whether the content's pixel could be skin, with too few features near it to show that the face is the same.
    stranger: np.ndarray
    #: The largest share of a keyframe that was found in a style image.
    coverage: float
    #: The most features of a keyframe that were.
    points: int


class _View:
    """A picture with its features, which are found on a copy whose tones no grade changes."""

    def __init__(self, picture: np.ndarray) -> None:
        height, width = picture.shape[:2]
        rows, columns = np.ogrid[:height, :width]
        outward = ((2 * rows - height) ** 2 + (2 * columns - width) ** 2) / (height**2 + width**2)
        #: Red, green, blue, and the squared distance from the centre.
        self.layers = np.dstack([picture / 255, outward]).astype(np.float32)
        self.grey = cv2.equalizeHist(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
        points, descriptors = cv2.SIFT.create(2500, contrastThreshold=0.02).detectAndCompute(self.grey, None)
        self.points = np.array([point.pt for point in points], np.float32)
        # RootSIFT (Arandjelovic and Zisserman, 2012).
        self.descriptors = np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1)) if points else None


def find_matches(keyframes: Sequence[np.ndarray], styles: Sequence[np.ndarray]) -> Matches | None:
    """What any of the `(H, W, 3)` uint8 keyframes have in common with any of the styles."""
    references = list(map(_View, styles))
    found = [one for ours in map(_View, keyframes) for theirs in references if (one := _match(ours, theirs))]
    if not found:
        return None
    # Beside a good pair of pictures, a poor one is more likely chance than help.
    most = max(one.points for one in found)
    *columns, coverages, _ = zip(*(one for one in found if 4 * one.points >= most), strict=True)
    return Matches._make([*map(np.concatenate, columns), max(coverages), most])


def _match(ours: _View, theirs: _View) -> Matches | None:
    weights, colours = np.zeros(ours.grey.shape, np.float32), np.zeros_like(ours.layers)
    points: list[list[float]] = []
    for plane, inliers in _planes(ours, theirs):
        seen, agreement = _aligned(ours, theirs, plane)
        better = agreement > weights
        weights[better], colours[better] = agreement[better], seen[better]
        points += inliers.tolist()
    coverage = float(weights.mean())
    # A small slip in alignment changes the colour most at an edge.
    own = cv2.GaussianBlur(ours.layers, (0, 0), _BLUR)
    slopes = [cv2.Sobel(own[..., 1], -1, *order) for order in ((1, 0), (0, 1))]
    weights = weights / (1 + np.square(np.hypot(*slopes) / 0.15))
    kept = np.zeros(weights.shape, bool)
    kept[::_STRIDE, ::_STRIDE] = weights[::_STRIDE, ::_STRIDE] > 0.02
    if kept.sum() < 50:
        return None
    stranger = _unproven_skin(own, np.array(points, int))[kept]
    own, colours = own[kept], colours[kept]
    return Matches(
        own[:, :3], colours[:, :3], weights[kept], colours[:, 3] - own[:, 3], stranger, coverage, len(points)
    )


def _unproven_skin(colours: np.ndarray, points: np.ndarray) -> np.ndarray:
    red, green, blue = (colours[..., channel] for channel in range(3))
    skin = (red > 1.05 * green) & (red < 2.5 * green) & (green > 0.85 * blue)
    features = np.zeros(skin.shape, np.float32)
    features[points[:, 1].clip(0, len(skin) - 1), points[:, 0].clip(0, skin.shape[1] - 1)] = 1
    return skin & (cv2.boxFilter(features * skin, -1, (_FACE, _FACE), normalize=False) < _LEAST_POINTS - 0.5)


def _planes(ours: _View, theirs: _View) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Homographies from our pixels to theirs, for things at different depths, each with our points that lie on it."""
    if ours.descriptors is None or theirs.descriptors is None or min(ours.grey.shape) < 3 * _WINDOW:
        return
    likeness = ours.descriptors @ theirs.descriptors.T
    rows, nearest = np.arange(len(likeness)), likeness.argmax(1)
    mutual, best = likeness.argmax(0)[nearest] == rows, likeness[rows, nearest]
    likeness[rows, nearest] = 0
    clear = mutual & (1 - best < 0.88**2 * (1 - likeness.max(1)))
    # SIFT gives some points twice, at two angles.
    pairs = np.unique(np.hstack([ours.points[clear], theirs.points[nearest[clear]]]).round(), axis=0)
    for _ in range(_PLANES):
        if len(pairs) < _LEAST_POINTS:
            return
        plane, inside = cv2.findHomography(pairs[:, :2], pairs[:, 2:], cv2.USAC_DEFAULT, 4.0, maxIters=5000)
        if plane is None or inside.sum() < _LEAST_POINTS:
            return
        inliers = inside.ravel() > 0
        points = pairs[inliers, :2]
        if cv2.contourArea(cv2.convexHull(points)) > _LEAST_AREA * ours.grey.size and _is_a_view(plane, points.mean(0)):
            yield plane, points
        pairs = pairs[~inliers]


def _is_a_view(plane: np.ndarray, centre: np.ndarray) -> bool:
    """Whether a camera could see that: near `centre` it neither mirrors, nor squashes, nor scales beyond reason."""
    corners = cv2.perspectiveTransform((centre + np.array([[0, 0], [1, 0], [0, 1.0]]))[None], plane)[0]
    slope = corners[1:] - corners[0]
    most, least = np.linalg.svd(slope, compute_uv=False)
    return bool(np.linalg.det(slope) > 0 and least > 0.2 and most < min(5, 2.5 * least))


def _aligned(ours: _View, theirs: _View, plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their colours at our pixels, and how sure that is at each, from 0 to 1."""
    size, inverse = ours.grey.shape[::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    outside = (0, 0, 0, -1e4)  # no real pixel has a negative distance
    warped = cv2.warpPerspective(theirs.layers, plane, size, flags=inverse, borderValue=outside)
    grey = cv2.warpPerspective(theirs.grey, plane, size, flags=inverse, borderMode=cv2.BORDER_REPLICATE)
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(ours.grey, grey, None)  # type: ignore[call-overload]
    places = flow + np.indices(size, np.float32).T
    warped = cv2.remap(warped, places, None, cv2.INTER_LINEAR, borderValue=outside)

    def local(values: np.ndarray, windows: int = 1) -> np.ndarray:
        return cv2.blur(values, (windows * _WINDOW,) * 2)

    a, b = (cv2.GaussianBlur(cv2.cvtColor(one, cv2.COLOR_RGBA2GRAY), (0, 0), 1.2) for one in (ours.layers, warped))
    mean_a, mean_b = local(a), local(b)
    power_a, power_b = ((local(one * one) - mean * mean).clip(0) for one, mean in ((a, mean_a), (b, mean_b)))
    # The constant lets two plain areas agree, as a wall or a sky does with itself.
    plain = 0.006**2
    correlation = (local(a * b) - mean_a * mean_b + plain) / np.sqrt((power_a + plain) * (power_b + plain))
    inside = cv2.erode((warped[..., 3] >= 0).astype(np.uint8), np.ones((_WINDOW, _WINDOW))) > 0
    warped = cv2.GaussianBlur(warped.clip(0), (0, 0), _BLUR)
    # Flow can make a small window agree by chance, but not its neighbours too.
    around = local(correlation * inside, 3) / (local(inside.astype(np.float32), 3) + 1e-6)
    return warped, ((np.minimum(correlation, around + 0.15) - 0.7) / 0.2).clip(0, 1) * inside
