"""The convolutional encoders of DMC-GB's agents and of SimGRL."""

import copy
from collections.abc import Sequence
from typing import Literal, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from simrl.bounds import Count, Natural
from simrl.errors import UserError, require_rgb
from simrl.functional import float_pixels
from simrl.nn.keypoints import Keypoints

Initialisation = Literal["delta", "orthogonal"]


class Encoder(nn.Module):
    """Unpadded 3×3 convolutions on pixels / 255, with ReLU between them and none after the last.

    Maps (B, C, H, W) pixels in 0–255, uint8 or float, to (B, `features`). The defaults are the SIM paper's:
    14,112 features for 9 × 84 × 84.

    Args:
        input_shape: (C, H, W).
        filters: the width of each convolution.
        strides: the strides of the first convolutions. The others have stride 1.
        per_frame: this many of the first convolutions see each RGB frame alone, with shared weights. Their outputs
            are then stacked in place of the frames (SimGRL's feature stack).
        init: `delta` is DMC-GB's: zero but for an orthogonal centre tap, which lets a deep stack train. `orthogonal`
            fills the whole kernel, which suits a shallow, strided stack whose centre taps would skip most pixels.
        keypoints: give the `Keypoints` of the last maps, not the maps themselves.
    """

    def __init__(
        self,
        input_shape: Sequence[int] = (9, 84, 84),
        filters: Sequence[Count] = (32,) * 11,
        strides: Sequence[Count] = (2,),
        per_frame: Natural = 0,
        init: Initialisation = "delta",
        keypoints: bool = False,
    ) -> None:
        super().__init__()
        if len(strides) > len(filters) or per_frame >= len(filters):
            raise UserError("The encoder needs more `filters` than `per_frame`, and at least as many as `strides`.")
        channels, height, width = input_shape
        if per_frame:
            require_rgb("encoder.per_frame", channels)
        frames, self.init, self.layers = channels // 3, init, nn.ModuleList()
        for index, outputs in enumerate(filters):
            stride, copies = strides[index] if index < len(strides) else 1, frames if index < per_frame else 1
            self.layers.append(_Convolution(channels // copies, outputs, stride, copies, of_pixels=index == 0))
            _initialise(self.layers[-1], init)
            channels, height, width = outputs * copies, (height - 3) // stride + 1, (width - 3) // stride + 1
            if min(height, width) < 1:
                size = "×".join(map(str, input_shape[1:]))
                raise UserError(f"{size} pixels are too few for {len(filters)} convolutions. Shorten encoder.filters.")
        self.keypoints = Keypoints(height, width) if keypoints else None
        self.features = channels * (3 if keypoints else height * width)

    def forward(self, pixels: Tensor) -> Tensor:
        maps = float_pixels(pixels)
        for index, layer in enumerate(self.layers):
            maps = layer(maps.relu_() if index else maps)
        if self.keypoints is not None:
            return self.keypoints(maps)
        # Flattening in memory order copies nothing.
        return maps.permute(0, 2, 3, 1).flatten(1)

    def branch(self, own_layers: int) -> Self:
        """An encoder that shares this one's first convolutions, and has new ones in place of its last `own_layers`."""
        if not 0 < own_layers < len(self.layers):
            raise UserError(f"own_layers is {own_layers}, but the encoder has only {len(self.layers)} convolutions.")
        branch = copy.deepcopy(self, {id(layer): layer for layer in self.layers[:-own_layers]})
        for layer in branch.layers[-own_layers:]:
            _initialise(layer, self.init)
        return branch


class FeatureStackEncoder(Encoder):
    """SimGRL's encoder: an `Encoder` whose first three convolutions, of 16 filters, see each frame alone."""

    def __init__(
        self,
        input_shape: Sequence[int] = (9, 84, 84),
        filters: Sequence[Count] = (16,) * 3 + (32,) * 8,
        strides: Sequence[Count] = (2,),
        per_frame: Count = 3,
        init: Initialisation = "delta",
        keypoints: bool = False,
    ) -> None:
        super().__init__(input_shape, filters, strides, per_frame, init, keypoints)


class _Convolution(nn.Conv2d):
    """A 3×3 convolution of each of `copies` equal parts of the channels, with the same weights."""

    def __init__(self, inputs: int, outputs: int, stride: int, copies: int, of_pixels: bool) -> None:
        super().__init__(inputs, outputs, 3, stride)
        self.copies, self.of_pixels = copies, of_pixels

    def forward(self, input: Tensor) -> Tensor:
        # Dividing the weights spares a pass over the images, and keeps bf16 pixels exact.
        weight, bias = self.weight / 255 if self.of_pixels else self.weight, self.bias
        if self.copies > 1 and bias is not None:
            # As groups of one convolution, the frames need not be copied apart and together again.
            weight, bias = torch.cat([weight] * self.copies), bias.repeat(self.copies)
        return conv2d(input, weight, bias, self.stride, groups=self.copies)


@torch.no_grad()
def _initialise(layer: nn.Module, init: Initialisation) -> None:
    weight, bias = layer.parameters()
    weight.data = torch.zeros_like(weight, memory_format=torch.channels_last)
    taps = weight[:, :, 1, 1] if init == "delta" else weight
    taps.copy_(nn.init.orthogonal_(taps.contiguous(), nn.init.calculate_gain("relu")))
    bias.zero_()
