import re

import pytest

from lutbench import spec
from lutbench.denoisers.ddfn import DDFN
from lutbench.errors import LutbenchError
from lutbench.losses import Loss
from lutbench.losses.pixel import Charbonnier
from lutbench.priors import Prior
from lutbench.priors.fusion import StaticFusion
from lutbench.priors.lighting import LightingPrior


def test_nested_plugins_are_built_with_typed_arguments():
    fusion = {"class_path": "StaticFusion", "init_args": {"lighting": "1e-1"}}
    prior = spec.build({"class_path": "LightingPrior", "fusion": fusion, "per_frame": "true"}, Prior)
    assert prior.fusion.lighting == 0.1
    assert prior.per_frame is True


def test_an_object_built_by_hand_is_described_by_registry_names_with_every_default():
    described = spec.describe(LightingPrior(StaticFusion(0.9), 4))
    fusion = {"class_path": "StaticFusion", "init_args": {"intensity": 0.9, "lighting": 1.0, "dropout": 0.0}}
    assert described == {"class_path": "LightingPrior", "init_args": {"fusion": fusion, "width": 4, "per_frame": False}}
    assert spec.resolve(described, Prior) == described


def test_a_module_path_is_stored_as_the_registry_name():
    assert spec.resolve(f"{Charbonnier.__module__}.Charbonnier", Loss)["class_path"] == "Charbonnier"


def test_arguments_of_a_parent_pass_through_kwargs():
    assert spec.build({"class_path": "Smoothness", "weight": 3, "of": "table"}, Loss).weight == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("Charbonier", "Did you mean 'Charbonnier'? Choose from: "),
        ({"class_path": "MSE", "wieght": 1}, "unknown MSE argument 'wieght'. Did you mean 'weight'?"),
        ({"class_path": "MSE", "weight": "heavy"}, "loss.weight: expected float, got 'heavy'"),
        ({"class_path": "MSE", "weight": "0,5"}, "expected float"),
        ({"class_path": "MSE", "weight": None}, "expected float"),
        ({"class_path": "Smoothness", "of": "all"}, "expected Literal['bases', 'table']"),
        ({"class_path": "ClipFourier", "refresh_every": 0}, "refresh_every of at least 1"),
        ({"weight": 1}, "name a plugin"),
        (f"{DDFN.__module__}.DDFN", "is not a subclass of lutbench.losses.Loss"),
    ],
)
def test_a_bad_spec_is_explained(given, message):
    with pytest.raises(LutbenchError, match=re.escape(message)):
        spec.build(given, Loss)
