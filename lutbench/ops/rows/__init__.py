"""Inference for small convolutional networks on the CPU, compiled from their torch modules.

Layer by layer, such a network spends its time moving whole frames of activations through memory. Here the frame goes
through all the layers a row at a time, and each layer keeps only the rows that a later one still needs.
"""

from lutbench.ops.rows.graph import Blocks
from lutbench.ops.rows.program import run_by_rows

__all__ = ["Blocks", "run_by_rows"]
