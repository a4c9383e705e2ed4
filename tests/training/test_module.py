"""LUTModule from Python, under a plain Trainer."""

import subprocess
import sys

import lightning as L
import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

from lutbench import spec
from lutbench.data import Paired
from lutbench.errors import LutbenchError
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.request import make_request
from lutbench.generators import Generator, Prediction, identity_table
from lutbench.losses import MSE, weigh
from lutbench.training import DataModule, LUTModule

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Gain(Generator):
    def __init__(self):
        super().__init__()
        self.gain, self.lift = torch.nn.Parameter(torch.ones(())), torch.nn.Parameter(torch.zeros(()))

    def forward(self, frames, style=None):
        return Prediction((identity_table(2) * self.gain + self.lift)[None])


class Rates(L.Callback):
    def __init__(self):
        self.seen = []

    def on_before_backward(self, trainer, *_):
        self.seen.append([optimizer.param_groups[0]["lr"] for optimizer in trainer.optimizers])


def trainer(steps, *callbacks, **options):
    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    return L.Trainer(max_steps=steps, accelerator="cpu", callbacks=list(callbacks), **quiet, **options)


def rates(model, pairs, steps=4, **options):
    trainer(steps, log := Rates(), **options).fit(model, datamodule=DataModule(Paired(pairs, batch_size=2, crop=8)))
    return torch.tensor(log.seen).T.tolist()


def test_a_config_chooses_the_optimiser_and_scheduler(pairs):
    optimizer = {"class_path": "torch.optim.SGD", "momentum": "0.9", "nesterov": "true"}
    stages = [{"class_path": "ConstantLR", "factor": 0.1}, {"class_path": "StepLR", "step_size": 2, "gamma": 0.5}]
    scheduler = {"class_path": "SequentialLR", "schedulers": stages, "milestones": [1]}
    built = LUTModule(Gain(), losses={"pixel": MSE()}, lr=1.0, optimizer=optimizer, scheduler=scheduler)
    model = spec.build(spec.describe(built), LUTModule)
    assert rates(model, pairs) == [pytest.approx([0.1, 1, 1, 0.5])]
    [used] = model.trainer.optimizers
    assert (type(used), used.defaults["momentum"], used.defaults["nesterov"]) == (torch.optim.SGD, 0.9, True)


def test_a_plateau_is_judged_at_each_validation(pairs):
    scheduler = {"class_path": "ReduceLROnPlateau", "patience": 0, "threshold": 10}
    model = LUTModule(Gain(), losses={"pixel": MSE()}, lr=0.01, scheduler=scheduler)
    seen = rates(model, pairs, 7, val_check_interval=2, check_val_every_n_epoch=None)
    assert seen == [pytest.approx([1e-2] * 4 + [1e-3] * 2 + [1e-4])]


def test_a_plugins_own_schedule_is_left_alone(pairs):
    class Halving(LUTModule):
        def configure_optimizers(self):
            optimizer = torch.optim.SGD(self.parameters(), 0.8)
            scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
            return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

    assert rates(Halving(Gain(), losses={"pixel": MSE()}), pairs) == [pytest.approx([0.8, 0.4, 0.2, 0.1])]


def test_two_optimisers_take_every_step_on_the_schedule(pairs):
    class Two(LUTModule):
        automatic_optimization = False

        def configure_optimizers(self):
            generator = self.network.generator
            return [torch.optim.SGD([generator.gain], 1.0), torch.optim.SGD([generator.lift], 0.1)]

        def training_step(self, batch, batch_idx):
            self.zero_grad()
            self.manual_backward(weigh(self.terms, self.record(batch))[0])
            for optimizer in self.optimizers():
                optimizer.step()

    model = Two(Gain(), losses={"pixel": MSE()}, min_lr=0)
    cosine = [1, 0.853553, 0.5, 0.146447]
    assert rates(model, pairs) == [pytest.approx([full * factor for factor in cosine], 1e-4) for full in (1, 0.1)]
    assert model.trainer.global_step == 4


def test_a_frozen_part_is_in_evaluation_mode_while_the_rest_trains(tiny):
    model = Experiment(make_request("fit", [tiny[1], {"model.lr_scales.generator": 0}])).model
    for _ in range(2):
        assert not any(part.training for part in model.network.generator.modules())
        assert all(part.training for part in model.network.prior.modules())
        model.eval().train()


@pytest.mark.parametrize("shape", [(4, 3, 12, 12), (4, 3, 2, 12, 12)])
def test_a_users_own_loader_trains_validates_and_predicts(shape):
    source = torch.rand(shape, generator=torch.Generator().manual_seed(0)) / 2
    loader = DataLoader(TensorDataset(source, source * 1.5), 2)
    model = LUTModule(Gain(), losses={"pixel": MSE()}, lr=0.05)
    fitting = trainer(40, check_val_every_n_epoch=20)
    fitting.fit(model, loader, loader)
    predicted = torch.cat(fitting.predict(model, DataLoader(source, 3)))
    torch.testing.assert_close(predicted, model(source).clamp(0, 1))
    psnr = -10 * (predicted - source * 1.5).square().flatten(1).mean(1).log10().mean()
    assert psnr > 27
    assert fitting.test(model, loader, verbose=False)[0]["test/psnr"] == pytest.approx(float(psnr), abs=0.3)


def test_a_batch_of_the_wrong_shape_is_explained():
    with pytest.raises(LutbenchError, match=r"\(B, 3, H, W\), not torch.uint8 \(1, 8, 8, 3\)"):
        trainer(1).fit(LUTModule(Gain(), losses={"pixel": MSE()}), DataLoader(torch.zeros(1, 8, 8, 3).byte()))


def test_built_ins_import_from_their_packages_only_when_asked():
    code = (
        "import sys, lutbench.generators\n"
        "assert 'lutbench.generators.wavelet' not in sys.modules\n"
        "from lutbench.generators import WaveletBases\n"
        "from lutbench.priors import StaticFusion\n"
        "assert 'lutbench.generators.nlut' not in sys.modules and not hasattr(lutbench.generators, 'Missing')"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("gpus", "settings", "wanted"),
    [(4, {}, ("cuda", 1)), (4, {"devices": "auto"}, ("cuda", "auto")), (0, {}, ("cpu", 1))],
)
def test_a_run_takes_one_gpu_unless_asked_and_never_mps(tiny, tmp_path, monkeypatch, gpus, settings, wanted):
    chosen = {"trainer": {"accelerator": "auto", "precision": 32, **settings}}
    experiment = Experiment(make_request("fit", [tiny[1], chosen]))
    monkeypatch.setattr("torch.cuda.is_available", lambda: gpus > 0)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setattr("lightning.Trainer", lambda **options: (options["accelerator"], options["devices"]))
    assert experiment.new_trainer("fit", tmp_path, []) == wanted
