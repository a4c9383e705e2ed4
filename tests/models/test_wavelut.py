import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from lutbench import spec
from lutbench.data import Batch
from lutbench.generators import Prediction, identity_table
from lutbench.losses import weigh
from lutbench.ops import apply_lut_torch
from lutbench.spec.configs import load_config
from lutbench.training import LUTModule

SMALL = {"model.generator": {"size": 5, "prior_size": 4}}


def build(*overlays):
    torch.manual_seed(0)
    return spec.build(load_config(["wavelut/paper", *overlays])["model"], LUTModule)


def trained(*overlays):
    network = build(SMALL, *overlays).network.eval()
    network.generator.bases.data += 0.1 * torch.randn_like(network.generator.bases)
    return network


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_the_paper_network_has_the_published_sizes_and_learns_with_every_loss():
    model = build()
    network = model.network
    assert count(model) == count(network) == 11_106_848
    parts = network.generator.encoder, network.prior, network.generator.head, network.denoiser
    assert [count(part) for part in parts] == [184_240, 183_873, 3_075, 62_371]

    target = torch.rand(1, 3, 2, 32, 32)
    before = {name: parameter.clone() for name, parameter in network.named_parameters()}
    optimiser = torch.optim.Adam(model.parameters(), model.lr, fused=True)
    for _ in range(2):  # The prior has no gradient until the table varies along its axis.
        optimiser.zero_grad()
        total, terms = weigh(model.losses, model.record(Batch(target / 8, target)))
        total.backward()
        optimiser.step()
    assert terms.keys() == {"pixel", "fourier", "smooth", "monotone"}
    assert all(0 < term < torch.inf for term in terms.values())
    assert [name for name, parameter in network.named_parameters() if torch.equal(parameter, before[name])] == []
    assert all(key.startswith("network.") for key in model.state_dict())


def stock(layers, x):
    """The layers, with torch's own 3D convolutions in place of ours."""
    for layer in layers:
        base = next((cls for cls in (nn.Conv3d, nn.ConvTranspose3d) if isinstance(layer, cls)), type(layer))
        x = base.forward(layer, x)
    return x


@torch.no_grad()
def test_the_lookup_follows_the_papers_equations():
    network = trained()
    generator, decoder = network.generator, network.prior.decoder
    clip = torch.rand(2, 3, 3, 128, 192)
    encoded = [stock(generator.encoder, x) for x in (clip, 2 * F.avg_pool3d(clip, (1, 2, 2)))]
    ours, low = (generator.head(F.adaptive_avg_pool3d(x, (1, 4, 4)).flatten(1)) for x in encoded)
    table = torch.einsum("bn,n...->b...", 0.9 * ours + 0.1 * low, generator.bases)
    intensity, lighting = (stock(decoder, x)[:, 0] for x in encoded)
    lighting = F.interpolate(lighting, (128, 192), mode="bilinear")
    fused = intensity + torch.einsum("btiw,btjw->btij", lighting, intensity).softmax(-1) @ intensity
    prior = fused[:, 1:].mean(1)[:, None, None].expand(2, 1, 3, 128, 192)
    expected = apply_lut_torch(torch.cat([clip, prior], 1), table, extrapolate=True)
    torch.testing.assert_close(network.look_up(clip, network.predict(clip)), expected, atol=2e-3, rtol=1e-3)


@settings(max_examples=8)
@given(st.integers(1, 4), st.integers(1, 150), st.integers(1, 70))
def test_any_size_and_length(length, height, width):
    clip = torch.rand(1, 3, length, height, width)
    with torch.no_grad():
        output = trained({"model.denoiser.width": 2})(clip)
    assert output.shape == clip.shape
    assert output.isfinite().all()


@torch.no_grad()
def test_each_row_of_table_four_is_a_different_function():
    clip = torch.rand(1, 3, 1, 64, 64)
    rows = [trained(*overlay) for overlay in ([], *([f"ablations/table4-{row}"] for row in (1, 2, 3, 4)))]
    outputs = torch.stack([network.look_up(clip, network.predict(clip)).flatten() for network in rows])
    assert torch.pdist(outputs).min() > 0.01


@pytest.mark.parametrize("loss", ["pixel", "fourier", "smooth", "monotone"])
def test_each_row_of_table_five_drops_one_loss(loss):
    assert {"pixel", "fourier", "smooth", "monotone"} - set(build(SMALL, f"ablations/no-{loss}").losses) == {loss}


def test_a_table_on_its_own_vertices_is_the_identity():
    vertices = torch.tensor([[0, 0.1, 0.3, 1], [0, 0.5, 0.6, 1], [0, 0.7, 0.9, 1]])
    table = vertices.gather(1, (identity_table(4) * 3).round().long().flatten(1)).view(1, 3, 4, 4, 4)
    clip = torch.rand(2, 3, 1, 5, 6)
    torch.testing.assert_close(trained().look_up(clip, Prediction(table, vertices=vertices[None])), clip)
