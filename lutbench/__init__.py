"""Learned lookup tables for video."""
