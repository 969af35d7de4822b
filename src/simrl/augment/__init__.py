"""Augmentations of (B, C, H, W) frame stacks in 0–255. Each sample gets its own draw, shared by its frames."""

from simrl.augment.color import RandomColorJitter, RandomColorMix, RandomConvolution
from simrl.augment.compose import Compose, OneOf
from simrl.augment.figure_ground import FigureGround
from simrl.augment.geometric import RandomCrop, RandomRotation, RandomShift, RandomTranslation
from simrl.augment.images import DeadLeaves, ImageFolder, ImageSource
from simrl.augment.overlay import MovingOverlay, RandomOverlay
from simrl.augment.pool import ImagePool

__all__ = [
    "Compose",
    "DeadLeaves",
    "FigureGround",
    "ImageFolder",
    "ImagePool",
    "ImageSource",
    "MovingOverlay",
    "OneOf",
    "RandomColorJitter",
    "RandomColorMix",
    "RandomConvolution",
    "RandomCrop",
    "RandomOverlay",
    "RandomRotation",
    "RandomShift",
    "RandomTranslation",
]
