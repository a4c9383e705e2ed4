import json
import math

import lightning as L
import pytest
import torch
import torchmetrics
from torchmetrics.functional import image as theirs

from lutbench import spec
from lutbench.errors import LutbenchError
from lutbench.media import write_rgb
from lutbench.metrics import LPIPS, PSNR, SSIM, Flicker, Metric, Scorer, TorchMetric, Window, summarise
from lutbench.metrics.base import to_bytes
from lutbench.ops.similarity import gaussian_mean, ssim_map
from lutbench.testing import check_metric


@pytest.fixture(scope="module")
def batch(pan):
    """Four noisy images and their references, in whole levels."""
    target = pan(4, step=30, side=48)
    noise = torch.randn(target.shape, generator=torch.Generator().manual_seed(0))
    return to_bytes(target + noise * torch.tensor([0.02, 0.05, 0.1, 0.2]).view(4, 1, 1, 1)) / 255, target


def near(tensor, **tolerance):
    return pytest.approx(float(tensor), **tolerance)


def their_psnr(preds, target):
    return theirs.peak_signal_noise_ratio(preds, target, 1.0, dim=(1, 2, 3))


def their_ssim(preds, target):
    """torchmetrics mirrors the borders, and lutbench leaves them out."""
    _, places = theirs.structural_similarity_index_measure(preds, target, data_range=1.0, return_full_image=True)
    return places[..., 5:-5, 5:-5].mean()


@pytest.mark.parametrize(("cls", "reference"), [(PSNR, their_psnr), (SSIM, their_ssim)])
def test_batches_accumulate_to_what_torchmetrics_gives(batch, cls, reference):
    (preds, target), metric = batch, cls()
    assert metric(preds[:1], target[:1]).item() == near(reference(preds[:1], target[:1]), abs=1e-4)
    metric.update(to_bytes(preds[1:]), to_bytes(target[1:]))
    assert metric.compute().item() == near(reference(preds, target), abs=1e-4)
    metric.reset()
    assert metric(preds[3:], target[3:]) == metric.compute()


def test_the_losses_ssim_equals_torchmetrics(batch):
    preds, target = batch
    assert ssim_map(preds + target, preds - target, gaussian_mean).mean().item() == near(their_ssim(*batch), abs=1e-4)


def test_the_losses_ssim_has_the_right_gradient():
    x, y = torch.rand(2, 1, 1, 5, 5, dtype=torch.float64)
    assert torch.autograd.gradcheck(lambda x: ssim_map(x + y, x - y, gaussian_mean), x.clone().requires_grad_())


def test_lpips_equals_torchmetrics_on_the_same_trunk(batch, vgg16, monkeypatch):
    from safetensors import safe_open
    from torchmetrics.functional.image import lpips
    from torchvision.models import vgg

    from lutbench.assets import ASSETS

    features = vgg.make_layers(vgg.cfgs["D"])
    with safe_open(ASSETS["vgg16"].path(), "pt") as file:
        features.load_state_dict({key: file.get_tensor(f"features.{key}") for key in features.state_dict()})
    monkeypatch.setattr(lpips, "_get_tv_model_features", lambda *_, **__: features)
    expected = theirs.learned_perceptual_image_patch_similarity(*batch, "vgg", normalize=True)
    assert LPIPS()(*batch).item() == near(expected, rel=1e-3)
    assert TorchMetric("LearnedPerceptualImagePatchSimilarity", {"net_type": "vgg"})(*batch).item() == near(expected)


def test_clips_score_as_the_scorer_scores_them(batch):
    clips = [torch.stack([frames[:2], frames[2:]]) for frames in batch]
    expected = summarise([Scorer([Flicker(), PSNR()]).score("", [Window(*pair)]) for pair in zip(*clips, strict=True)])
    collection = torchmetrics.MetricCollection({"flicker": Flicker(), "psnr": PSNR()})
    collection.update(*(frames.transpose(1, 2) for frames in clips))
    assert {key: float(value) for key, value in collection.compute().items()} == pytest.approx(expected)


def test_what_cannot_be_scored_is_never_a_number(batch):
    preds, target = batch
    with pytest.warns(UserWarning, match="needs at least 2 frames"):
        assert Flicker()(preds, target).isnan()
    assert PSNR()(preds * math.nan, target).isnan()
    for args, message in [((preds,), "needs a target"), ((preds, target[..., :9]), "48x48, the reference 9x48")]:
        with pytest.raises(LutbenchError, match=message):
            PSNR().update(*args)


class Outsider(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.psnr = PSNR()

    def validation_step(self, batch, _):
        self.psnr.update(*batch)
        self.log("psnr", self.psnr)


@pytest.mark.filterwarnings("ignore")
def test_two_processes_of_another_module_log_one_score(batch):
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*batch))
    quiet = {"logger": False, "enable_progress_bar": False}
    trainer = L.Trainer(accelerator="cpu", devices=2, strategy="ddp_fork", **quiet)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # OpenMP's pool does not survive a fork.
    try:
        (logged,) = trainer.validate(Outsider(), loader, verbose=False)
    finally:
        torch.set_num_threads(threads)
    assert logged["psnr"] == near(their_psnr(*batch), abs=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name",
    [
        name
        for name in torchmetrics.image.__all__
        if not any(
            word in name for word in ("Inception", "PeakSignal", "ARNIQA", "Perceptual", "Deep", "SpatialD", "NoRef")
        )
    ],
)
def test_torchmetrics_image_metrics_keep_the_contract(name):
    check_metric(TorchMetric(name), frames=1, size=(180, 180) if "MultiScale" in name else (48, 48))


def test_torchmetrics_psnr_is_told_the_range(batch):
    assert TorchMetric("PeakSignalNoiseRatio")(*batch).item() == near(their_psnr(*batch))
    assert TorchMetric("PeakSignalNoiseRatioWithBlockedEffect")(*batch).isfinite()


def test_a_config_and_the_score_command_name_a_torchmetrics_class(batch, cli, tmp_path):
    named = {"class_path": "torchmetrics.image.UniversalImageQualityIndex", "kernel_size": [5, 5]}
    metric = spec.build(spec.describe(spec.build(named, Metric)), Metric, trusted=())
    assert metric(*batch).item() == near(theirs.universal_image_quality_index(*batch, (5, 5)), abs=1e-5)
    with pytest.raises(LutbenchError, match="no score for one RGB picture"):
        spec.build("torchmetrics.image.fid.FrechetInceptionDistance", Metric)

    write_rgb(tmp_path / "a.png", to_bytes(batch[0][0]).permute(1, 2, 0).numpy())
    found = json.loads(cli("score", tmp_path / "a.png", "--metrics", "TotalVariation", "--json").out)
    assert found == {"total_variation": near(theirs.total_variation(batch[0][:1]))}
    assert "needs --reference" in cli("score", tmp_path, "--metrics", "SpectralAngleMapper", status=1).err


class Wraps(Metric):
    key, higher_is_better, needs, takes_bytes = "wraps", False, ("reference",), True

    def measure(self, window):
        assert not window.output.is_floating_point()
        return (window.output - window.reference).abs().float().mean((1, 2, 3))


def test_the_contract_finds_bytes_that_wrap_around():
    with pytest.raises(AssertionError, match="wrap around"):
        check_metric(Wraps())


def test_overriding_compute_is_refused_since_scoring_would_ignore_it():
    with pytest.raises(TypeError, match="overrides compute"):
        type("Root", (PSNR,), {"compute": lambda self: 1})


def test_a_collection_keeps_apart_variants_that_agree_on_the_first_batch(batch):
    preds, target = batch
    metrics = {"plain": PSNR(), "scaled": PSNR(reference_mean=True)}
    collection = torchmetrics.MetricCollection({name: metric.clone() for name, metric in metrics.items()})
    for output in (target, preds / 2):
        for metric in (collection, *metrics.values()):
            metric.update(output, target)
    assert collection.compute() == {name: metric.compute() for name, metric in metrics.items()}
