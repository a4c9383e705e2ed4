"""Frozen CLIP ViT-B/32. It is held here, outside every model, so it never reaches a checkpoint."""

import functools
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.assets import ASSETS
from lutbench.ops.devices import has_bfloat16, mixed_precision

ARCHITECTURE = "ViT-B-32-quickgelu"
SIDE = 224


@torch.no_grad()
def prompt_similarity(images: Tensor, prompts: tuple[str, ...]) -> Tensor:
    """The cosine between each of `(N, 3, H, W)` images in [0, 1] and each prompt, as `(N, prompts)`."""
    from open_clip import OPENAI_DATASET_MEAN, OPENAI_DATASET_STD
    from torchvision.transforms.functional import center_crop, normalize

    square = center_crop(images.clamp(0, 1), min(images.shape[-2:]))
    resized = F.interpolate(square, SIDE, mode="bicubic", antialias=True).clamp(0, 1)
    quick = has_bfloat16(images.device)
    model, texts = _model(images.device, quick), _embed(prompts, images.device, quick)
    with mixed_precision(images.device):
        features = model.encode_image(normalize(resized, OPENAI_DATASET_MEAN, OPENAI_DATASET_STD))
    return F.normalize(features.float()) @ texts.T


@functools.cache
def _model(device: torch.device, bfloat16: bool) -> Any:
    import open_clip

    weights = ASSETS["clip"].path()
    # Building draws random numbers, which must not shift those of the run that asked.
    with torch.random.fork_rng(devices=[]):
        model = open_clip.create_model(ARCHITECTURE, pretrained=str(weights))
    if bfloat16:
        # Autocast would convert the frozen weights again at every step.
        open_clip.convert_weights_to_lp(model.visual, torch.bfloat16)
    return model.to(device).eval().requires_grad_(False)


@functools.cache
def _embed(prompts: tuple[str, ...], device: torch.device, bfloat16: bool) -> Tensor:
    import open_clip

    return _model(device, bfloat16).encode_text(open_clip.tokenize(list(prompts)).to(device), normalize=True)
