"""Frozen networks that several plugin kinds share. Import each from its own module."""
