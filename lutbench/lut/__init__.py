"""LUTs: the value, and the files that hold it."""

from lutbench.lut.value import LUT, read_lut

__all__ = ["LUT", "read_lut"]
