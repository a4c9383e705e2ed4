import torch
from torchvision.models.optical_flow import raft_large

from lutbench.assets import ASSETS, Asset
from lutbench.backbones.flow import RAFT, trusted_pixels, warp


def uniform(right, down):
    return torch.tensor([right, down], dtype=torch.float32).view(2, 1, 1).repeat(1, 20, 30)


def test_warping_undoes_a_shift_and_the_mask_drops_what_left_the_frame():
    first = torch.rand(3, 20, 30)
    there = uniform(3, -2)
    expected = torch.zeros(20, 30, dtype=torch.bool)
    expected[2:, :-3] = True
    assert trusted_pixels(there, -there).equal(expected)
    aligned = warp(first.roll((-2, 3), (1, 2)), there)
    torch.testing.assert_close(aligned[:, expected], first[:, expected], atol=1e-5, rtol=0)


def test_the_mask_drops_occlusions_and_motion_boundaries():
    back = uniform(0, 0)
    back[0, 5:10, 5:10] = 1
    assert trusted_pixels(uniform(0, 0), back).equal(back[0] == 0)
    sheared = uniform(0, 0)
    sheared[0, 10:] = 0.2
    assert trusted_pixels(sheared, -sheared)[:, 0].tolist() == [row != 9 for row in range(20)]


def test_raft_takes_any_size(tmp_path, monkeypatch):
    """With untrained weights, which shows the loading and padding and nothing about accuracy."""
    torch.save(raft_large().state_dict(), tmp_path / "raft")
    monkeypatch.setenv("LUTBENCH_ASSETS", str(tmp_path))
    monkeypatch.setitem(ASSETS, "raft", Asset("a stand-in", "raft", "nowhere", 0, ""))
    for flow in RAFT()(*torch.rand(2, 3, 37, 131)):
        assert flow.shape == (2, 37, 131)
        assert flow.isfinite().all()
