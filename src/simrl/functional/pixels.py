"""The form in which networks and strong augmentations take pixels."""

import torch
from torch import Tensor


def float_pixels(pixels: Tensor) -> Tensor:
    """(B, C, H, W) pixels as channels-last floats, still in 0–255. Returns `pixels` itself if they already are."""
    # Transposing before the cast moves a quarter of the bytes.
    pixels = pixels.contiguous(memory_format=torch.channels_last)
    return pixels if pixels.is_floating_point() else pixels.float()
