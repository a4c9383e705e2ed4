import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio

from lutbench.assets import ASSETS
from lutbench.data import ArrayFrames, Clip, Darkened, Paired
from lutbench.data.fingerprints import data_fingerprint
from lutbench.denoisers import Denoiser
from lutbench.generators import Identity
from lutbench.media import read_rgb, write_rgb
from lutbench.models import LUTNetwork, read_checkpoint
from lutbench.models.flops import count_flops
from lutbench.ops.convolution import ClipConv
from lutbench.training import Outputs
from lutbench.training.pictures import write_output


def result(folder):
    return json.loads((folder / "result.json").read_text())


@pytest.fixture
def trained(cli, tiny, tmp_path):
    cli("fit", *tiny, "--model.losses.fourier=null", "--run_dir", tmp_path / "run")
    return tmp_path / "run/last.ckpt"


def test_a_fingerprint_follows_the_content_and_not_the_folder(pairs, tmp_path):
    copy = shutil.copytree(pairs, tmp_path / "copy")
    splits = ["train", "validation"]
    before = {split: data_fingerprint(Paired(pairs), [split]) for split in ("train", "test")}
    assert data_fingerprint(Paired(copy), splits) == data_fingerprint(Paired(pairs), splits)
    picture = read_rgb(copy / "test/target/7.png").copy()
    picture[9, 9] ^= 1
    write_rgb(copy / "test/target/7.png", picture)
    assert data_fingerprint(Paired(copy), ["train"]) == before["train"]
    assert data_fingerprint(Paired(copy), ["test"]) != before["test"]


def test_a_result_says_what_each_stage_trained_on(cli, tiny, trained, pairs, tmp_path):
    cli("export", trained, tmp_path / "first.safetensors")
    photos = ["--data=Darkened", f"--data.root={pairs / 'train/target'}", "--data.crop=16", "--data.batch_size=2"]
    for name, start, steps in (("weights", tmp_path / "first.safetensors", 2), ("resumed", trained, 6)):
        folder, options = tmp_path / name, ["--model.losses.fourier=null", f"--trainer.max_steps={steps}"]
        cli("fit", *tiny, *photos, *options, "--ckpt_path", start, "--run_dir", folder)
        cli("test", *tiny, "--ckpt_path", folder / "best.ckpt", "--trainer.max_steps=999", "--run_dir", folder)
        stages = result(folder)["training"]
        assert [(stage["data"], stage["steps"]) for stage in stages] == [
            ("pairs", 4),
            (Darkened(pairs / "target").name, 2),
        ]
        assert stages[0]["fingerprint"] != stages[1]["fingerprint"]


def test_clips_that_were_trained_on_are_named(cli, trained, pairs, tmp_path):
    assert "3 clips unseen in training" in cli("test", "--ckpt_path", trained, "--run_dir", tmp_path / "clean").out
    assert result(tmp_path / "clean")["overlap"] == []

    leaky = shutil.copytree(pairs, tmp_path / "leaky")
    first, second = (clip.name for clip in Paired(pairs).clips("train")[:2])
    for side in ("input", "target"):
        shutil.copy(pairs / f"train/{side}/{first}.png", leaky / f"test/{side}/renamed.png")
        Image.open(pairs / f"train/{side}/{second}.png").save(leaky / f"test/{side}/converted.bmp")
    cli("export", trained, weights := tmp_path / "weights.safetensors")
    out = cli("test", "--ckpt_path", weights, "--data=Paired", "--data.root", leaky, "--run_dir", leaky).out
    assert "unseen" not in out
    assert "Seen in training: converted, renamed" in out
    assert result(leaky)["overlap"] == ["converted", "renamed"]


def test_weights_with_no_record_are_not_called_unseen(cli, trained, tmp_path):
    content = torch.load(trained)
    del content["lutbench"]["training"], content["lutbench"]["seen"]
    torch.save(content, trained)
    assert "not checked" in cli("test", "--ckpt_path", trained, "--run_dir", tmp_path).out
    assert result(tmp_path)["overlap"] is None


def test_no_folder_reaches_a_result_or_exported_weights(cli, tiny, pairs, tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text("from lutbench.losses import MSE\nclass Own(MSE): pass")
    arguments = [f"-c{tiny[1]}", "--data", f"{{root: {pairs}}}", f"--model.losses.fourier={tmp_path}/own.py:Own"]
    monkeypatch.setattr("sys.argv", ["lutbench", "fit", *arguments])
    cli("fit", *arguments, "--test_after_fit=true", "--run_dir", tmp_path)
    cli("export", tmp_path / "best.ckpt", tmp_path / "weights.safetensors")
    for name in ("result.json", "weights.safetensors"):
        assert tmp_path.parent.name.encode() not in (tmp_path / name).read_bytes()
    trust = "--trust", tmp_path / "own.py"
    cli(
        "validate",
        "--ckpt_path",
        tmp_path / "weights.safetensors",
        *trust,
        "--data=Paired",
        "--data.root",
        pairs,
        "--run_dir",
        tmp_path,
    )


def test_saved_outputs_score_as_their_model_did(cli, trained, pairs, tmp_path):
    cli("test", "--ckpt_path", trained, "--save_outputs=true", "--run_dir", tmp_path / "ours")
    theirs = tmp_path / "pictures"
    theirs.mkdir()
    for path in (tmp_path / "ours/outputs").iterdir():
        shutil.copy(path, theirs / f"{path.stem}_Rival.png")
    score = ["test", "--outputs", theirs, "--config", "wavelut/lol", "--data=Paired", "--data.root", pairs]
    assert "add --name" in cli(*score, status=1).err
    score += ["--name", "Rival", "--run_dir", tmp_path / "rival"]
    cli(*score)
    ours, rival = result(tmp_path / "ours"), result(tmp_path / "rival")
    assert (rival["scores"], rival["fingerprint"]) == (ours["scores"], ours["fingerprint"])
    both = [(read_rgb(pairs / f"test/target/{name}.png"), read_rgb(theirs / f"{name}_Rival.png")) for name in "678"]
    assert rival["scores"]["psnr"] == pytest.approx(np.mean([peak_signal_noise_ratio(*pair) for pair in both]))
    assert rival["parameters"] is rival["flops"] is rival["seconds_per_frame"] is None
    assert ours["flops"] > 0

    for name in "678":
        shutil.copy(pairs / f"test/target/{name}.png", theirs / f"{name}_gt.png")
    assert "several files for each clip" in cli(*score, status=1).err
    for path in [*theirs.glob("*_gt.png"), theirs / "7_Rival.png"]:
        path.unlink()
    assert "no output for 1 of the 3 clips: 7" in cli(*score, status=1).err


def test_a_clips_frames_are_saved_in_order_under_a_safe_name(tmp_path):
    frames = np.random.default_rng(0).integers(0, 65535, (11, 4, 6, 3), np.uint16)
    clip = Clip("../day:1.5", ArrayFrames(frames))
    for index, frame in enumerate(frames):
        write_output(tmp_path, clip, index, frame)
    np.testing.assert_array_equal(list(Outputs(tmp_path).process(clip)), frames)


class OneConvolution(Denoiser):
    def __init__(self):
        super().__init__()
        self.layer = ClipConv(3, 3)

    def forward(self, frames, source):
        return self.layer(frames)


@pytest.mark.parametrize(("length", "taps"), [(1, 9), (3, 27)])
def test_flops_are_those_counted_by_hand(length, taps):
    network = LUTNetwork(Identity(), denoiser=OneConvolution())
    network.clip_length.fill_(length)
    assert count_flops(network) == 2 * 3 * 3 * taps * 256 * 256


def test_flops_include_a_denoiser_that_has_a_compiled_kernel():
    network = read_checkpoint("wavelut/fast").network()
    first_layer, blocks = network.denoiser.filter.embed.weight, (256 // 4) ** 2
    assert count_flops(network) > 2 * first_layer.numel() * blocks


@pytest.mark.parametrize("weights", ["wavelut/fast", "nlut/compact"])
def test_one_command_fine_tunes_shipped_weights(cli, pairs, tmp_path, weights):
    if "nlut" in weights and not ASSETS["vgg16"].find():
        pytest.skip("needs VGG-16's weights: run `lutbench fetch`")
    short = "--trainer.max_steps=2", "--data.batch_size=2", "--run_dir", tmp_path
    cli("fit", "--ckpt_path", weights, "--config", "finetune", "--data.root", pairs / "train", *short)
    before, after = read_checkpoint(weights), read_checkpoint(tmp_path / "best.ckpt")
    changed = {key.split(".")[0] for key, value in before.weights.items() if not value.equal(after.weights[key])}
    assert "generator" in changed
    assert after.training[-1]["data"] == "train"
    assert len(after.training) > 1
