import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lutbench.metrics import MABD, Flicker, Scorer, WarpedLPIPS, WarpingError, Window


def flickering(frames, amount):
    return frames * (1 - amount * (torch.arange(len(frames)) % 2).view(-1, 1, 1, 1))


@pytest.mark.parametrize(("gap", "step", "side"), [(5, 2, 96), (35, 1, 160)])
def test_warped_lpips_is_near_zero_on_a_pan_and_rises_with_flicker(score, pan, vgg16, gap, step, side):
    frames, metric = pan(gap + 1, step, side), WarpedLPIPS(gap)
    steady, some, more = (score(metric, flickering(frames, amount), source=frames) for amount in (0, 0.15, 0.4))
    assert steady.details["share_kept"] > 0.5
    assert steady.value < 0.005
    assert 3 * steady.value < some.value < more.value


def test_warping_error_is_the_squared_change_along_the_motion(score, pan):
    frames = pan(4) * 0.8
    assert score(WarpingError(), frames, source=frames).value < 2e-5
    stepping = frames + 0.05 * torch.arange(4).view(-1, 1, 1, 1)
    assert score(WarpingError(), stepping, source=frames).value == pytest.approx(0.05**2, rel=0.05)


def test_flow_is_found_in_a_very_dark_source(score, pan):
    frames = pan(3)
    assert score(WarpingError(), frames, source=frames * 0.06).value < 1e-4


def test_a_clip_too_short_for_the_gap_says_so(score, pan, vgg16):
    short = score(WarpedLPIPS(35), pan(20), source=pan(20))
    assert (short.value, short.reason) == (None, "a gap of 35 needs 36 frames; the clip has 20")


def test_a_cut_gives_the_share_kept_and_no_score(score, photo):
    frames = torch.stack([photo[:, :200, :200], photo[:, 200:, 400:].flip(1)])
    cut = score(WarpingError(), frames, source=frames)
    assert cut.value is None
    assert f"keeps {cut.details['share_kept']:.1%} of the pixels" in cut.reason


def test_every_thins_the_pairs(score, pan):
    assert score(WarpingError(every=3), pan(8), source=pan(8)).details["pairs"] == 3


def test_flicker_ignores_a_steady_offset_and_measures_a_changing_one(score, pan):
    reference = (pan(6) * 200).round() / 255
    assert score(Flicker(), reference + 20 / 255, reference).value == pytest.approx(0, abs=1e-4)
    offsets = torch.tensor([0, 4, 0, 4, 0, 4]).view(-1, 1, 1, 1) / 255
    assert score(Flicker(), reference + offsets, reference).value == pytest.approx(4, abs=1e-4)


def test_mabd_compares_absolute_steps(score):
    output, reference = (
        torch.tensor(levels).view(3, 1, 1, 1).expand(3, 3, 4, 4) / 255 for levels in ([10, 15, 11], [50, 48, 48])
    )
    assert score(MABD(), output, reference).value == pytest.approx(((5 - 2) ** 2 + (4 - 0) ** 2) / 2, abs=1e-3)


@given(st.sets(st.integers(1, 5)))
def test_scores_do_not_depend_on_the_windows_or_the_clip_before(pan, cuts):
    frames = pan(6, side=32)
    output = flickering(frames, 0.2)
    scorer = Scorer([Flicker(), MABD(), WarpingError(every=2)])
    whole = scorer.score("clip", [Window(output, frames, frames)])
    parts = zip(*(clip.tensor_split(sorted(cuts)) for clip in (output, frames, frames)), strict=True)
    pieces = scorer.score("clip", (Window(*part) for part in parts))
    for key, expected in whole.scores.items():
        assert pieces.scores[key].value == pytest.approx(expected.value, rel=1e-4)
