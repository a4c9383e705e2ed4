import numpy as np
import pytest
import torch
import torch.nn.functional as F
from lutbench_classics.fivek import FiveK

from lutbench import testing
from lutbench.data import Batch
from lutbench.errors import LutbenchError
from lutbench.media import write_rgb


def names(dataset, *splits):
    return sorted(clip.name for split in splits for clip in dataset.clips(split))


def test_contract(fivek):
    testing.check_dataset(FiveK(fivek, crop=24))


@pytest.mark.parametrize(
    "text", ["a0005\na0006", "\ufeffa0005\r\na0006\r\n\r\n", " a0006.jpg \n# a note\na0005.png\na0005\n"]
)
def test_lists_as_people_save_them(fivek, text):
    (fivek / "test.txt").write_bytes(text.encode())
    assert names(FiveK(fivek), "test") == ["a0005", "a0006"]


def test_a_list_in_utf16_is_refused_as_such(fivek):
    (fivek / "test.txt").write_text("a0005\n", "utf-16")
    with pytest.raises(LutbenchError, match="not UTF-8"):
        FiveK(fivek).clips("test")


def test_zengs_two_training_lists(fivek):
    (fivek / "train.txt").unlink()
    (fivek / "train_input.txt").write_text("a0001\na0002\n")
    (fivek / "train_label.txt").write_text("a0004\n")
    assert names(FiveK(fivek), "train", "validation") == ["a0001", "a0002", "a0004"]


def test_xyz_inputs_keep_their_16_bits(fivek):
    folder = fivek / "input/PNG/480p_16bits_XYZ_WB"
    folder.mkdir(parents=True)
    for name in ("a0005", "a0006"):
        write_rgb(folder / f"{name}.png", np.full((48, 64, 3), 1234, np.uint16))
    assert (FiveK(fivek, inputs="xyz").clips("test")[0].source.read(0, 1) == 1234).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a0001\na0009\n", "line 2: input/JPG/480p has no photo named 'a0009'"),
        ("a0001\na0005\n", "a0005 is listed for both"),
        (None, "has no train.txt"),
    ],
)
def test_bad_lists(fivek, text, message):
    (fivek / "train.txt").write_text(text) if text else (fivek / "train.txt").unlink()
    with pytest.raises(LutbenchError, match=message):
        FiveK(fivek).clips("train")


@pytest.mark.parametrize("seed", range(8))
def test_the_crop_stays_where_its_box_says(fivek, seed):
    ramp = torch.linspace(0, 1, 64)
    whole = torch.stack([*torch.meshgrid(ramp, ramp, indexing="ij"), torch.zeros(64, 64)])[:, None]
    crop = whole[..., 8:24, 32:56]
    example = Batch(crop, crop, thumbnail=whole, box=torch.tensor([8, 32, 24, 56]) / 64)
    changed = FiveK(fivek, colour_jitter=0).augment(example, [], np.random.default_rng(seed))
    top, left, bottom, right = (changed.box * 64).round().int()
    shown = F.interpolate(changed.thumbnail[..., top:bottom, left:right], (16, 24), mode="bilinear")
    assert (shown - changed.source).abs().max() < 0.02
    assert torch.allclose(changed.source, changed.target, atol=1e-6)
    assert changed.thumbnail[0].max() - changed.thumbnail[0].min() > 0.55
