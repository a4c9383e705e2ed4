"""Colour arithmetic on NumPy arrays: code values, YUV matrices, HDR curves and table lookups."""
