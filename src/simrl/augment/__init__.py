"""Augmentations of (B, C, H, W) frame stacks in 0–255. Each sample gets its own draw, shared by its frames."""

from simrl.augment.geometric import RandomCrop, RandomShift
from simrl.augment.images import DeadLeaves, ImageFolder
from simrl.augment.overlay import RandomOverlay
from simrl.augment.pool import ImagePool

__all__ = ["DeadLeaves", "ImageFolder", "ImagePool", "RandomCrop", "RandomOverlay", "RandomShift"]
