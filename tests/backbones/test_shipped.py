import pytest
import torch

from lutbench.backbones.mobilenet import MobileNet, recognise
from lutbench.backbones.moments import TAPS
from lutbench.backbones.vgg import VGG
from tests.inference.looks import graded, needs_vgg, photo


def batch(*pictures):
    return torch.stack([torch.from_numpy(picture).permute(2, 0, 1) for picture in pictures]) / 255


def test_mobilenet_knows_an_espresso_and_a_cat():
    network = MobileNet(torch.device("cpu"))
    objects = network(batch(photo("coffee", 224, 224), photo("chelsea", 224, 224)))[1]
    cup, cat = network.classify(objects.mean((2, 3), keepdim=True)).flatten(1).argmax(1).tolist()
    assert cup == 967 and 281 <= cat <= 285


@pytest.mark.parametrize("grade", [{}, {"gains": (0.3, 0.35, 0.5)}, {"fade": 0.4}])
def test_people_are_found_under_any_grade(grade):
    pictures = [photo("astronaut", 512, 512)[:300, 80:380], photo("rocket", 300, 300), photo("coffee", 300, 300)]
    person, *others = recognise(batch(*(graded(picture, **grade) for picture in pictures))).people
    assert person > 0.7 and max(others) < 0.1


@needs_vgg
def test_the_shipped_vgg_is_the_published_one():
    pictures = batch(photo("chelsea", 32, 32))
    for ours, theirs in zip(*(VGG(TAPS, 16, weights)(pictures) for weights in ("shipped", "imagenet")), strict=True):
        assert (ours - theirs).norm() < 2e-3 * theirs.norm()
