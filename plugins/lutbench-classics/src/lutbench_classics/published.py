"""The authors' checkpoints as lutbench weights. Their networks are ours, with the tensors named and laid out anew."""

import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lutbench.errors import LutbenchError
from lutbench.models import Checkpoint, LUTNetwork
from lutbench_classics.generators import CLUT, AdaInt, Adaptive3DLUT, SepLUT

State = dict[str, Tensor]
Converted = tuple[dict[str, int], State]
"""A generator's arguments, besides its width, and its weights, besides the encoder's."""


def import_weights(source: Path, output: Path) -> str:
    """Write the weights in `source` as a `.safetensors` file that lutbench reads. Returns the method's name."""
    state = _read(source)
    try:
        method, convert = next(found for key, found in _METHODS.items() if key in state)
        arguments, weights = convert(state)
        weights |= _encoder(state)
        arguments["width"] = len(weights["encoder.0.weight"])
        network = LUTNetwork(method(**arguments))
        network.generator.load_state_dict(weights)
    except (StopIteration, LookupError, RuntimeError, ValueError) as error:
        raise LutbenchError(
            f"{source} is not the authors' 3D LUT, AdaInt, SepLUT or CLUT with the five-layer network of FiveK"
        ) from error
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise LutbenchError(f"{source} is damaged: some weights are not finite")
    generator = {"class_path": method.__name__, "init_args": arguments}
    model = {"class_path": "LUTModule", "init_args": {"generator": generator}}
    config = {"name": f"{method.__name__}, authors' weights", "model": model}
    Checkpoint(source, config, network.state_dict(), steps=0).write_weights(output)
    return method.__name__


def _read(source: Path) -> State:
    """One file's tensors. The 3D LUT has two files, which lie side by side."""
    if source.is_dir():
        files = sorted(source.rglob("*.pth"))
        if not files or any(_partner(files[0]) != other for other in files[1:]):
            raise LutbenchError(f"{source} holds {len(files)} .pth files: name the one to import")
        source = files[0]
    state: State = {}
    for path in filter(None, (source, _partner(source))):
        if not path.is_file():
            raise LutbenchError(f"there is no file {path}")
        try:
            state |= _flat(torch.load(path, map_location="cpu", weights_only=True))
        except Exception as error:  # Unpickling raises whatever the bytes lead to.
            raise LutbenchError(f"{path} is damaged, or holds more than tensors and plain data") from error
    return state


def _partner(path: Path) -> Path | None:
    for own, other in ("LUTs", "classifier"), ("classifier", "LUTs"):
        if path.name.startswith(own):
            return path.with_name(other + path.name.removeprefix(own))
    return None


def _flat(content: dict[Any, Any], prefix: str = "") -> State:
    state: State = {}
    for key, value in content.get("state_dict", content).items():
        if isinstance(value, dict):
            state |= _flat(value, f"{prefix}{key}.")
        elif isinstance(value, Tensor):
            state[f"{prefix}{key}"] = value.float()
    return state


def _encoder(state: State) -> State:
    """Five convolutions and the four norms between them, whose numbers differ by author but not their order."""
    layers = [key.removesuffix(".weight") for key in state if re.fullmatch(r"(backbone|model)\..*\.weight", key)]
    layers = sorted(set(layers) - {"model.16"}, key=lambda name: [int(part) for part in re.findall(r"\d+", name)])
    weights: State = {}
    for ours, theirs in zip((0, 2, 3, 5, 6, 8, 9, 11, 12), layers, strict=True):
        weights |= {f"encoder.{ours}.{part}": state[f"{theirs}.{part}"] for part in ("weight", "bias")}
    return weights


def _linear(state: State, theirs: str, ours: str) -> State:
    """From a linear layer, or a convolution that covers its whole input."""
    return {f"{ours}.weight": state[f"{theirs}.weight"].flatten(1), f"{ours}.bias": state[f"{theirs}.bias"]}


def _adaptive(state: State) -> Converted:
    bases = torch.stack([state[f"{n}.LUT"] for n in range(len(state["model.16.bias"]))])
    return {"size": bases.shape[-1], "bases": len(bases)}, {"bases": bases, **_linear(state, "model.16", "head")}


def _bank(state: State, part: str) -> Converted:
    """AdaInt and SepLUT keep each basis as a column of a linear layer."""
    rows = state[f"{part}.basis_luts_bank.weight"].T
    size = round((rows.shape[1] / 3) ** (1 / 3))
    weights = {"bases": rows.reshape(-1, 3, size, size, size), **_linear(state, f"{part}.weights_generator", "head")}
    return {"size": size, "bases": len(rows)}, weights


def _adaint(state: State) -> Converted:
    arguments, weights = _bank(state, "lut_generator")
    return arguments, weights | _linear(state, "adaint.intervals_generator", "intervals")


def _seplut(state: State) -> Converted:
    arguments, weights = _bank(state, "lut3d_generator")
    weights |= _linear(state, "lut1d_generator.lut1d_generator", "curves")
    return arguments | {"curve_size": len(weights["curves.bias"]) // 3}, weights


def _clut(state: State) -> Converted:
    own, others = state["CLUTs.s_Layers"], state["CLUTs.w_Layers"]
    cores = state["CLUTs.LUTs"].reshape(own.shape[1], -1, 3, len(others)).movedim(0, 2)
    arguments = {"size": len(own), "bases": len(cores), "own_rank": own.shape[1], "other_rank": len(others)}
    head = _linear(state, "classifier.0", "head.0") | _linear(state, "classifier.3", "head.3")
    return arguments, {"cores": cores, "own_axis": own, "other_axes": others, **head}


# Each by a tensor that only it has.
_METHODS: dict[str, Any] = {
    "0.LUT": (Adaptive3DLUT, _adaptive),
    "adaint.intervals_generator.weight": (AdaInt, _adaint),
    "lut1d_generator.lut1d_generator.weight": (SepLUT, _seplut),
    "CLUTs.LUTs": (CLUT, _clut),
}
