"""The configs and sweeps that ship with lutbench, found by name."""
