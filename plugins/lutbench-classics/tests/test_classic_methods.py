import math

import numpy as np
import pytest
import torch
from lutbench_classics.delayed_start import DelayedStart
from lutbench_classics.generators import CLUT, AdaInt, Adaptive3DLUT, SepLUT
from lutbench_classics.losses import L1, ColourCosine

from lutbench import testing
from lutbench.errors import LutbenchError
from lutbench.generators import identity_table
from lutbench.losses import Record
from lutbench.models import LUTNetwork


@pytest.mark.parametrize(
    ("method", "arguments", "published"),
    [
        (Adaptive3DLUT, {}, 593_516),
        (AdaInt, {}, 619_724),
        (SepLUT, {}, 119_791),
        (SepLUT, {"size": 9, "curve_size": 9, "width": 6}, 47_175),
        (CLUT, {}, 292_541),
    ],
)
def test_parameter_counts(method, arguments, published):
    assert sum(parameter.numel() for parameter in method(**arguments).parameters()) == published


@pytest.mark.parametrize("method", [Adaptive3DLUT, AdaInt, SepLUT, CLUT])
def test_generator_contract(method):
    testing.check_generator(method(size=5, width=4, thumbnail=64))


@pytest.mark.parametrize("loss", [L1, ColourCosine])
def test_loss_contract(loss):
    testing.check_loss(loss())


def test_model_contract():
    generator = AdaInt(size=5, width=4, thumbnail=32)
    testing.check_model(DelayedStart(generator=generator, losses={"pixel": L1()}, frozen_steps={"intervals": 2}))


def test_a_misspelt_frozen_part_is_refused():
    with pytest.raises(LutbenchError, match="Did you mean 'intervals'"):
        DelayedStart(generator=AdaInt(width=2), frozen_steps={"interval": 2})


@torch.no_grad()
def test_adaint_interpolates_between_its_own_vertices():
    torch.manual_seed(0)
    network = LUTNetwork(AdaInt(size=6, width=2, thumbnail=32)).eval()
    network.generator.intervals.bias.normal_()
    frames = testing.sample_clips(1, 1)
    prediction = network.predict(frames)
    output = network.look_up(frames, prediction)
    # The table starts as a multiple of the identity, so each channel is a curve through its vertices.
    levels = np.linspace(0, 1, 6) * float(prediction.weights[0, 0])
    for channel, vertices in enumerate(prediction.vertices[0]):
        np.testing.assert_allclose(output[0, channel], np.interp(frames[0, channel], vertices, levels), atol=1e-5)


@torch.no_grad()
def test_clut_equals_expanding_every_basis():
    torch.manual_seed(0)
    clut = CLUT(size=4, bases=3, width=2, thumbnail=32).eval()
    frames = testing.sample_clips(2, 1, (32, 32))
    assert torch.equal(clut(frames).table[0], identity_table(4))
    clut.cores.normal_(std=30)
    prediction, others = clut(frames), clut.other_axes.view(-1, 4, 4)
    channels = [
        torch.einsum(f"in,{own}s,nsw,w{rest}->ibgr", prediction.weights, clut.own_axis, cores, others)
        for cores, own, rest in zip(clut.cores.unbind(1), "rgb", ["bg", "br", "gr"], strict=True)
    ]
    torch.testing.assert_close(prediction.table, identity_table(4) + torch.stack(channels, 1))


@pytest.mark.parametrize(
    ("output", "target", "expected"),
    [((1, 0, 0), (1, 1, 0), 1 - math.sqrt(0.5)), ((0.4, 0.2, 0.1), (0.8, 0.4, 0.2), 0), ((0, 0, 0), (0, 0, 0), 0)],
)
def test_colour_cosine(output, target, expected):
    output, target = (torch.tensor(rgb).float().view(1, 3, 1, 1, 1) for rgb in (output, target))
    record = Record(output, output, output, testing.sample_record().prediction, target)
    assert float(ColourCosine()(record)) == pytest.approx(expected, abs=1e-4)
