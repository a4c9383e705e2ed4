from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lutbench.data import ArrayFrames
from lutbench.footage.bars import without_bars
from lutbench.inference.stylist.keyframes import candidates, choose, find_shots
from lutbench.inference.stylist.masks import packed
from lutbench.media import Thumbnail
from tests.inference.looks import pan, photo


def test_one_scene_needs_one_keyframe_and_black_frames_none():
    scene = pan(photo("coffee", 120), 10)
    [chosen] = choose([0 * scene[0]] * 20 + scene)
    assert chosen.any()


def test_colours_that_come_late_get_a_keyframe():
    late = photo("rocket")
    assert any((one == late).all() for one in choose([photo("coffee")] * 20 + [late] * 2))


def test_a_long_clip_is_sampled_from_end_to_end_without_reading_it_all():
    frames = ArrayFrames(np.broadcast_to(photo("coffee"), (100_000, 64, 96, 3)))
    indices = [one.index for one in candidates(frames)]
    assert len(indices) <= 48 and indices[0] < 2100 and indices[-1] > 97_000


def test_shots_cover_the_clip_and_keep_few_frames():
    frames = [photo("coffee")] * 200 + [photo("astronaut")] * 3
    shots = list(find_shots((Thumbnail(i, i / 10, rgb) for i, rgb in enumerate(frames)), Fraction(10)))
    assert [shot[:4] for shot in shots] == [(0, 200, 0, 20), (200, 203, 20, 20.3)]
    assert len(shots[0].candidates) <= 48 and shots[0].candidates[-1].index > 190


def test_bars_go_but_a_night_sky_stays():
    picture = photo("chelsea")
    assert (without_bars(np.pad(picture, [(9, 9), (0, 0), (0, 0)])) == picture[1:-1]).all()
    assert without_bars(np.pad(picture, [(30, 0), (0, 0), (0, 0)])).shape == (94, 96, 3)
    assert without_bars(0 * picture).shape == picture.shape


@given(st.integers(0, 1000), st.floats(0.001, 1))
def test_a_packed_region_holds_only_its_own_pixels_in_proportion(seed, density):
    inside = np.random.default_rng(seed).random((60, 80)) < density
    inside[seed % 60, 0] = True
    rows = np.broadcast_to(np.arange(60)[:, None], inside.shape)
    result = packed(np.dstack([inside, rows, rows]), inside)
    assert result[..., 0].all()
    assert abs(result[..., 1].mean() - rows[inside].mean()) <= 60 / len(result)
