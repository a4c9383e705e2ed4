import numpy as np
import pytest
from scipy import stats

from lutbench.experiments.leaderboard.differences import paired_difference
from lutbench.experiments.results import Result


def row(scores, frames=None, pooled_by=None, first_seed=0):
    """Results from `(seeds, clips)` scores."""
    frames = frames or [1] * len(scores[0])
    return [
        Result(
            **dict.fromkeys(("name", "dataset", "protocol", "fingerprint"), ""),
            seed=seed,
            scores={"m": float(np.average(values, weights=pooled_by))},
            unchanged={},
            higher_is_better={"m": True},
            clips=[{"name": str(n), "frames": frames[n], "scores": {"m": float(v)}} for n, v in enumerate(values)],
        )
        for seed, values in enumerate(scores, first_seed)
    ]


@pytest.mark.parametrize("count", [8, 100])
def test_with_one_seed_it_is_the_paired_t_interval(count):
    ours, theirs = np.random.default_rng(0).normal(20, 1, (2, 1, count))
    low, high = stats.ttest_rel(ours[0], theirs[0]).confidence_interval()
    found = paired_difference(row(ours), row(theirs), "m")
    assert found == pytest.approx(((ours - theirs).mean(), low, high), abs=0.08 * (high - low))


@pytest.mark.parametrize("pooled_by", [None, [1, 1, 8]])
def test_the_difference_is_that_of_the_rows_scores_however_they_are_pooled(pooled_by):
    ours, theirs = row([[1, 2, 9], [2, 2, 7]], [1, 1, 8], pooled_by), row([[1, 1, 1]], [1, 1, 8], pooled_by)
    assert paired_difference(ours, theirs, "m").mean == pytest.approx(np.mean([one.scores["m"] for one in ours]) - 1)


def test_one_clip_gives_no_interval():
    assert paired_difference(row([[1], [2]]), row([[3], [5]]), "m") is None


@pytest.mark.parametrize(("by_seed", "by_clip", "first_seed"), [(1, 0.1, 0), (1, 0.1, 5), (0.1, 1, 0)])
def test_equal_methods_are_seldom_called_different(by_seed, by_clip, first_seed):
    rng = np.random.default_rng(0)

    def method(**options):
        return row(rng.normal(0, by_seed, (3, 1)) + rng.normal(0, by_clip, 10), **options)

    alarms = [paired_difference(method(), method(first_seed=first_seed), "m").resolved for _ in range(100)]
    assert sum(alarms) <= 10


def test_more_clips_of_the_same_scenes_do_not_narrow_the_interval():
    def with_scenes(results):
        for result in results:
            result.clips[:] = [clip.model_copy(update={"scene": str(int(clip.name) // 5)}) for clip in result.clips]
        return results

    ours, theirs = np.random.default_rng(0).normal(20, 1, (2, 3, 7))
    repeated = [row(np.repeat(scores, 5, 1)) for scores in (ours, theirs)]
    independent = paired_difference(*repeated, "m")
    found = paired_difference(*map(with_scenes, repeated), "m")
    assert found == pytest.approx(paired_difference(row(ours), row(theirs), "m"))
    assert found.high - found.low > independent.high - independent.low
