"""The shipped network in each mode, on scikit-image's photos, none of which it trained on."""

import dataclasses
import functools

import cv2
import numpy as np
import pytest
from skimage import data
from skimage.color import deltaE_ciede2000, rgb2lab

from lutbench.inference.stylist import Stylist
from tests.inference.looks import QUICK, graded, photo
from tests.media.tools import psnr

PERSON, ROCKET, CUP = photo("astronaut", 256, 256), photo("rocket", 256, 192), photo("coffee", 256, 192)
GARAGE = cv2.resize(data.stereo_motorcycle()[0], (370, 250), interpolation=cv2.INTER_AREA)
MODES = ("look", "auto", "palette")
FACE = np.s_[45:80, 98:128]
WARM = {"gains": (1, 0.93, 0.8), "gamma": 1.15, "fade": 0.05}
SUNSET = graded(GARAGE, (1.1, 0.7, 0.35))


@functools.cache
def loaded():
    return Stylist.load(config=[QUICK], device="cpu")


def stylist(mode):
    return dataclasses.replace(loaded(), mode=mode)


def difference(first, second):
    return deltaE_ciede2000(rgb2lab(first), rgb2lab(second)).mean()


@pytest.mark.parametrize("grade", [WARM, {"fade": 0.15}, {"gains": (0.8, 0.92, 1)}], ids=["warm", "faded", "cool"])
def test_a_look_carries_over_from_another_scene(grade):
    result = stylist("look").lut([PERSON], graded(GARAGE, **grade)).apply(PERSON)
    assert psnr(result, graded(PERSON, **grade)) > psnr(PERSON, graded(PERSON, **grade)) + 2


def test_a_look_does_not_hold_the_clips_exposure():
    normal, dark = (stylist("look").lut([clip], graded(GARAGE, **WARM)).apply(CUP) for clip in (ROCKET, ROCKET // 3))
    assert psnr(normal, dark) > 30 and abs(normal.mean() - dark.mean()) < 6
    assert stylist("auto").lut([ROCKET // 3], graded(GARAGE, **WARM)).apply(CUP).mean() < normal.mean() + 16


def test_a_sunset_warms_a_scene():
    def warmth(picture):
        return rgb2lab(picture)[..., 2].mean()

    look, auto, palette = (warmth(stylist(mode).lut([ROCKET], SUNSET).apply(ROCKET)) for mode in MODES)
    assert warmth(ROCKET) + 10 < auto and look < auto < palette


@pytest.mark.parametrize("mode", ["auto", "palette"])
@pytest.mark.parametrize("shade", [1, 0.45], ids=["light", "dark"])
def test_skin_stays_near_the_look_under_a_style_of_other_colours(mode, shade):
    person, green = PERSON.copy(), GARAGE[..., [1, 0, 2]]
    person[30:95, 88:138] = person[30:95, 88:138] * shade
    look, result = (stylist(one).lut([person], green).apply(person[FACE]) for one in ("look", mode))
    assert difference(result, look) < {"auto": 2, "palette": 7}[mode]
    assert 0.7 < result.mean(2).std() / look.mean(2).std() < 1.4


@pytest.mark.parametrize("mode", ["auto", "match"])
def test_a_second_camera_is_matched_closely(mode):
    other = cv2.resize(data.stereo_motorcycle()[1][40:, 90:], (300, 212), interpolation=cv2.INTER_AREA)
    grade = stylist(mode).grade([GARAGE], graded(other, **WARM))
    look = stylist("look").lut([GARAGE], graded(other, **WARM))
    assert grade.mode == "match"
    assert psnr(grade.lut.apply(GARAGE), graded(GARAGE, **WARM)) > max(
        35, psnr(look.apply(GARAGE), graded(GARAGE, **WARM))
    )


def test_matching_two_interviews_leaves_the_sitters_complexion():
    def interview(sitter):
        room = GARAGE.copy()
        room[60:, 110:260] = cv2.resize(sitter, (150, 190))
        return room

    sitter = data.astronaut()[20:250, 140:320]
    ours, theirs = interview(sitter), interview(graded(sitter[:, ::-1], (0.6, 0.5, 0.42)))
    grade, face = stylist("auto").grade([ours], graded(theirs, **WARM)), np.s_[125:175, 160:205]
    assert grade.mode == "match" and difference(grade.lut.apply(ours[face]), graded(ours[face], **WARM)) < 3.5


def test_unrelated_scenes_are_not_matched():
    assert {stylist("match").grade([ours], GARAGE).mode for ours in (PERSON, ROCKET, CUP, GARAGE[::-1])} == {"look"}


def test_a_logo_in_common_is_not_a_scene_in_common():
    ours, theirs = np.full((2, 288, 512, 3), 200, np.uint8)
    ours[190:, :256], theirs[190:, 256:] = CUP[:98], ROCKET[94:]
    ours[20:70, 20:70] = theirs[20:70, 20:70] = GARAGE[100:150, 150:200]
    assert stylist("match").grade([ours], theirs).mode == "look"


def test_shots_are_balanced_towards_each_other_and_keep_their_whites():
    shots = [graded(GARAGE, gains) for gains in [(1, 0.95, 0.85), (0.85, 0.95, 1)]]
    luts = loaded().balances([[shot] for shot in shots])
    assert psnr(*(lut.apply(shot) for lut, shot in zip(luts, shots, strict=True))) > psnr(*shots) + 3
    ends = np.array([[0, 0, 0], [255, 255, 255]], np.uint8)
    assert all((lut.apply(ends) == ends).all() for lut in luts)
