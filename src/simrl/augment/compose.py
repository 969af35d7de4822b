"""Augmentations made of others."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from simrl.errors import UserError
from simrl.functional.pixels import floating


class Compose(nn.Sequential):
    """Applies each of `steps` in turn."""

    def __init__(self, steps: Sequence[nn.Module]) -> None:
        super().__init__(*steps)


class OneOf(nn.Module):
    """Gives each stack one of `options`, drawn uniformly. They must keep the (B, C, H, W) shape. Gives floats."""

    def __init__(self, options: Sequence[nn.Module]) -> None:
        super().__init__()
        if not options:
            raise UserError("OneOf needs at least one augmentation in `options`.")
        self.options = nn.ModuleList(options)

    def forward(self, pixels: Tensor) -> Tensor:
        pixels = floating(pixels)
        result = torch.empty_like(pixels)
        # Drawn on the host, so that sizing the groups does not wait for the device.
        choices = torch.randint(len(self.options), (len(pixels),)).numpy()
        for number, option in enumerate(self.options):
            if len(group := torch.from_numpy((choices == number).nonzero()[0])):
                group = group.to(pixels.device, non_blocking=True)
                result[group] = option(pixels[group]).to(result.dtype)
        return result
