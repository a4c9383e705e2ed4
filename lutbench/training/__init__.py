"""The Lightning side: modules, the data module and callbacks, thin over the networks."""

from lutbench.registry import built_ins
from lutbench.training.data_module import DataModule
from lutbench.training.module import LUTModule

__all__ = ["DataModule", "LUTModule"]
__getattr__ = built_ins(__name__, "models")
