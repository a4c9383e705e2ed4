"""Write Lightning's checkpoints whole or not at all."""

import io
from typing import Any

import torch
from lightning.pytorch.plugins import TorchCheckpointIO

from lutbench.files import write_file


class WholeCheckpointIO(TorchCheckpointIO):
    """Lightning writes to the temporary folder and copies from there, so a kill or a full disk can cut the file."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        if "://" in str(path):
            return super().save_checkpoint(checkpoint, path, storage_options)
        # Writing a file itself, torch would hide a full disk behind an error of its own.
        content = io.BytesIO()
        torch.save(checkpoint, content)
        write_file(path, content.getvalue())
