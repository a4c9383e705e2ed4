"""Configs and sweeps, found by their paths under this folder."""
