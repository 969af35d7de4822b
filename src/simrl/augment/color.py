"""Augmentations that change colours."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad

from simrl.bounds import Fraction, NonNegative
from simrl.functional import full_precision
from simrl.functional.pixels import MID_GREY, planar_pixels

LUMA = (0.299, 0.587, 0.114)


class RandomConvolution(nn.Module):
    """255 · sigmoid(K ∗ pixels / 255), with one standard normal 3×3 RGB kernel K per stack (Lee et al., 2020).

    Maps (B, 3·frames, H, W) pixels in 0–255 to floats of the same shape. The edge is repeated as padding.
    """

    def forward(self, pixels: Tensor) -> Tensor:
        batch = len(pixels)
        kernels = torch.randn(batch * 3, 3, 3, 3, device=pixels.device)
        # Frames become the batch and samples the groups, so one convolution applies every sample's kernel.
        frames = pixels.unflatten(1, (-1, 3)).transpose(0, 1).flatten(1, 2)
        with full_precision(pad(frames.contiguous(), [1] * 4, mode="replicate")) as (padded,):
            mixed = conv2d(padded, kernels.to(padded.dtype) / 255, groups=batch)
        return 255 * mixed.sigmoid_().unflatten(1, (batch, 3)).transpose(0, 1).flatten(1, 2)


class RandomColorJitter(nn.Module):
    """Scales brightness, contrast and saturation by factors in 1 ± their setting, and turns the hue by up to ± `hue`.

    Maps (B, 3·frames, H, W) pixels in 0–255 to floats of the same shape. Contrast is taken about mid-grey, and the
    hue, a fraction of a full turn, turns about the grey axis. The four make one affine map, clipped once.
    """

    def __init__(
        self, brightness: Fraction = 0.4, contrast: Fraction = 0.4, saturation: Fraction = 0.4, hue: Fraction = 0.5
    ) -> None:
        super().__init__()
        self.brightness, self.contrast, self.saturation, self.hue = brightness, contrast, saturation, hue

    def forward(self, pixels: Tensor) -> Tensor:
        draws = torch.rand(4, len(pixels), 1, 1) * 2 - 1
        brightness, contrast = 1 + self.brightness * draws[0], 1 + self.contrast * draws[1]
        saturation, angle = 1 + self.saturation * draws[2], 2 * math.pi * self.hue * draws[3]
        identity = torch.eye(3)
        around_grey = (identity.roll(1, 0) - identity.roll(-1, 0)) / math.sqrt(3)
        turn = angle.cos() * identity + angle.sin() * around_grey + (1 - angle.cos()) / 3
        with full_precision(turn):
            matrix = brightness * contrast * turn @ (saturation * identity + (1 - saturation) * torch.tensor(LUMA))
        return _recolor(pixels, matrix, MID_GREY * (1 - contrast))


class RandomColorMix(nn.Module):
    """rgb ← (I + N) (rgb − 127.5) + 127.5, clipped, with one matrix N of normal entries per stack.

    Maps (B, 3·frames, H, W) pixels in 0–255 to floats of the same shape.

    Args:
        deviation: the standard deviation of N's entries.
    """

    def __init__(self, deviation: NonNegative = 0.3) -> None:
        super().__init__()
        self.deviation = deviation

    def forward(self, pixels: Tensor) -> Tensor:
        noise = self.deviation * torch.randn(len(pixels), 3, 3)
        return _recolor(pixels, torch.eye(3) + noise, -MID_GREY * noise.sum(-1, keepdim=True))


def _recolor(pixels: Tensor, matrix: Tensor, offset: Tensor) -> Tensor:
    """matrix · rgb + offset at every pixel, with a (B, 3, 3) matrix and a (B, 3, 1) or (B, 1, 1) offset."""
    with full_precision(planar_pixels(pixels)) as (image,):
        matrix, offset = (part.to(image, non_blocking=True)[:, None] for part in (matrix, offset))
        recolored = matrix @ image.flatten(2).unflatten(1, (-1, 3))
    return recolored.add_(offset).clamp_(0, 255).view(image.shape)
