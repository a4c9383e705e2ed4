import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lutbench.denoisers.ddfn import DDFN
from lutbench.denoisers.wavelet import WaveletDenoiser
from lutbench.generators.wavelet import WaveletBases
from lutbench.inference.enhancer import Enhancer
from lutbench.models import LUTNetwork, load_network
from lutbench.models.tiles import apply_tiled
from lutbench.models.windows import predict, process_windows, windows
from lutbench.ops.pictures import to_array, to_tensor
from lutbench.priors.fusion import DynamicFusion
from lutbench.priors.lighting import LightingPrior


def noise(*shape):
    return np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)


def random_network(denoiser, length=1):
    torch.manual_seed(0)
    network = LUTNetwork(WaveletBases(3, 3, width=2), LightingPrior(DynamicFusion(), 2), denoiser=denoiser).eval()
    for parameter in (network.generator.bases, *denoiser.parameters()):
        parameter.data += 0.05 * torch.randn_like(parameter)
    network.clip_length.fill_(length)
    return network


@given(st.integers(1, 20), st.integers(1, 8))
def test_windows_give_each_frame_once(count, length):
    seen = list(windows(np.arange(count), length))
    assert all(len(window) == length for window, _ in seen)
    assert np.concatenate([window[fresh] for window, fresh in seen]).tolist() == list(range(count))


def test_thirty_frames_end_on_the_window_that_the_papers_score():
    window, fresh = list(windows(np.arange(30), 7))[-1]
    assert (window[0], window[fresh].tolist()) == (23, [28, 29])


@pytest.mark.parametrize(
    ("denoiser", "size"), [(DDFN(2, residual=True), (70, 221)), (WaveletDenoiser(4, 4), (301, 530))]
)
def test_tiles_leave_no_seams(denoiser, size):
    network, frames = random_network(denoiser), noise(1, *size)
    denoiser.tile_pixels = 1
    calls = []
    denoiser.register_forward_hook(lambda *_: calls.append(1))
    tiled = apply_tiled(network, frames, predict(network, frames))
    assert len(calls) >= 4
    whole = to_array(network(to_tensor(frames)[None])[0], np.uint8)
    assert np.abs(tiled.astype(int) - whole).max() <= 1


def test_a_model_trained_on_stills_treats_a_repeated_still_as_the_still(cli, tiny, tmp_path):
    cli("fit", *tiny, "--data.clip_length=7", "--model.lr=0.1", "--run_dir", tmp_path / "run")
    network, still = load_network(tmp_path / "run/last.ckpt"), noise(1, 30, 40)
    video = still.repeat(9, 0)
    [expected] = process_windows(network, still)
    assert all(np.array_equal(frame, expected) for frame in process_windows(network, video))
    assert np.array_equal(Enhancer(network)(video), Enhancer(network)(still).repeat(9, 0))
    # As one clip, the untrained temporal taps would show.
    assert not np.array_equal(to_array(network(to_tensor(video)[None])[0], np.uint8)[4], expected)


def test_the_clip_length_of_training_is_recorded(cli, tiny, pairs, tmp_path):
    data = ["--data=Darkened", f"--data.root={pairs / 'train/target'}", "--data.crop=16", "--data.batch_size=1"]
    cli("fit", *tiny, *data, "--data.clip_length=3", "--trainer.max_steps=1", "--run_dir", tmp_path / "run")
    assert load_network(tmp_path / "run/last.ckpt").clip_length == 3


@pytest.mark.parametrize("count", [1, 7, 10])
def test_cross_fading_keeps_every_frame_in_its_place(count):
    frames = noise(1, 16, 16) // 2 + np.arange(count, dtype=np.uint8)[:, None, None, None]
    assert np.array_equal(Enhancer(random_network(DDFN(2), 7), strength=0)(frames), frames)


def test_cross_fading_softens_the_step_between_windows():
    network, video = random_network(DDFN(2, residual=True), 7), noise(1, 32, 32).repeat(28, 0)

    def worst_step(frames):
        return np.abs(np.diff(np.array(frames, float)[5:-5], axis=0)).mean((1, 2, 3)).max()

    assert worst_step(Enhancer(network)(video)) < worst_step(list(process_windows(network, video))) / 2
