"""Whether one row really differs from another: paired differences over scenes and seeds, with an interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lutbench.experiments.results import Result

CONFIDENCE = 0.95
_RESAMPLES = 2000


class Difference(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def resolved(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0

    def text(self, decimals: int) -> str:
        mean, low, high = (f"{value:+z.{decimals}f}" for value in self)
        return f"{mean} ({low} to {high})"


def paired_difference(ours: Sequence[Result], theirs: Sequence[Result], key: str) -> Difference | None:
    """One row's score minus another's, each given as its results in the order of their seeds.

    Both rows get the same resampled scenes and, if they ran the same seeds, the same resampled seeds.
    None unless two scenes have a score in every result.
    """
    from scipy import stats

    scores = [{clip.name: clip.scores.get(key) for clip in result.clips} for result in (*ours, *theirs)]
    clips = [clip for clip in ours[0].clips if all(one.get(clip.name) is not None for one in scores)]
    scenes, of_scene = np.unique([clip.scene or clip.name for clip in clips], return_inverse=True)
    if len(scenes) < 2:
        return None
    values = np.array([[one[clip.name] for clip in clips] for one in scores], float)
    frames = np.array([clip.frames for clip in clips], float)
    # A metric is pooled over frames or over clips, and the overall score shows which.
    overall = ours[0].scores[key] or 0
    weights = min(frames, np.ones(len(clips)), key=lambda choice: abs(np.average(values[0], weights=choice) - overall))
    # Clips of one scene rise and fall together, so each scene is one sample.
    sums = np.array([np.bincount(of_scene, row * weights) for row in values])
    weights = np.bincount(of_scene, weights)
    values = sums / weights
    # Each term is (seeds, scenes), and the difference is the sum of their means.
    terms = [values[: len(ours)], -values[len(ours) :]]
    if [result.seed for result in ours] == [result.seed for result in theirs]:
        terms = [terms[0] + terms[1]]
    seeded = [term for term in terms if len(term) > 1]
    fixed = sum((term[0] for term in terms if len(term) == 1), np.zeros(len(scenes)))

    def difference(picked: np.ndarray, *seeds: np.ndarray, axis: int = -1) -> np.ndarray:
        per_scene = fixed[picked]
        for term, chosen in zip(seeded, seeds, strict=True):
            per_scene = per_scene + term[chosen[..., :, None], picked[..., None, :]].mean(-2)
        return np.average(per_scene, axis, weights[picked])

    everything = [np.arange(len(scenes)), *(np.arange(len(term)) for term in seeded)]
    mean = float(difference(*everything))
    low, high = stats.bootstrap(
        everything,
        difference,
        n_resamples=_RESAMPLES,
        batch=100,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    # From few samples a bootstrap is too sure of itself. Widen it as Student's t widens a normal interval.
    freedom = _degrees_of_freedom(
        [np.sum([term.mean(0) for term in terms], 0), *(term @ weights / weights.sum() for term in seeded)]
    )
    level = (1 + CONFIDENCE) / 2
    widening = stats.t.ppf(level, freedom) / stats.norm.ppf(level) * np.sqrt(1 + 1 / freedom)
    return Difference(mean, *(float(mean + (end - mean) * widening) for end in (low, high)))


def _degrees_of_freedom(samples: list[np.ndarray]) -> float:
    """Of a sum of the samples' means, by Welch and Satterthwaite."""
    sizes = np.array([len(sample) for sample in samples])
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    return float(variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()) if variances.any() else 1
