"""The Lightning side: modules, the data module and callbacks, thin over the networks."""

from lutbench.training.data_module import DataModule
from lutbench.training.module import LUTModule

__all__ = ["DataModule", "LUTModule"]
