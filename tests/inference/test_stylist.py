import functools

import numpy as np
import pytest
import torch

from lutbench.errors import LutbenchError
from lutbench.generators.nlut import NeuralLUT
from lutbench.inference.stylist import Stylist
from lutbench.inference.tuning.fine import FineTuner
from lutbench.losses.style import Palette
from lutbench.lut import LUT
from lutbench.models import LUTNetwork
from tests.inference.looks import QUICK, TINY, photo
from tests.media.tools import psnr

CAT, CUP, ROCKET = (photo(name, 48, 32) for name in ("chelsea", "coffee", "rocket"))
RAMP = np.linspace(0, 1, 65, dtype=np.float32)[:, None].repeat(3, 1)


@functools.cache
def stylist(method):
    return Stylist.load(config=[QUICK], device="cpu") if method == "nlut" else Stylist.closed_form(method, "cpu")


def grey(picture):
    return picture[..., [1, 1, 1]]


def test_the_default_recovers_a_grade_from_another_view():
    table = LUT.identity(17).to_table()
    grade = LUT.from_table(table ** np.array([0.7, 1, 1.4])[:, None, None, None])
    scene = photo("astronaut", 72, 64)
    content, style = scene[:, :64], grade.apply(scene[:, 8:])
    result = stylist("nlut").lut([content], style).apply(content)
    assert psnr(result, grade.apply(content)) > psnr(content, grade.apply(content)) + 5


def test_a_white_wall_gets_no_rainbow():
    rng = np.random.default_rng(0)
    wall = (np.linspace(190, 240, 48)[:, None] + rng.normal(0, 1.5, (32, 48, 3))).astype(np.uint8)

    def mottle(method):
        result = method.lut([wall], photo("astronaut", 48, 32)).apply(wall).astype(float)
        return (result - result.mean(2, keepdims=True)).std(0).mean()

    before = (wall - wall.mean(2, keepdims=True)).std(0).mean()
    assert mottle(stylist("nlut")) < 2 * before < mottle(stylist("mkl"))


def test_a_black_and_white_style_leaves_no_colour_at_all():
    assert np.ptp(stylist("nlut").lut([CUP], grey(CAT)).to_table(), axis=0).max() < 3 / 255


@pytest.mark.parametrize("method", ["mkl", "reinhard", "nlut"])
@pytest.mark.parametrize(
    ("content", "style"),
    [
        (0 * CAT, CUP),
        (CAT, 0 * CUP),
        (0 * CAT + 255, 0 * CUP + 255),
        (CAT, CUP[:1, :1]),
        (grey(CAT), CUP),
        (CAT, CUP[::16, ::16]),
        (CAT[::16, ::16], CUP),
    ],
    ids=["black content", "black style", "white both", "one pixel", "grey content", "tiny style", "tiny content"],
)
def test_poor_pictures_give_a_lut_that_keeps_a_ramp_rising(method, content, style):
    brightness = stylist(method).lut([content], style).apply(RAMP).mean(1)
    assert np.diff(brightness).min() > -1.5 / 255 and np.diff(brightness).max() < 0.12
    assert brightness[-1] - brightness[0] > 0.25


def fine_tuned(seed=0, **arguments):
    torch.manual_seed(1)
    network = LUTNetwork(NeuralLUT(**TINY))
    tuner = FineTuner({"palette": Palette()}, steps=5, side=16, lr=1e-2, **arguments)
    table = Stylist(network, tuner, seed).lut([CAT, CUP], ROCKET).to_table()
    assert not network.generator.bases.cores.any(), "the caller's network was changed"
    return table


def test_fine_tuning_moves_towards_the_style_through_the_bases():
    def gap(table):
        return np.abs(LUT.from_table(table).apply(CAT).mean((0, 1)) - ROCKET.mean((0, 1))).sum()

    identity = LUT.identity(33).to_table()
    assert gap(fine_tuned()) < 0.9 * gap(identity)
    np.testing.assert_allclose(fine_tuned(update_bases=False), identity, atol=1e-6)


def test_fresh_weights_follow_the_seed():
    first, again, other = (fine_tuned(seed, pretrained=False) for seed in (3, 3, 4))
    assert (first == again).all() and not np.allclose(first, other, atol=1e-4)


def test_only_generators_without_weights_are_methods():
    with pytest.raises(LutbenchError, match="has weights to learn"):
        Stylist.closed_form("WaveletBases")


def test_a_plain_wall_is_not_painted_to_make_up_for_its_lack_of_texture():
    wall = np.linspace((235, 232, 225), (160, 158, 155), 96).astype(np.uint8)[None].repeat(96, 0)
    wall[56:, 12:30] = 90, 60, 40

    def colour_range(losses):
        stylist = Stylist.load(config=[{"model.tuner": {"side": 32, "losses": losses}}], mode="palette", device="cpu")
        top = stylist.lut([wall], photo("astronaut", 96, 96)).apply(wall)[0].astype(float)
        return np.linalg.norm(np.ptp(top - top.mean(1, keepdims=True), axis=0))

    assert colour_range({"skin": None}) < 0.7 * colour_range({"style.least_texture": 0, "spots.plain": 0, "skin": None})


@pytest.mark.parametrize(
    ("keyframes", "style", "message"),
    [
        ([CAT.astype(int)], CUP, "keyframes"),
        ([CAT], CUP.transpose(2, 0, 1), "style"),
        ([CAT], CUP.astype(np.float32), "style"),
        ([], CUP, "at least one picture"),
    ],
)
def test_bad_arrays_are_named(keyframes, style, message):
    with pytest.raises(LutbenchError, match=message):
        stylist("mkl").lut(keyframes, style)


def test_bars_and_the_type_of_an_array_change_nothing():
    barred = np.pad(photo("chelsea"), [(12, 12), (0, 0), (0, 0)])
    expected = stylist("mkl").lut([photo("chelsea")[1:-1]], CUP).to_table()
    np.testing.assert_array_equal(stylist("mkl").lut([barred], CUP).to_table(), expected)
    np.testing.assert_array_equal(stylist("mkl").lut(barred / 255, [CUP.astype(np.uint16) * 257]).to_table(), expected)
