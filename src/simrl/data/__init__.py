"""Storage of experience."""

from simrl.data.replay import FrameReplay

__all__ = ["FrameReplay"]
