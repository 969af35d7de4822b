"""Augmentations that blend an unrelated image into the observation."""

import torch
from torch import Tensor, nn

from simrl.augment.geometric import crop_at
from simrl.augment.images import DeadLeaves, ImageSource
from simrl.augment.pool import ImagePool
from simrl.bounds import Fraction, Natural
from simrl.functional.pixels import floating


class RandomOverlay(nn.Module):
    """(1 − weight) · observation + weight · image, with one image per stack (Hansen and Wang, 2021).

    Maps (B, 3·frames, H, W) pixels in 0–255 to floats of the same shape.

    Args:
        images: where the images come from; `DeadLeaves()` if not given.
        weight: the image's share.
    """

    def __init__(self, images: ImageSource | None = None, weight: Fraction = 0.5) -> None:
        super().__init__()
        self.pool, self.weight = ImagePool(DeadLeaves() if images is None else images), weight

    def forward(self, pixels: Tensor) -> Tensor:
        pixels = floating(pixels)
        # Bytes are the cheapest to bring into the observation's layout.
        backdrop = torch.empty_like(pixels, dtype=torch.uint8).copy_(self._backdrop(pixels))
        return torch.lerp(pixels, backdrop.to(pixels.dtype), self.weight)

    def _backdrop(self, pixels: Tensor) -> Tensor:
        batch, channels, height, width = pixels.shape
        return self.pool(batch, height, width, pixels.device).repeat(1, channels // 3, 1, 1)


class MovingOverlay(RandomOverlay):
    """SimGRL's overlay, whose image slides from frame to frame as a video's background does.

    Each stack draws an integer velocity v in [−speed, speed]², and its frame i takes the crop of a larger image
    at the centre + i · v.
    """

    def __init__(self, images: ImageSource | None = None, weight: Fraction = 0.5, speed: Natural = 6) -> None:
        super().__init__(images, weight)
        self.speed = speed

    def _backdrop(self, pixels: Tensor) -> Tensor:
        batch, channels, height, width = pixels.shape
        frames, device = channels // 3, pixels.device
        margin = self.speed * frames
        images = self.pool(batch, height + 2 * margin, width + 2 * margin, device)
        down, across = torch.randint(-self.speed, self.speed + 1, (2, batch), device=device)
        return torch.cat(
            [crop_at(images, margin + i * down, margin + i * across, height, width) for i in range(frames)], 1
        )
