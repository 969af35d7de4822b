"""Pixel reinforcement learning that still works when the pictures change."""

__version__ = "0.6.4"
