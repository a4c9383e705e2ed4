import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from lutbench.ops.convolution import ClipConv, ClipUpConv

shapes = st.tuples(st.integers(1, 2), st.just(3), st.integers(1, 3), st.integers(1, 9), st.integers(1, 9))


def assert_same_function(layer, stock_class, shape):
    x = torch.rand(shape, requires_grad=True)
    results = layer(x), stock_class.forward(layer, x)
    torch.testing.assert_close(*results)
    gradients = [torch.autograd.grad(result.square().sum(), [x, layer.weight]) for result in results]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@given(shapes, st.sampled_from([{}, {"stride": 2}, {"dilation": 2}, {"kernel": 1}]))
def test_the_shortcuts_equal_a_stock_convolution(shape, options):
    assert_same_function(ClipConv(3, 4, **options), nn.Conv3d, shape)


@given(shapes)
def test_the_shortcut_equals_a_stock_transposed_convolution(shape):
    assert_same_function(ClipUpConv(3, 4), nn.ConvTranspose3d, shape)
