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
        choices = torch.randint(len(self.options), (len(pixels),), device=pixels.device)
        for number, option in enumerate(self.options):
            if not pixels.is_cpu:
                # A GPU does the spare work sooner than it could tell the host each group's size.
                result = torch.where(choices.view(-1, 1, 1, 1) == number, option(pixels).to(result.dtype), result)
            elif len(group := torch.from_numpy((choices.numpy() == number).nonzero()[0])):
                result[group] = option(pixels[group]).to(result.dtype)
        return result
