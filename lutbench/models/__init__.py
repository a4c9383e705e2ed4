"""Plain networks, free of Lightning; their checkpoints; and the weights that ship."""

from lutbench.models.checkpoints import Checkpoint, load_network, read_checkpoint
from lutbench.models.network import LUTNetwork

__all__ = ["Checkpoint", "LUTNetwork", "load_network", "read_checkpoint"]
