"""A network as an ONNX graph of stock operators."""

import copy
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch

from lutbench.errors import LutbenchError
from lutbench.files import atomic_output
from lutbench.interpolators import CompiledInterpolator, TorchInterpolator
from lutbench.models.network import LUTNetwork

TOLERANCE = 1 / 255


def export_onnx(network: LUTNetwork, path: Path, size: tuple[int, int]) -> float:
    """Write the graph for `(1, 3, clip_length, *size)` float32 frames in [0, 1], and check it in ONNX Runtime.

    Returns the largest difference from the network's own output on a dark random clip.
    """
    if not all(map(find_spec, ("onnx", "onnxscript", "onnxruntime"))):
        raise LutbenchError("ONNX export needs more packages: pip install onnx onnxscript onnxruntime")
    import onnxruntime

    portable = copy.deepcopy(network).cpu().eval()
    frames = 0.2 * torch.rand(1, 3, int(network.clip_length), *size, generator=torch.Generator().manual_seed(0))
    frames *= torch.linspace(0.1, 1, size[1])
    with torch.no_grad():
        expected = portable(frames)
    if isinstance(portable.interpolator, CompiledInterpolator):
        portable.interpolator = TorchInterpolator()

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with atomic_output(path) as partial, warnings.catch_warnings(action="ignore", category=FutureWarning):
        try:
            torch.onnx.export(
                portable,
                (frames,),
                partial,
                input_names=["frames"],
                output_names=["output"],
                external_data=False,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().splitlines()[0]
            raise LutbenchError(f"this network cannot be written as ONNX: {cause}") from error
        session = onnxruntime.InferenceSession(partial, providers=["CPUExecutionProvider"])
        difference = float(abs(session.run(None, {"frames": frames.numpy()})[0] - expected.numpy()).max())
        if not difference <= TOLERANCE:
            raise LutbenchError(f"ONNX Runtime's output differs from the network's by {difference:.3g}")
    return difference
