import pytest
import torch
import torchvision
from safetensors.torch import save_file

from lutbench.assets import ASSETS, Asset
from lutbench.backbones.vgg import VGG
from lutbench.errors import LutbenchError


@pytest.mark.parametrize(("depth", "layout", "taps"), [(16, "D", [19, 4]), (19, "E", [21, 4])])
def test_taps_equal_torchvision(tmp_path, monkeypatch, depth, layout, taps):
    features = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs[layout])[: taps[0]]
    save_file({f"features.{name}": value for name, value in features.state_dict().items()}, tmp_path / "vgg")
    monkeypatch.setenv("LUTBENCH_ASSETS", str(tmp_path))
    monkeypatch.setitem(ASSETS, f"vgg{depth}", Asset("a stand-in", "vgg", "nowhere", 0, ""))
    images = torch.rand(2, 3, 24, 24)
    normalised = torchvision.transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])(images)
    for found, end in zip(VGG(["relu4_1", "relu1_2"], depth)(images), taps, strict=True):
        torch.testing.assert_close(found, features[:end](normalised))


def test_the_trunk_passes_gradients_but_is_never_trained_or_saved(caplog):
    trunk, images = VGG(["relu2_1"], weights="random"), torch.rand(1, 3, 8, 8, requires_grad=True)
    trunk(images)[0].sum().backward()
    assert images.grad.abs().sum() > 0
    assert (list(trunk.parameters()), trunk.state_dict()) == ([], {})
    assert "random weights" in caplog.text


def test_a_layer_of_the_other_depth_is_refused():
    with pytest.raises(LutbenchError, match="unknown VGG-16 layer 'relu3_4'"):
        VGG(["relu3_4"])
