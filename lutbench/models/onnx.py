"""A network as an ONNX graph of stock operators."""

import copy
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lutbench.denoisers.base import RecurrentDenoiser
from lutbench.errors import LutbenchError
from lutbench.files import write_file
from lutbench.footage.motion import BLOCK
from lutbench.interpolators import TorchInterpolator
from lutbench.models.network import LUTNetwork

TOLERANCE = 1 / 255


def export_onnx(network: LUTNetwork, path: Path, size: tuple[int, int]) -> float:
    """Write the graph for `(1, 3, clip_length, *size)` float32 frames in [0, 1], and check it in ONNX Runtime.

    With a recurrent denoiser the graph takes one frame, and also has inputs and outputs for the motion and the state.
    Returns the largest difference from the network's own output on a dark random clip.
    """
    if not all(map(find_spec, ("onnx", "onnxscript", "onnxruntime"))):
        raise LutbenchError("ONNX export needs more packages: pip install onnx onnxscript onnxruntime")
    import onnxruntime

    portable: nn.Module = copy.deepcopy(network).cpu().eval()
    recurrent = isinstance(network.denoiser, RecurrentDenoiser)
    shape = (1, 3, 1 if recurrent else int(network.clip_length), *size)
    frames = 0.2 * torch.rand(shape, generator=torch.Generator().manual_seed(0)) * torch.linspace(0.1, 1, size[1])
    with torch.no_grad():
        expected = portable(frames)
    if network.interpolator.fusable:
        portable.interpolator = TorchInterpolator()
    carried: dict[str, Tensor] = {}
    if isinstance(network.denoiser, RecurrentDenoiser):
        carried["motion"] = torch.zeros(1, 2, *(-(-side // BLOCK) for side in size))
        carried |= {f"state_{index}": part for index, part in enumerate(network.denoiser.first_state(frames))}
        portable = _OneStep(portable).eval()

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            program = torch.onnx.export(
                portable,
                (frames, *carried.values()),
                input_names=["frames", *carried],
                output_names=["output", *(f"next_{name}" for name in list(carried)[1:])],
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise LutbenchError(f"this network cannot be written as ONNX: {cause}") from error
    assert program is not None
    content = _portable(program.model_proto, carried).SerializeToString()

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # It warns about each input that has a default.
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    difference = float(abs(session.run(["output"], {"frames": frames.numpy()})[0] - expected.numpy()).max())
    if not difference <= TOLERANCE:
        raise LutbenchError(f"ONNX Runtime's output differs from the network's by {difference:.3g}")
    write_file(path, content)
    return difference


class _OneStep(nn.Module):
    """One frame, with the motion and the state going in and the next state coming out."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor, motion: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        looked_up = self.network.look_up(frames, self.network.predict(frames)).clamp(0, 1)
        clean, state = self.network.denoiser.step(looked_up[:, :, 0], frames[:, :, 0], motion, state)
        return clean[:, :, None], *state


def _portable(model: Any, optional: dict[str, Tensor]) -> Any:
    """Without the exporter's stack traces, which name this machine's files; and with these inputs 0 by default."""
    import onnx

    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    inputs = {value.name: value for value in graph.input}
    for name, zeros in optional.items():
        # The default is one number, stretched to the full size, so that the file stays small.
        for node in graph.node:
            node.input[:] = [f"whole_{name}" if given == name else given for given in node.input]
        graph.node.insert(0, onnx.helper.make_node("Expand", [name, f"shape_of_{name}"], [f"whole_{name}"]))
        graph.initializer.append(onnx.numpy_helper.from_array(np.array(zeros.shape), f"shape_of_{name}"))
        graph.initializer.append(onnx.numpy_helper.from_array(np.zeros((1, 1, 1, 1), np.float32), name))
        for axis, dimension in enumerate(inputs[name].type.tensor_type.shape.dim):
            dimension.dim_param = f"{name}_axis_{axis}"
    return model
