"""The kernels behind `enhance`, against torch. They need only torch and OpenCV."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from torch import nn

from lutbench import native
from lutbench.colour import yuv
from lutbench.ops import apply_curves_torch, apply_lut_torch
from lutbench.ops.planes import look_up_planes
from lutbench.ops.rows import Blocks, run_by_rows
from lutbench.ops.tables import Prediction, identity_table

pytestmark = pytest.mark.parametrize("backend", native.instruction_sets())


@pytest.fixture(autouse=True)
def chosen(backend, monkeypatch):
    monkeypatch.setenv("LUTBENCH_BACKEND", backend)
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(threads)


class EveryOperation(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.down, self.up = nn.Conv2d(5, 7, 1), nn.Conv2d(7, 9, 2, 2), nn.Conv2d(9, 4, 1, bias=False)
        self.near, self.far = nn.Conv2d(7, 7, 3, padding=1, groups=7), nn.Conv2d(9, 9, 3, padding=1, groups=9)

    def forward(self, fine, coarse):
        x = self.near(self.first(torch.cat([fine, coarse], 1)).relu())
        y = F.interpolate(self.up(self.far(self.far(self.down(x)).relu())), scale_factor=2.0)
        return (F.softsign(y) * coarse - x[:, :4].abs() / (fine + 2)).clamp(-0.3, 0.3), (x[:, 6:] * 9 - 1).sigmoid()


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@example(rows=49, columns=1)  # Two bands that meet on an odd row.
@given(rows=st.integers(1, 90), columns=st.integers(1, 110))
def test_a_network_by_rows_is_the_network(backend, rows, columns):
    torch.manual_seed(rows)
    network, height, width = EveryOperation(), 2 * rows, 2 * columns
    fine, coarse = torch.rand(2 * height, 2 * width), torch.rand(height, width)
    results = torch.full_like(fine, torch.nan), torch.full_like(coarse, torch.nan)
    outputs = [[Blocks(results[0], 2)], [Blocks(results[1], 1)]]
    run_by_rows(network, [[Blocks(fine, 2)], [Blocks(coarse, 1)]], outputs, torch.zeros(1, 1, 2))
    first, second = network(F.pixel_unshuffle(fine[None, None], 2), coarse[None, None])
    torch.testing.assert_close(results[0], F.pixel_shuffle(first, 2)[0, 0], atol=2e-3, rtol=0)
    torch.testing.assert_close(results[1], second[0, 0], atol=3e-3, rtol=0)


class Copy(nn.Module):
    def forward(self, x):
        return (x * 1,)


@pytest.mark.parametrize(("side", "mode"), [(4, "bicubic"), (2, "bilinear"), (1, "nearest")])
def test_moved_blocks_are_grid_samples(backend, side, mode):
    torch.manual_seed(0)
    plane, motion = torch.rand(13 * side, 101 * side), 9 * torch.randn(13, 101, 2)
    result = torch.empty_like(plane)
    run_by_rows(Copy(), [[Blocks(plane, side, moved=True)]], [[Blocks(result, side)]], motion)
    shift = motion.repeat_interleave(side, 0).repeat_interleave(side, 1) * side / 4
    places = torch.stack(torch.meshgrid(*map(torch.arange, plane.shape[::-1]), indexing="xy"), -1) + shift
    grid = (2 * places + 1) / torch.tensor(plane.shape[::-1]) - 1
    expected = F.grid_sample(plane[None, None], grid[None], mode, "border", align_corners=False)[0, 0]
    torch.testing.assert_close(result, expected, atol=2e-4, rtol=0)

    wild = torch.tensor([torch.nan, torch.inf, -1e30])[torch.randint(3, motion.shape)]
    run_by_rows(Copy(), [[Blocks(plane, side, moved=True)]], [[Blocks(result, side)]], wild)
    assert result.isfinite().all()


def test_new_weights_are_used_at_once_and_other_layers_are_refused(backend):
    network, plane, result = nn.Sequential(nn.Conv2d(1, 1, 1, bias=False)), torch.ones(4, 4), torch.empty(4, 4)

    class Wrapped(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = network

        def forward(self, x):
            return (self.layers(x),)

    wrapped = Wrapped()
    for weight in (2.0, -3.0):
        nn.init.constant_(network[0].weight, weight)
        run_by_rows(wrapped, [[Blocks(plane, 1)]], [[Blocks(result, 1)]], torch.zeros(1, 1, 2))
        assert result.numpy() == pytest.approx(weight, abs=2e-3)
    network.append(nn.Conv2d(1, 1, 5, padding=2))
    with pytest.raises(NotImplementedError, match="cannot run by rows"):
        run_by_rows(wrapped, [[Blocks(plane, 1)]], [[Blocks(result, 1)]], torch.zeros(1, 1, 2))


@pytest.mark.parametrize(("size", "bits", "out_bits"), [((37, 301), 8, 8), ((1, 1), 8, 10), ((20, 256), 10, 32)])
def test_planes_give_what_each_pixel_would(backend, size, bits, out_bits):
    torch.manual_seed(0)
    rng, half, step = np.random.default_rng(0), [(side + 1) // 2 for side in size], 2 ** (bits - 8)
    table = identity_table(5)[None, :, None] + 0.02 * torch.randn(1, 3, 3, 5, 5, 5)
    curves = torch.linspace(0, 1, 256).pow(0.6).expand(1, 3, -1)
    prediction = Prediction(table, curves, prior=torch.rand(1, 1, 1, *half))
    base = rng.integers(50, 200, half).repeat(2, 0).repeat(2, 1)[: size[0], : size[1]]
    source = [base + rng.integers(0, 9, size), *rng.integers(118, 138, (2, *half))]
    source = [(plane * step).astype(np.uint8 if bits == 8 else np.uint16) for plane in source]
    target = [np.zeros(plane.shape, {8: np.uint8, 32: np.float32}.get(out_bits, np.uint16)) for plane in source]
    to_rgb, from_rgb = (
        yuv.to_rgb_affine(yuv.BT601, False, bits),
        yuv.from_rgb_affine(yuv.BT709, False, min(out_bits, 10)),
    )
    means = np.empty(half, np.float32)
    look_up_planes(source, to_rgb, target, from_rgb, out_bits, prediction, means)

    def whole(plane):
        return np.asarray(plane).repeat(2, -2).repeat(2, -1)[..., : size[0], : size[1]]

    def halved(plane):
        return np.pad(plane, [(0, size[0] % 2), (0, size[1] % 2)], "edge").reshape(half[0], 2, -1, 2).mean((1, 3))

    codes = np.stack([source[0], whole(source[1]), whole(source[2]), np.ones(size)])
    rgb = apply_curves_torch(torch.tensor(np.tensordot(to_rgb, codes, 1)).float()[None], curves)
    mapped = apply_lut_torch(torch.cat([rgb, torch.tensor(whole(prediction.prior[0]))], 1), table)[0].clamp(0, 1)
    luma, *chroma = np.tensordot(from_rgb, np.concatenate([mapped, np.ones((1, *size))]), 1)
    for ours, theirs in zip(target, [luma, *map(halved, chroma)], strict=True):
        assert np.abs(ours - theirs).max() < (0.9 if out_bits == 8 else 2)
    assert np.allclose(means, halved(source[0]))
