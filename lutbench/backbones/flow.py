"""Optical flow, warping along it, and the mask of pixels where it can be trusted.

A flow is `(2, H, W)`: how far right and down, in pixels, each point of the first frame lies in the second.
"""

from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lutbench.assets import ASSETS
from lutbench.errors import unknown

FlowName = Literal["dis", "raft"]
SMALLEST_SIDE = 32


class DIS(nn.Module):
    """OpenCV's dense inverse search, at its medium preset. Needs no weights."""

    def forward(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """The flow each way between two `(3, H, W)` frames in [0, 1]."""
        import cv2

        greys = torch.stack([first.mean(0), second.mean(0)]).cpu().numpy()
        # DIS takes 8-bit input and weighs contrast against smoothness, so dark footage is stretched first.
        gain = 255 / max(float(np.quantile(greys[:, ::4, ::4], 0.99)), 1 / 32)
        one, other = (cv2.convertScaleAbs(grey, alpha=gain) for grey in greys)

        def flow(start: np.ndarray, end: np.ndarray) -> Tensor:
            estimator: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
            if min(start.shape) <= 512:
                # The preset stops at half size, and in small frames its errors would pass for flicker.
                estimator.setFinestScale(0)
            return torch.from_numpy(estimator.calc(start, end, None)).permute(2, 0, 1).to(first.device)

        return flow(one, other), flow(other, one)


class RAFT(nn.Module):
    """torchvision's large RAFT, whose weights are downloaded on first use. Slow without a GPU."""

    def __init__(self) -> None:
        from torchvision.models.optical_flow import raft_large

        super().__init__()
        self.network = raft_large().eval().requires_grad_(False)
        self.network.load_state_dict(torch.load(ASSETS["raft"].path(), map_location="cpu", weights_only=True))

    def forward(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """The flow each way between two `(3, H, W)` frames in [0, 1]."""
        height, width = first.shape[1:]
        # The network needs sides that are multiples of 8 and at least 128.
        right, bottom = (max(-side % 8, 128 - side) for side in (width, height))
        one, other = functional.pad(torch.stack([first, second]) * 2 - 1, (0, right, 0, bottom), "replicate")
        there, back = (self.network(a[None], b[None])[-1][0] for a, b in ((one, other), (other, one)))
        return there[:, :height, :width], back[:, :height, :width]


def flow_estimator(name: FlowName) -> nn.Module:
    estimators = {"dis": DIS, "raft": RAFT}
    if name not in estimators:
        raise unknown("optical flow", name, estimators)
    return estimators[name]()


def warp(second: Tensor, flow: Tensor) -> Tensor:
    """Sample `(C, H, W)` bilinearly where the flow points, which aligns it with the first frame."""
    return functional.grid_sample(second[None], _grid(flow)[None], padding_mode="border", align_corners=True)[0]


def trusted_pixels(there: Tensor, back: Tensor) -> Tensor:
    """`(H, W)` booleans: pixels that stay in the frame, unoccluded and off motion boundaries.

    The thresholds are those of Sundaram et al. (2010), as used by Lai et al. (2018).
    """
    back = warp(back, there)
    squared = there.square().sum(0)
    returns = (there + back).square().sum(0) <= 0.01 * (squared + back.square().sum(0)) + 0.5
    change = torch.zeros_like(squared)
    change[:-1] += there.diff(dim=1).square().sum(0)
    change[:, :-1] += there.diff(dim=2).square().sum(0)
    inside = (_grid(there).abs() <= 1 + 1e-6).all(dim=2)
    return returns & inside & (change <= 0.01 * squared + 0.002)


def _grid(flow: Tensor) -> Tensor:
    height, width = flow.shape[1:]
    x = (flow[0] + torch.arange(width, device=flow.device)) * (2 / (width - 1)) - 1
    y = (flow[1] + torch.arange(height, device=flow.device)[:, None]) * (2 / (height - 1)) - 1
    return torch.stack([x, y], dim=2)
