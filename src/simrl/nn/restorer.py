"""A network that redraws frames as they looked in training."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad, pixel_shuffle

from simrl.bounds import Count
from simrl.errors import UserError
from simrl.functional import float_pixels, full_precision
from simrl.functional.pixels import CONTRAST, MID_GREY
from simrl.nn.statistics import RunningMoments


class Restorer(nn.Module):
    """A U-Net (Ronneberger et al., 2015) that draws each RGB frame of a stack anew, on the mean training frame.

    Maps (B, 3·frames, H, W) pixels in 0–255 to floats of the same shape, which may stray outside that range. No
    pixel is copied through, so what it does not recognise is left out. A new one draws that mean, of all
    that `observe` was shown.

    Args:
        size: (H, W). It also learns where things can be, so it serves one size.
        widths: the channels at a half, a quarter, an eighth, ... of that resolution.
    """

    def __init__(self, size: Sequence[int], widths: Sequence[Count] = (32, 48, 64)) -> None:
        super().__init__()
        if not widths:
            raise UserError("A restorer needs at least one number in `widths`.")
        height, width = size
        finest = widths[0]
        self.first, self.second = _convolution(3, finest, 4, stride=2), _convolution(finest, finest)
        self.place = nn.Parameter(torch.zeros(1, finest, (height + 1) // 2, (width + 1) // 2))
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(fine, coarse, stride=2), nn.ReLU(True), _convolution(coarse, coarse))
            for fine, coarse in pairwise(widths)
        )
        self.up = nn.ModuleList(_convolution(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.merge = nn.ModuleList(_convolution(fine, fine) for fine in widths[:-1])
        self.last = _convolution(finest, 3 * 2 * 2, 1)
        nn.init.zeros_(self.last.weight)
        # Left to learn the backdrop, it would spend its first thousands of steps on it.
        self.backdrop = RunningMoments((3, height, width))
        self.to(memory_format=torch.channels_last)

    def observe(self, pixels: Tensor) -> None:
        """Adds the frames of (B, 3·frames, H, W) training stacks to the mean."""
        self.backdrop.update(pixels.unflatten(1, (-1, 3)).flatten(0, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        _, height, width = self.backdrop.mean.shape
        if pixels.shape[2:] != (height, width) or pixels.shape[1] % 3:
            raise UserError(f"This restorer takes stacks of {height}×{width} RGB frames, not {tuple(pixels.shape)}.")
        frames = (float_pixels(pixels.unflatten(1, (-1, 3)).flatten(0, 1)) - MID_GREY) / CONTRAST
        maps = self.first(pad(frames, (0, width % 2, 0, height % 2)))
        levels = [self.second((maps + self.place.to(maps.dtype)).relu_()).relu_()]
        for down in self.down:
            levels.append(down(levels[-1]).relu_())
        maps = levels.pop()
        for finer, up, merge in reversed([*zip(levels, self.up, self.merge, strict=True)]):
            maps = merge(finer + interpolate(up(maps), finer.shape[2:])).relu_()
        with full_precision(pixel_shuffle(self.last(maps), 2)[..., :height, :width]) as (drawn,):
            return (self.backdrop.mean + CONTRAST * drawn).reshape(pixels.shape)


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2)
    nn.init.kaiming_normal_(layer.weight)
    nn.init.zeros_(layer.get_parameter("bias"))
    return layer
