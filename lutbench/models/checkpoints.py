"""What a stored model holds, and the way back from it to a network. Needs no Lightning."""

import json
import pickle
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from lutbench import registry, spec
from lutbench.denoisers import Denoiser
from lutbench.errors import LutbenchError
from lutbench.files import write_file
from lutbench.generators import Generator
from lutbench.interpolators import Interpolator
from lutbench.models.network import LUTNetwork
from lutbench.priors import Prior
from lutbench.spec.sharing import without_paths

CHECKPOINT_VERSION = 1
SHIPPED_WEIGHTS = Path(__file__).parent / "weights"

_PREFIX = "network."
_PARTS: dict[str, Any] = {
    "generator": Generator,
    "prior": Prior,
    "interpolator": Interpolator,
    "denoiser": Denoiser,
}


@dataclass(frozen=True)
class Checkpoint:
    """A stored model: a Lightning `.ckpt`, which can resume, or a `.safetensors` file of weights alone."""

    path: Path
    #: The `model` section in full and, if the command line trained it, `data`, `trainer`, `name` and the seed.
    config: dict[str, Any]
    #: The state of the `LUTNetwork`.
    weights: dict[str, Tensor]
    #: Optimiser steps of the last `fit`, up to these weights.
    steps: int
    #: Each `fit` that the weights went through, oldest first: `data` (a name), its `fingerprint`, a digest of its
    #: `settings`, and the `steps` that it was given. None if that was not recorded.
    training: list[dict[str, Any]] | None = None
    #: Marks of the pictures that they were trained on (`data.fingerprints`), in the stages with a fingerprint.
    seen: frozenset[str] = frozenset()

    @property
    def resumes(self) -> bool:
        """Whether it holds the optimiser and the step too."""
        return self.path.suffix.lower() != ".safetensors"

    def network(self, trusted: Collection[str] = ()) -> LUTNetwork:
        """Rebuild the network, in evaluation mode. Only registered plugins and `trusted` code are imported."""
        arguments = self.config["model"]["init_args"]
        parts: dict[str, Any] = {
            name: spec.build(arguments[name], base, trusted=trusted, where=f"{self.path}: {name}")
            for name, base in _PARTS.items()
            if arguments.get(name) is not None
        }
        network = LUTNetwork(**parts)
        self.load_into(network)
        return network.eval()

    def load_into(self, network: LUTNetwork, to_train: bool = False) -> None:
        """Load the weights strictly, except that a denoiser may be dropped or, `to_train`, added."""
        weights = self.weights
        if to_train and network.denoiser is not None and self.config["model"]["init_args"].get("denoiser") is None:
            weights = weights | network.denoiser.state_dict(prefix="denoiser.")
        if network.denoiser is None:
            weights = {key: value for key, value in weights.items() if not key.startswith("denoiser.")}
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            reason = str(error).splitlines()[1].strip()[:300]
            raise LutbenchError(f"the weights in {self.path} do not fit this model: {reason}") from error
        for name, parameter in network.named_parameters():
            if not parameter.isfinite().all():
                raise LutbenchError(f"{self.path} is damaged: its weight {name} is infinite")

    def write_weights(self, path: Path) -> None:
        """Write the model and its weights as safetensors, without the optimiser or any data path."""
        config = {key: value for key, value in self.config.items() if key in ("name", "seed_everything", "model")}
        tensors = {_PREFIX + key: value.contiguous().clone() for key, value in self.weights.items()}
        stored = header(config, self.steps, self.training, self.seen) | {"checksum": _checksum(tensors)}
        write_file(path, safetensors.torch.save(tensors, {"lutbench": json.dumps(without_paths(stored))}))


def header(
    config: dict[str, Any],
    steps: int,
    training: list[dict[str, Any]] | None = None,
    seen: Collection[str] = (),
) -> dict[str, Any]:
    """The plain data that is stored beside the weights, under the key `lutbench`."""
    return {
        "version": CHECKPOINT_VERSION,
        "config": config,
        "steps": steps,
        "origins": registry.origins(config),
        "training": training,
        "seen": " ".join(sorted(seen)),
    }


def read_checkpoint(path: str | Path) -> Checkpoint:
    """Read a checkpoint without running any code from it. A name such as `wavelut/fast` is shipped weights."""
    path = Path(path).expanduser()
    shipped = SHIPPED_WEIGHTS / f"{'-'.join(path.parts)}.safetensors"
    if not path.is_file():
        if path.is_absolute() or not shipped.is_file():
            raise LutbenchError(f"there is no checkpoint file {path}")
        path = shipped
    try:
        if path.suffix.lower() == ".safetensors":
            with safetensors.safe_open(path, "pt") as file:
                stored = json.loads(file.metadata()["lutbench"])
            state = safetensors.torch.load_file(path)
        else:
            with zipfile.ZipFile(path) as archive:
                # torch writes a checksum for each tensor, and never reads it.
                if archive.testzip():
                    raise zipfile.BadZipFile
            content = torch.load(path, map_location="cpu", weights_only=True)
            stored, state = content["lutbench"], content["state_dict"]
        version = stored["version"]
        if version == CHECKPOINT_VERSION:
            weights = {key.removeprefix(_PREFIX): value for key, value in state.items() if key.startswith(_PREFIX)}
            broken = [key for key, value in weights.items() if value.isnan().any()]
            seen = frozenset(stored.get("seen", "").split())
            checkpoint = Checkpoint(path, stored["config"], weights, stored["steps"], stored.get("training"), seen)
    except pickle.UnpicklingError as error:
        raise LutbenchError(f"{path} is not a lutbench checkpoint: it holds more than plain data") from error
    except PermissionError:
        raise
    except Exception as error:
        raise LutbenchError(f"{path} is damaged, or is not a lutbench checkpoint") from error
    if version != CHECKPOINT_VERSION:
        raise LutbenchError(f"{path} has checkpoint version {version}; this lutbench reads {CHECKPOINT_VERSION}")
    if broken:
        raise LutbenchError(f"{path} is damaged: its weight {broken[0]} holds NaN")
    if "checksum" in stored and stored["checksum"] != _checksum(state):
        raise LutbenchError(f"{path} is damaged: its weights do not match the `checksum` in its header")
    registry.recall(stored.get("origins", {}))
    return checkpoint


def _checksum(tensors: dict[str, Tensor]) -> int:
    checksum = 0
    for key in sorted(tensors):
        checksum = zlib.crc32(tensors[key].reshape(-1).view(torch.uint8).numpy().data, checksum)
    return checksum


def load_network(path: str | Path, trusted: Collection[str] = ()) -> LUTNetwork:
    """The network in a checkpoint, ready for inference."""
    return read_checkpoint(path).network(trusted)
