"""Augmentations that move pixels."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from simrl.bounds import Count, Natural
from simrl.errors import UserError


@torch.no_grad()
def crop_at(pixels: Tensor, top: Tensor, left: Tensor, height: int, width: int) -> Tensor:
    """Cuts `pixels[b, :, top[b]:top[b] + height, left[b]:left[b] + width]` from every sample, without gradients."""
    pixels = pixels.contiguous()
    batch, channels, rows, columns = pixels.shape
    # One window starts at every element, so a crop is a selection that copies whole rows of pixels.
    span = (channels - 1) * rows * columns + (height - 1) * columns + width
    windows = pixels.as_strided((pixels.numel() - span + 1, channels, height, width), (1, rows * columns, columns, 1))
    sample = torch.arange(batch, device=pixels.device)
    return windows.index_select(0, sample * (channels * rows * columns) + top * columns + left)


def centre_crop(pixels: Tensor, height: int, width: int) -> Tensor:
    """The middle (..., height, width) of (..., H, W) pixels."""
    top, left = (pixels.shape[-2] - height) // 2, (pixels.shape[-1] - width) // 2
    return pixels[..., top : top + height, left : left + width]


def _random_crop(pixels: Tensor, height: int, width: int) -> Tensor:
    batch, _, rows, columns = pixels.shape
    if (rows, columns) == (height, width):
        return pixels
    top = torch.randint(rows - height + 1, (batch,), device=pixels.device)
    left = torch.randint(columns - width + 1, (batch,), device=pixels.device)
    return crop_at(pixels, top, left, height, width)


class RandomCrop(nn.Module):
    """Cuts (B, C, size, size) from a uniformly drawn place in each stack. Keeps the dtype."""

    def __init__(self, size: Count = 84) -> None:
        super().__init__()
        self.size = size

    def forward(self, pixels: Tensor) -> Tensor:
        rows, columns = pixels.shape[-2:]
        if self.size > min(rows, columns):
            raise UserError(f"a crop of size {self.size} is larger than the {rows}×{columns} render")
        return _random_crop(pixels, self.size, self.size)


class RandomShift(nn.Module):
    """Moves each stack by up to `distance` pixels along each axis, repeating the edge. Keeps the shape and dtype."""

    def __init__(self, distance: Natural = 4) -> None:
        super().__init__()
        self.distance = distance

    def forward(self, pixels: Tensor) -> Tensor:
        return _random_crop(pad(pixels, [self.distance] * 4, mode="replicate"), *pixels.shape[-2:])
