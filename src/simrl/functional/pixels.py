"""The form in which networks and strong augmentations take pixels."""

import torch
from torch import Tensor

# Networks that centre their pixels take (pixels − MID_GREY) / CONTRAST.
MID_GREY, CONTRAST = 127.5, 64.0


def float_pixels(pixels: Tensor) -> Tensor:
    """(B, C, H, W) pixels as channels-last floats, still in 0–255. Returns `pixels` itself if they already are."""
    # Transposing before the cast moves a quarter of the bytes.
    return floating(pixels.contiguous(memory_format=torch.channels_last))


def network_pixels(pixels: Tensor) -> Tensor:
    """`float_pixels` for an encoder alone. Under autocast they are in its type, which holds 0 to 255 exactly."""
    if not torch.is_autocast_enabled(pixels.device.type):
        return float_pixels(pixels)
    return pixels.contiguous(memory_format=torch.channels_last).to(torch.get_autocast_dtype(pixels.device.type))


def planar_pixels(pixels: Tensor) -> Tensor:
    """(B, C, H, W) pixels as contiguous floats. Arithmetic across colours is several times as fast in this layout."""
    return floating(pixels.contiguous())


def floating(pixels: Tensor) -> Tensor:
    """Integer pixels as float32, in the same layout. Floats stay as they are."""
    return pixels if pixels.is_floating_point() else pixels.float()


def pixel_centres(height: int, width: int, device: torch.device | None = None) -> Tensor:
    """The (H, W, 2) places (x, y) of the pixels, in a frame whose edges are at ±1."""
    x, y = ((2 * torch.arange(size, device=device) + 1) / size - 1 for size in (width, height))
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), 2)
