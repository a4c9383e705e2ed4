"""The LightningModule that every model shares."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self, cast

import lightning as L
import numpy as np
import torch
from lightning.pytorch.plugins import TorchCheckpointIO
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from lutbench import spec
from lutbench.data import Batch, Clip
from lutbench.data.examples import collate
from lutbench.denoisers import Denoiser
from lutbench.errors import LutbenchError, unknown
from lutbench.generators import Generator
from lutbench.interpolators import Interpolator
from lutbench.losses import Loss, Record, weigh
from lutbench.metrics import PSNR, SSIM, Metric
from lutbench.models import LUTNetwork, checkpoints
from lutbench.models.windows import process_windows
from lutbench.priors import Prior
from lutbench.registry import Plugin
from lutbench.training import schedule as schedules
from lutbench.training.data_module import DataModule
from lutbench.training.evaluation import Evaluation
from lutbench.training.optimisers import make_optimizer, make_scheduler
from lutbench.training.saving import WholeCheckpointIO
from lutbench.training.tensors import as_batch, as_clips


class LUTModule(L.LightningModule, Plugin):
    """Any generator, prior, interpolator and denoiser, trained on any losses.

    Args:
        generator: Predicts the LUT.
        prior: Gives a 4D LUT its fourth coordinate.
        interpolator: Looks colours up; the compiled one by default.
        denoiser: Cleans the result of the lookup.
        losses: The terms of the objective, by the name to log them under. null drops one.
        metrics: What validation measures; the first chooses the best checkpoint. PSNR and SSIM by default.
        test_metrics: What testing measures; the same as `metrics` by default.
        optimizer: A class of torch.optim, by name or as class_path with its arguments. Adam by default.
        lr: The learning rate.
        lr_scales: Factors on the rate of parameters whose name has this part, such as {bases: 10}. 0 freezes them.
        betas: The decay rates, for Adam and the other optimisers that have them.
        schedule: Keep the rate, or lower it along a cosine to `min_lr`.
        restarts: The cosine's periods in steps, each starting at the full rate; by default the whole run.
        min_lr: Where the cosine ends.
        warmup_steps: Raise the rate linearly over the first steps.
        scheduler: A class of torch.optim.lr_scheduler, in place of the four settings above. It counts steps.
    """

    kind = "models"

    def __init__(
        self,
        generator: Generator,
        prior: Prior | None = None,
        interpolator: Interpolator | None = None,
        denoiser: Denoiser | None = None,
        losses: dict[str, Loss | None] | None = None,
        metrics: list[Metric] | None = None,
        test_metrics: list[Metric] | None = None,
        lr: float = 4e-4,
        lr_scales: dict[str, float] | None = None,
        betas: tuple[float, float] = (0.9, 0.99),
        schedule: Literal["cosine", "constant"] = "cosine",
        restarts: list[int] | None = None,
        min_lr: float = 1e-7,
        warmup_steps: int = 0,
        optimizer: str | dict[str, Any] | None = None,
        scheduler: str | dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        if not lr > 0:
            raise ValueError("lr must be above 0")
        self.network = LUTNetwork(generator, prior, interpolator, denoiser)
        self.losses = nn.ModuleDict({name: loss for name, loss in (losses or {}).items() if loss is not None})
        self.validation = Evaluation(metrics or [PSNR(), SSIM()])
        self.testing = Evaluation(test_metrics or self.validation.scorer.metrics)
        self.lr, self.lr_scales, self.betas = lr, lr_scales or {}, betas
        self.schedule, self.restarts, self.min_lr, self.warmup_steps = (
            schedule,
            restarts,
            min_lr,
            warmup_steps,
        )
        name_parts = {part for name, _ in self.named_parameters() for part in name.split(".") if not part.isdigit()}
        for part in self.lr_scales.keys() - name_parts:
            raise unknown("parameter name in lr_scales", part, name_parts)
        for name, parameter in self.named_parameters():
            if self._lr_scale(name) == 0:
                parameter.requires_grad_(False)
        self._optimizer_choice, self._scheduler_choice = optimizer, scheduler
        if optimizer or scheduler:  # A fault in either is reported now, before the data is read.
            self._make_optimizer([{"params": [nn.Parameter(torch.zeros(2, 2))]}], steps=100, fused=False)
        self._rest_frozen_parts()
        #: What the weights were trained on, as `Checkpoint.training` and `Checkpoint.seen`.
        self.training_stages: list[dict[str, Any]] | None = None
        self.training_marks: frozenset[str] = frozenset()
        #: The rest of the run's config, stored in checkpoints beside the model.
        self.run_config: dict[str, Any] = {}
        self._seed = torch.initial_seed()
        self._total_steps: float = 0
        self._plateau: ReduceLROnPlateau | None = None

    @property
    def trainable(self) -> bool:
        """Whether `fit` has anything to do. If not, testing needs no checkpoint."""
        return any(parameter.requires_grad for parameter in self.parameters())

    @property
    def terms(self) -> Mapping[str, Loss]:
        """The losses, as `weigh` takes them."""
        return cast(Mapping[str, Loss], self.losses)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self._rest_frozen_parts()
        return self

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Tensor:
        """`(B, 3, T, H, W)` or `(B, 3, H, W)` in [0, 1], and the same shape back."""
        return self.network(frames[:, :, None], style)[:, :, 0] if frames.ndim == 4 else self.network(frames, style)

    def process(self, clip: Clip) -> Iterator[np.ndarray]:
        """The `(H, W, 3)` output frames that validation and testing score."""
        return process_windows(self.network, clip.source)

    def record(self, batch: Batch) -> Record:
        """Run the network on a training batch."""
        prediction = self.network.predict(batch.source if batch.thumbnail is None else batch.thumbnail, batch.style)
        looked_up = self.network.look_up(batch.source, prediction, batch.box)
        output = self.network.denoise(looked_up, batch.source)
        return Record(batch.source, looked_up, output, prediction, batch.target, batch.style)

    def check(self, data: DataModule) -> None:
        """Try one example, so that parts which do not fit together are reported before training."""
        if not self.losses:
            raise LutbenchError("model.losses is empty: training needs at least one loss")
        example = collate([data.examples(self.network.generator.thumbnail)[0]])
        was_training = self.training
        with torch.no_grad():
            weigh(self.terms, self.eval().record(self.transfer_batch_to_device(example, self.device, 0)))
        self.train(was_training)

    def on_fit_start(self) -> None:
        trainer = self.trainer
        if type(trainer.strategy.checkpoint_io) is TorchCheckpointIO:
            trainer.strategy.checkpoint_io = WholeCheckpointIO()
        if not self.automatic_optimization:
            others = [one for one in trainer.callbacks if not isinstance(one, schedules.OneStepPerBatch)]  # type: ignore[attr-defined]
            trainer.callbacks = [schedules.OneStepPerBatch(), *others]  # type: ignore[attr-defined]
        # Taken now, before a checkpoint puts back the rates that the schedule had reached.
        scheduled = [config.scheduler.optimizer for config in trainer.lr_scheduler_configs]
        self._full_rates = {
            index: [self._full_rate(group) for group in optimizer.param_groups]
            for index, optimizer in enumerate(trainer.optimizers)
            if optimizer not in scheduled
        }

    def on_train_start(self) -> None:
        self.validation.start(same_clips=False)
        self._total_steps = self.trainer.estimated_stepping_batches
        self._factor: float | None = None

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        step, optimizers = self.global_step, self.trainer.optimizers
        if self.trainer.accumulate_grad_batches == 1 or batch_idx % self.trainer.accumulate_grad_batches == 0:
            # Seeding each step makes a resumed run draw the same dropout as an uninterrupted one.
            torch.manual_seed(hash((self._seed, step, self.global_rank)) % 2**63)
        if isinstance(batch, Batch):
            self.network.clip_length.fill_(batch.source.shape[2])
        factor = min(1, (step + 1) / max(self.warmup_steps, 1))
        if self.schedule == "cosine" and (self.restarts or 0 < self._total_steps < math.inf):
            factor *= schedules.cosine(step, self.restarts or [int(self._total_steps)], self.min_lr / self.lr)
        if factor != self._factor:
            self._factor = factor
            for index, rates in self._full_rates.items():
                for group, rate in zip(optimizers[index].param_groups, rates, strict=False):
                    group["lr"] = rate * factor
        first = optimizers[0].param_groups[0]
        self.log("lr", first["lr"] / (self._group_scale(first) or 1), batch_size=1)

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        batch = as_batch(batch)
        self.network.clip_length.fill_(batch.source.shape[2])
        total, terms = weigh(self.terms, self.record(batch))
        if not total.isfinite():
            culprits = [name for name, term in terms.items() if not term.isfinite()] or ["total"]
            raise Diverged(f"the loss ({', '.join(culprits)}) is not finite at step {self.global_step + 1}")
        self.log_dict({f"loss/{name}": term for name, term in {"total": total, **terms}.items()}, batch_size=1)
        return total

    def configure_optimizers(self) -> Any:
        groups: dict[float, list[tuple[str, nn.Parameter]]] = {}
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                groups.setdefault(self._lr_scale(name), []).append((name, parameter))
        # With float16, a fused optimiser would be handed gradients that are still scaled.
        fused = self.trainer.precision != "16-mixed"
        scaled = [{"params": group, "lr": self.lr * scale} for scale, group in groups.items()]
        steps = self.trainer.estimated_stepping_batches if self._scheduler_choice else 0
        try:
            optimizer, scheduler = self._make_optimizer(scaled, steps, fused)
        except ValueError as error:
            raise LutbenchError(f"model: {error}") from error
        if scheduler is None:
            return optimizer
        # Lightning counts within an epoch, so it cannot step a plateau's scheduler at each validation. We do.
        self._plateau = scheduler if isinstance(scheduler, ReduceLROnPlateau) else None
        never = {"monitor": "lr", "frequency": sys.maxsize} if self._plateau else {}
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step", **never}}

    def configure_gradient_clipping(
        self,
        optimizer: Any,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        parameters = [parameter for parameter in self.parameters() if parameter.grad is not None]
        norm = nn.utils.get_total_norm([cast(Tensor, parameter.grad) for parameter in parameters], foreach=True)
        # float16's loss scaler expects an overflow now and then, and skips that step.
        if not norm.isfinite() and self.trainer.precision != "16-mixed":
            raise Diverged(f"the gradient is not finite at step {self.global_step + 1}")
        if gradient_clip_val and gradient_clip_algorithm == "value":
            nn.utils.clip_grad_value_(parameters, gradient_clip_val)
        elif gradient_clip_val:
            nn.utils.clip_grads_with_norm_(parameters, gradient_clip_val, norm, foreach=True)

    def on_validation_epoch_start(self) -> None:
        self.validation.start(same_clips=self.trainer.state.fn == "fit")

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        for clip in as_clips(batch, f"{self.global_rank}-{batch_idx}"):
            self.validation.add(clip, self.process, self.device)

    def on_validation_epoch_end(self) -> None:
        self._log_scores("val", self.validation)
        if self._plateau is not None and self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            score = self.validation.scores()[self.validation.scorer.metrics[0].key]
            if score is not None:
                self._plateau.step(score)

    def on_test_epoch_start(self) -> None:
        self.testing.start(same_clips=False)

    def test_step(self, batch: Any, batch_idx: int) -> None:
        for clip in as_clips(batch, f"{self.global_rank}-{batch_idx}"):
            self.testing.add(clip, self.process, self.device)

    def on_test_epoch_end(self) -> None:
        self._log_scores("test", self.testing)

    def predict_step(self, batch: Any, batch_idx: int) -> Tensor | np.ndarray:
        """For a `Clip`, the `(T, H, W, 3)` frames that a test would score. For tensors, the output in [0, 1]."""
        if isinstance(batch, Clip):
            return np.stack(list(self.process(batch)))
        source, _, style = as_batch(batch, keep_stills=True)[:3]
        return self(source, style).clamp(0, 1)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        config = self.run_config | {"model": spec.describe(self)}
        if self.training_stages and 0 < self._total_steps < math.inf:
            self.training_stages[-1]["steps"] = int(self._total_steps) - self.training_stages[-1]["first_step"]
        checkpoint["lutbench"] = checkpoints.header(config, self.global_step, self.training_stages, self.training_marks)
        # A callback that averages weights can round this down.
        checkpoint["state_dict"]["network.clip_length"] = self.network.clip_length.clone()

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, trusted: Sequence[str] = ()) -> "LUTModule":  # type: ignore[override]
        """Rebuild a model from its checkpoint alone, on the CPU."""
        checkpoint = checkpoints.read_checkpoint(checkpoint_path)
        module = spec.build(checkpoint.config["model"], LUTModule, trusted=trusted)
        checkpoint.load_into(module.network)
        module.run_config = checkpoint.config
        return module

    def _rest_frozen_parts(self) -> None:
        """Parts that `lr_scales` freezes stay in evaluation mode: no dropout, and no drift of their statistics."""
        for prefix, part in self.network.named_modules(prefix="network"):
            scales = [self._lr_scale(name) for name, _ in part.named_parameters(prefix)]
            if not any(scales or [self._lr_scale(prefix)]):
                part.eval()

    def _make_optimizer(
        self, groups: list[dict[str, Any]], steps: float, fused: bool
    ) -> tuple[torch.optim.Optimizer, LRScheduler | None]:
        optimizer = make_optimizer(self._optimizer_choice or "Adam", groups, lr=self.lr, betas=self.betas, fused=fused)
        if self._scheduler_choice is None:
            return optimizer, None
        rates = [group["lr"] for group in optimizer.param_groups]
        length = {"T_max": int(steps), "total_steps": int(steps)} if 0 < steps < math.inf else {}
        rises = self.validation.scorer.metrics[0].higher_is_better
        plateau = {"mode": "max" if rises else "min"} if "Plateau" in str(self._scheduler_choice) else {}
        return optimizer, make_scheduler(self._scheduler_choice, optimizer, max_lr=rates, **length, **plateau)

    def _full_rate(self, group: dict[str, Any]) -> float:
        """A group that was left at the model's rate gets its factor from `lr_scales`."""
        return group["lr"] * self._group_scale(group) if group["lr"] == self.lr else group["lr"]

    def _group_scale(self, group: dict[str, Any]) -> float:
        return self._lr_scale(group["param_names"][0]) if group.get("param_names") else 1

    def _lr_scale(self, name: str) -> float:
        return math.prod(self.lr_scales.get(part, 1.0) for part in name.split("."))

    def _log_scores(self, stage: str, evaluation: Evaluation) -> None:
        evaluation.gather()
        for key, value in evaluation.scores().items():
            if value is not None:
                self.log(f"{stage}/{key}", value)


class Diverged(LutbenchError):
    """Training produced NaN or infinity. The weights have not been updated with it."""
