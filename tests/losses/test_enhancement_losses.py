import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import structural_similarity

from lutbench.backbones.clip import prompt_similarity
from lutbench.data.synthetic import sample_photo
from lutbench.generators import Prediction, identity_table
from lutbench.losses import Record
from lutbench.losses.fourier import ClipFourier
from lutbench.losses.pixel import BlockSSIM, Charbonnier, LogMSE
from lutbench.losses.regularisers import Monotonicity, Smoothness
from lutbench.media import read_rgb
from lutbench.ops.pictures import to_tensor


def record(output=None, target=None, looked_up=None, **predicted):
    output = torch.zeros(1, 3, 1, 2, 2) if output is None else output
    prediction = Prediction(**{"table": identity_table(2)[None], **predicted})
    return Record(output, output if looked_up is None else looked_up, output, prediction, target)


@pytest.fixture
def clips():
    torch.manual_seed(0)
    target = torch.rand(1, 3, 1, 20, 25)
    return 0.8 * target + 0.1 * torch.rand_like(target), target


def test_charbonnier_with_ssim_matches_scikit_image(clips):
    output, target = clips
    options = {"data_range": 1, "channel_axis": 0, "gaussian_weights": True, "use_sample_covariance": False}
    ssim = structural_similarity(output[0, :, 0].numpy(), target[0, :, 0].numpy(), **options)
    expected = float((output - target).abs().mean()) + 0.25 + 0.1 * (1 - ssim)
    assert Charbonnier()(record(output, target, target + 0.25)) == pytest.approx(expected, abs=1e-5)


def test_block_ssim_is_the_mean_over_whole_blocks(clips):
    output, target = (clip[0, :, 0].numpy() for clip in clips)
    options = {"data_range": 1, "channel_axis": 0, "win_size": 5, "use_sample_covariance": False, "full": True}
    centres = structural_similarity(output, target, **options)[1][:, 2::5, 2::5]
    assert BlockSSIM()(record(*clips)) == pytest.approx(1 - centres.mean(), abs=1e-5)


def test_log_mse_averages_over_examples_as_psnr_does():
    output = torch.tensor([0.1, 0.3]).view(2, 1, 1, 1, 1).expand(2, 3, 1, 2, 2)
    assert LogMSE(floor=0.01)(record(output, output * 0)) == pytest.approx(np.log([2, 10]).mean())


def test_the_fourier_terms_match_numpy(clips):
    ours, theirs = (np.fft.rfft2(clip.numpy(), norm="ortho") for clip in clips)
    turn = np.abs(np.angle(ours) - np.angle(theirs))
    expected = 0.3 * np.abs(abs(ours) - abs(theirs)).mean() + 0.7 * np.minimum(turn, 2 * np.pi - turn).mean()
    assert ClipFourier(amplitude_share=0.3)(record(*clips)) == pytest.approx(expected, rel=1e-4)


def test_a_black_output_has_a_finite_fourier_gradient(clips):
    output = torch.zeros_like(clips[1], requires_grad=True)
    ClipFourier(amplitude_share=0.3)(record(output, clips[1])).backward()
    assert output.grad.isfinite().all()


def test_real_clip_weights_set_the_balance_and_take_no_gradient():
    photo = to_tensor(read_rgb(sample_photo("chelsea.png"))[None, ::2, ::2])[None]
    cat, rocket = prompt_similarity(photo[:, :, 0], ("a photo of a cat", "a photo of a rocket"))[0]
    assert cat > rocket + 0.05

    dark = (photo / 10 + 0.01 * torch.rand_like(photo)).requires_grad_()
    similarity = prompt_similarity(torch.cat([dark, photo])[:, :, 0], ("high light image", "clean image"))
    share = float(similarity.diff(dim=0).abs().sum())
    assert share > 0.005
    losses = [loss(record(dark, photo)) for loss in (ClipFourier(), ClipFourier(amplitude_share=share))]
    torch.testing.assert_close(*losses, rtol=5e-3, atol=0)
    torch.testing.assert_close(*(torch.autograd.grad(loss, dark) for loss in losses), rtol=0.02, atol=1e-5)


@given(st.lists(st.integers(2, 5), min_size=3, max_size=4), st.sampled_from([1.0, 2.0]), st.booleans())
def test_regularisers_match_their_formulas(axes, edge_weight, squared):
    bases = torch.rand(2, 3, *axes, dtype=torch.float64, requires_grad=True)
    weights = torch.rand(1, 2)

    def formula(penalty):
        total = 0
        for axis in range(2, bases.ndim):
            falls = -bases.diff(dim=axis).movedim(axis, -1)
            edges = torch.ones(falls.shape[-1])
            edges[[0, -1]] = edge_weight
            total = total + (edges * penalty(falls)).flatten(1).mean(1).sum()
        return total

    cases = [
        (Smoothness(edge_weight=edge_weight), formula(torch.square) + weights.square().mean()),
        (Monotonicity(edge_weight=edge_weight, squared=squared), formula(lambda falls: falls.relu() ** (1 + squared))),
    ]
    for loss, expected in cases:
        value = loss(record(bases=bases, weights=weights))
        torch.testing.assert_close(value, expected)
        torch.testing.assert_close(torch.autograd.grad(value, bases), torch.autograd.grad(expected, bases))
