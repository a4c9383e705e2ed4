import lightning as L
import pytest
import torch

from lutbench.data.paired import Paired
from lutbench.errors import LutbenchError
from lutbench.generators.exposure import ExposureBases
from lutbench.losses.pixel import MSE
from lutbench.models import load_network, read_checkpoint
from lutbench.priors.low_band import LowBandPrior
from lutbench.training import DataModule, LUTModule


@pytest.fixture(scope="module")
def saved(pairs, tmp_path_factory):
    """A model built by hand and trained by a plain Trainer, with its checkpoint."""
    model = LUTModule(ExposureBases(size=3), LowBandPrior(2), losses={"pixel": MSE(2.0)}, lr=0.01)
    trainer = L.Trainer(max_steps=2, accelerator="cpu", barebones=True)
    trainer.fit(model, datamodule=DataModule(Paired(pairs, batch_size=2, crop=16)))
    path = tmp_path_factory.mktemp("checkpoint") / "model.ckpt"
    trainer.save_checkpoint(path)
    return model.eval(), path


def test_a_checkpoint_alone_rebuilds_the_model_safely(saved, tmp_path):
    model, path = saved
    assert torch.load(path, weights_only=True)["lutbench"]["version"] == 1
    read_checkpoint(path).write_weights(tmp_path / "weights.safetensors")
    module = LUTModule.load_from_checkpoint(path).eval()
    assert module.losses["pixel"].weight == 2
    clip = torch.rand(1, 3, 1, 20, 30).sort().values / 6
    for rebuilt in (module, load_network(path), load_network(tmp_path / "weights.safetensors")):
        assert torch.equal(rebuilt(clip), model(clip))


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def spoil_version(content, marker):
    content["lutbench"]["version"] = 2


def spoil_weights(content, marker):
    del content["state_dict"]["network.generator.bases"]


def spoil_plugin(content, marker):
    content["lutbench"]["config"]["model"]["init_args"]["prior"]["class_path"] = "Missing"


def spoil_with_pickle(content, marker):
    content["extra"] = Touch(marker)


def spoil_with_file(content, marker):
    marker.with_suffix(".py").write_text(f"open({str(marker)!r}, 'w').close()")
    content["lutbench"]["config"]["model"]["init_args"]["prior"] = f"{marker}.py:Prior"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (spoil_version, "checkpoint version 2"),
        (spoil_weights, "do not fit this model.*generator.bases"),
        (spoil_plugin, "'Missing'"),
        (spoil_with_pickle, "more than plain data"),
        (spoil_with_file, "--trust"),
    ],
)
def test_a_bad_checkpoint_is_explained_and_runs_nothing(saved, tmp_path, spoil, message):
    content = torch.load(saved[1], weights_only=True)
    spoil(content, tmp_path / "marker")
    torch.save(content, tmp_path / "bad.ckpt")
    with pytest.raises(LutbenchError, match=message):
        load_network(tmp_path / "bad.ckpt")
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize("name", ["cut.ckpt", "cut.safetensors"])
def test_a_truncated_file_is_named(saved, tmp_path, name):
    (tmp_path / name).write_bytes(saved[1].read_bytes()[:3000])
    with pytest.raises(LutbenchError, match=f"{name} is damaged"):
        read_checkpoint(tmp_path / name)


@pytest.mark.parametrize("name", ["hole.ckpt", "hole.safetensors"])
def test_zeroed_bytes_are_found(saved, tmp_path, name):
    checkpoint, path = read_checkpoint(saved[1]), tmp_path / name
    checkpoint.write_weights(path) if name.endswith("safetensors") else path.write_bytes(saved[1].read_bytes())
    bases = checkpoint.weights["generator.bases"].numpy().tobytes()
    path.write_bytes(path.read_bytes().replace(bases, bytes(len(bases))))
    with pytest.raises(LutbenchError, match=f"{name} is damaged"):
        read_checkpoint(path)


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_weights_that_are_not_finite_are_refused(saved, tmp_path, value):
    content = torch.load(saved[1], weights_only=True)
    content["state_dict"]["network.generator.bases"].view(-1)[5] = value
    torch.save(content, tmp_path / "bad.ckpt")
    with pytest.raises(LutbenchError, match=r"damaged: its weight generator\.bases"):
        load_network(tmp_path / "bad.ckpt")
