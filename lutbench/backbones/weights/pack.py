"""Make the two files in this folder from timm's published weights: `python pack.py`."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import Tensor

_NORMS = {"conv_stem": "bn1", "conv": "bn1", "conv_pw": "bn1", "conv_dw": "bn2", "conv_pwl": "bn3"}
_FIRST_NORMS = {"conv_dw": "bn1", "conv_pw": "bn2"}  # the first block does not expand
_RELU4_1 = 17


def folded(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """MobileNet as convolutions alone."""
    result = {}
    for name in (key.removesuffix(".weight") for key, value in tensors.items() if value.ndim > 1):
        weight, bias = tensors[f"{name}.weight"], tensors.get(f"{name}.bias")
        if bias is None:
            layer = name.rpartition(".")[2]
            norm = name.removesuffix(layer) + (_FIRST_NORMS if name.startswith("blocks.0.") else _NORMS)[layer]
            gain = tensors[f"{norm}.weight"] / (tensors[f"{norm}.running_var"] + 1e-5).sqrt()
            weight = weight * gain[:, None, None, None]
            bias = tensors[f"{norm}.bias"] - gain * tensors[f"{norm}.running_mean"]
        result[f"{name}.weight"] = weight if weight.ndim == 4 else weight[..., None, None]
        result[f"{name}.bias"] = bias
    return result


def trunk(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """VGG-16 as far as the style losses look."""
    return {key: value for key, value in tensors.items() if "features" in key and int(key.split(".")[1]) <= _RELU4_1}


if __name__ == "__main__":
    for file, source, licence, keep in (
        ("mobilenetv3-small", "timm/mobilenetv3_small_100.lamb_in1k", "Apache-2.0", folded),
        ("vgg16-relu4_1", "timm/vgg16.tv_in1k", "BSD-3-Clause", trunk),
    ):
        kept = keep(load_file(hf_hub_download(source, "model.safetensors")))
        halves = {key: value.half() for key, value in kept.items()}
        save_file(halves, Path(__file__).with_name(f"{file}.safetensors"), {"source": source, "licence": licence})
