"""The encoder of the Atari literature (Mnih et al., 2015), as the Dynamic Bottleneck paper uses it."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, leaky_relu

from simrl.bounds import Count, Positive
from simrl.errors import UserError
from simrl.functional import float_pixels
from simrl.nn.dense import LEAK, glorot, unit_norm_linear
from simrl.nn.statistics import Whitening


class NatureEncoder(nn.Module):
    """`Whitening`, strided convolutions with leaky ReLU, and a linear layer: (B, C, H, W) in 0–255 to (B, `width`).

    Args:
        input_shape: (C, H, W).
        filters: the width of each convolution. `kernels` and `strides` give their other sizes.
        init: how the linear layer starts. The convolutions are Glorot's.
        newest_of: the input is a stack of this many frames, and only the newest is encoded.
        clip: the bound on the whitened pixels.
    """

    def __init__(
        self,
        input_shape: Sequence[int] = (4, 84, 84),
        filters: Sequence[Count] = (32, 64, 64),
        kernels: Sequence[Count] = (8, 4, 3),
        strides: Sequence[Count] = (4, 2, 1),
        width: Count = 512,
        init: Literal["glorot", "unit_norm"] = "glorot",
        newest_of: Count = 1,
        clip: Positive | None = None,
    ) -> None:
        super().__init__()
        if not len(filters) == len(kernels) == len(strides):
            raise UserError("The encoder needs as many `filters` as `kernels` and `strides`.")
        if input_shape[0] % newest_of:
            raise UserError(f"newest_of is {newest_of}, but {input_shape[0]} channels are not that many frames.")
        channels, rows, columns = shape = (input_shape[0] // newest_of, *input_shape[1:])
        self.channels, self.clip, self.features = channels, clip, width
        self.whitening, self.layers = Whitening(shape), nn.ModuleList()
        for outputs, kernel, stride in zip(filters, kernels, strides, strict=True):
            self.layers.append(glorot(_StridedConvolution(channels, outputs, kernel, stride)))
            channels, rows, columns = outputs, (rows - kernel) // stride + 1, (columns - kernel) // stride + 1
            if min(rows, columns) < 1:
                size = "×".join(map(str, input_shape[1:]))
                raise UserError(f"{size} pixels are too few for the kernels {list(kernels)}. Raise env.render_size.")
        self.layers.to(memory_format=torch.channels_last)
        flat = channels * rows * columns
        self.linear = unit_norm_linear(flat, width) if init == "unit_norm" else glorot(nn.Linear(flat, width))

    def forward(self, pixels: Tensor) -> Tensor:
        maps = self.whitening(float_pixels(pixels[:, -self.channels :]))
        if self.clip is not None:
            maps = maps.clamp_(-self.clip, self.clip)
        for layer in self.layers:
            maps = leaky_relu(layer(maps), LEAK, inplace=True)
        # Flattening in memory order copies nothing.
        return self.linear(maps.permute(0, 2, 3, 1).flatten(1))


class _StridedConvolution(nn.Conv2d):
    """Reads each stride's pixels as the channels of one. In channels-last that copies nothing, and it is faster."""

    def forward(self, input: Tensor) -> Tensor:
        down, across = self.stride
        if input.shape[-1] % across or self.kernel_size[1] % across:
            return super().forward(input)
        maps, weight = (
            each.movedim(1, -1).unflatten(2, (-1, across)).flatten(3).movedim(-1, 1) for each in (input, self.weight)
        )
        return conv2d(maps, weight, self.bias, (down, 1))
