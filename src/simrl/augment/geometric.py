"""Augmentations that move pixels."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample, pad

from simrl.bounds import Count, Fraction, Natural, NonNegative
from simrl.errors import UserError
from simrl.functional import full_precision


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


def rotations(images: Tensor, degrees: float) -> Tensor:
    """(B, 2, 2) matrices that turn (B, C, H, W) images, spanning [−1, 1]², by uniform angles in ± `degrees`."""
    angle = math.radians(degrees) * (2 * torch.rand(len(images), device=images.device) - 1)
    cos, sin, aspect = angle.cos(), angle.sin(), images.shape[-2] / images.shape[-1]
    return torch.stack([cos, -sin * aspect, sin / aspect, cos], 1).view(-1, 2, 2).to(images.dtype)


def _random_crop(pixels: Tensor, height: int, width: int) -> Tensor:
    batch, _, rows, columns = pixels.shape
    if (rows, columns) == (height, width):
        return pixels
    top = torch.randint(rows - height + 1, (batch,), device=pixels.device)
    left = torch.randint(columns - width + 1, (batch,), device=pixels.device)
    return crop_at(pixels, top, left, height, width)


def _random_shift(pixels: Tensor, distance: int) -> Tensor:
    return _random_crop(pad(pixels, [distance] * 4, mode="replicate"), *pixels.shape[-2:])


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
        return _random_shift(pixels, self.distance)


class RandomTranslation(nn.Module):
    """A `RandomShift` whose distance is a `fraction` of the frame's height, so that it fits any size."""

    def __init__(self, fraction: Fraction = 0.19) -> None:
        super().__init__()
        self.fraction = fraction

    def forward(self, pixels: Tensor) -> Tensor:
        return _random_shift(pixels, round(self.fraction * pixels.shape[-2]))


class RandomRotation(nn.Module):
    """Turns each stack about its centre by an angle in ± `degrees`: bilinear, repeating the edge. Gives floats."""

    def __init__(self, degrees: NonNegative = 180.0) -> None:
        super().__init__()
        self.degrees = degrees

    def forward(self, pixels: Tensor) -> Tensor:
        with full_precision(pixels) as (image,):
            grid = affine_grid(pad(rotations(image, self.degrees), (0, 1)), list(image.shape), align_corners=False)
            return grid_sample(image, grid, padding_mode="border", align_corners=False)
