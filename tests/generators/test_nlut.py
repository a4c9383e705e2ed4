import pytest
import torch

from lutbench.backbones.moments import moments
from lutbench.generators import identity_table
from lutbench.generators.nlut import CompressedBases, NeuralLUT, SplattingBlock, _pool_to_grid
from lutbench.models import load_network
from lutbench.ops.pictures import to_tensor
from tests.inference.looks import TINY, needs_vgg, photo

CAT, CUP, ROCKET = (to_tensor(photo(name)[None])[None] for name in ("chelsea", "coffee", "rocket"))


@pytest.fixture(params=["untrained", pytest.param("shipped", marks=needs_vgg)])
def generator(request):
    torch.manual_seed(0)
    return NeuralLUT(**TINY) if request.param == "untrained" else load_network("nlut/compact").generator


@pytest.mark.parametrize("training", [True, False])
def test_weights_follow_both_images_and_not_the_batch(generator, training):
    generator.train(training)
    weights = generator(torch.cat([CAT, CAT, CUP]), torch.cat([ROCKET, CUP, ROCKET])[:, :, 0]).weights
    alone = generator(CAT, ROCKET[:, :, 0]).weights[0]
    from_batch, from_style, from_content = (weights - alone).norm(dim=1) / alone.norm()
    assert from_batch < 0.01 and from_style > 0.05 and from_content > 0.05


def test_mixing_cores_equals_mixing_expanded_bases():
    torch.manual_seed(0)
    bases, weights = CompressedBases(4, 3, 5, 6), torch.randn(2, 4)
    torch.testing.assert_close(bases(weights)[0], identity_table(6))
    for parameter in bases.parameters():
        torch.nn.init.normal_(parameter)
    cross = bases.cross_axes.view(5, 6, 6)
    channels = [
        torch.einsum(f"nsw,{own}s,w{others}->nbgr", bases.cores[:, channel], bases.own_axis, cross)
        for channel, (own, others) in enumerate([("r", "bg"), ("g", "br"), ("b", "gr")])
    ]
    expected = identity_table(6) + torch.tensordot(weights, torch.stack(channels, 1), 1) / 4**0.5
    torch.testing.assert_close(bases(weights), expected, atol=1e-4, rtol=1e-4)


def test_a_block_is_adain_then_pooling():
    torch.manual_seed(0)
    block, content, style = SplattingBlock(5, 7, 3), torch.randn(2, 5, 9, 9), torch.randn(2, 5, 6, 6)
    ours, theirs = (block.conv2(x + block.conv1(x).tanh()).tanh() for x in (content, style))
    deviation, mean = torch.std_mean(theirs, (2, 3), correction=0, keepdim=True)
    expected = torch.nn.functional.avg_pool2d(torch.nn.functional.instance_norm(ours) * deviation + mean, 3)
    torch.testing.assert_close(block(content, style)[0], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("size", [(1, 2), (7, 7), (16, 11)])
def test_pooling_to_the_grid_is_adaptive_pooling(size):
    maps = torch.randn(2, 5, *size)
    torch.testing.assert_close(_pool_to_grid(maps), torch.nn.functional.adaptive_avg_pool2d(maps, 3))


def test_moments_and_their_gradient_match_torchs_own():
    maps = (torch.randn(4, 64, 80, 80) + 3).requires_grad_()
    deviation, mean = torch.std_mean(maps.view(2, 2, 64, -1), (1, 3), correction=0)
    expected, found, upstream = torch.stack([mean, deviation], 1), moments(maps, 2), torch.randn(2, 2, 64)
    torch.testing.assert_close(found, expected, rtol=0, atol=2e-5)
    ours, theirs = (torch.autograd.grad(one, maps, upstream)[0] for one in (found, expected))
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-8)
