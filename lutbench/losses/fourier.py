"""WaveLUT's text-driven appearance loss."""

import torch
from torch import Tensor

from lutbench.losses.base import Loss, Record
from lutbench.ops.pictures import as_images

SILENT_BIN = 1e-4
"""Below this amplitude a phase is rounding noise, and its gradient grows without bound."""


class ClipFourier(Loss):
    """L1 distance between Fourier amplitudes and between phases, balanced by CLIP's view of the output.

    The amplitudes' share is how differently output and target match the prompts. It is not differentiated:
    that would reward a wider gap whenever the phase term is the larger.

    Args:
        weight: Multiplies this term in the total.
        prompts: The texts that CLIP compares both clips with.
        refresh_every: Ask CLIP every this many steps, and use its last batch mean in between.
        amplitude_share: A fixed share in [0, 1] instead of CLIP's, which then is never loaded.
    """

    def __init__(
        self,
        weight: float = 1.0,
        prompts: tuple[str, ...] = ("high light image", "clean image"),
        refresh_every: int = 1,
        amplitude_share: float | None = None,
    ) -> None:
        super().__init__(weight)
        if not prompts or refresh_every < 1 or not 0 <= (amplitude_share or 0) <= 1:
            raise ValueError("give a prompt, a refresh_every of at least 1, and an amplitude_share in [0, 1]")
        self.prompts, self.refresh_every, self.amplitude_share = (
            tuple(prompts),
            refresh_every,
            amplitude_share,
        )
        self._calls = 0
        self._last_share = torch.zeros(())

    def forward(self, record: Record) -> Tensor:
        target = record.get("target")
        ours, theirs = (torch.fft.rfft2(clip, norm="ortho") for clip in (record.output, target))
        our_amplitude, their_amplitude = ours.abs(), theirs.abs()
        amplitude = (our_amplitude - their_amplitude).abs().flatten(1).mean(1)
        audible = torch.minimum(our_amplitude.detach(), their_amplitude) > SILENT_BIN
        # The angle of one spectrum times the other's conjugate is their phase difference, wrapped to [-pi, pi].
        phase = torch.where(audible, ours * theirs.conj(), 1).angle().abs().flatten(1).mean(1)
        share = self._share(record.output, target)
        return (share * amplitude + (1 - share) * phase).mean()

    @torch.no_grad()
    def _share(self, output: Tensor, target: Tensor) -> Tensor | float:
        if self.amplitude_share is not None:
            return self.amplitude_share
        self._calls += self.training
        if self.training and (self._calls - 1) % self.refresh_every:
            return self._last_share.to(output.device)
        from lutbench.backbones.clip import prompt_similarity

        ours, theirs = (prompt_similarity(as_images(clip), self.prompts) for clip in (output, target))
        share = (ours - theirs).abs().sum(1).view(len(output), -1).mean(1).clamp(0, 1)
        self._last_share = share.mean()
        return share
