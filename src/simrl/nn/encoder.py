"""The convolutional encoder of DMC-GB's agents."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from simrl.bounds import Count
from simrl.errors import UserError
from simrl.functional import float_pixels


class Encoder(nn.Module):
    """Unpadded 3×3 convolutions on pixels / 255, with ReLU between them and none after the last.

    Maps (B, C, H, W) pixels in 0–255, uint8 or float, to (B, `features`). The defaults are the SIM paper's:
    14,112 features for 9 × 84 × 84.

    Args:
        input_shape: (C, H, W).
        filters: the width of each convolution.
        strides: the strides of the first convolutions. The others have stride 1.
    """

    def __init__(
        self,
        input_shape: Sequence[int] = (9, 84, 84),
        filters: Sequence[Count] = (32,) * 11,
        strides: Sequence[Count] = (2,),
    ) -> None:
        super().__init__()
        if not filters or len(strides) > len(filters):
            raise UserError("the encoder needs at least one entry in `filters`, and no more `strides` than `filters`")
        channels, height, width = input_shape
        self.layers = nn.ModuleList()
        for index, outputs in enumerate(filters):
            stride = strides[index] if index < len(strides) else 1
            self.layers.append(_convolution(channels, outputs, stride, reads_pixels=index == 0))
            channels, height, width = outputs, (height - 3) // stride + 1, (width - 3) // stride + 1
            if min(height, width) < 1:
                size = "×".join(map(str, input_shape[1:]))
                raise UserError(f"{size} pixels are too few for {len(filters)} convolutions; shorten `filters`")
        self.features = channels * height * width

    def forward(self, pixels: Tensor) -> Tensor:
        maps = float_pixels(pixels)
        for index, layer in enumerate(self.layers):
            maps = layer(maps.relu_() if index else maps)
        # Flattening in memory order copies nothing.
        return maps.permute(0, 2, 3, 1).flatten(1)


class _PixelConvolution(nn.Conv2d):
    """A convolution of pixels / 255. Dividing the weights spares a pass over the images and keeps bf16 pixels exact."""

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight / 255, self.bias)


def _convolution(inputs: int, outputs: int, stride: int, reads_pixels: bool) -> nn.Conv2d:
    """Delta-orthogonal: zero but for an orthogonal centre tap, which lets a deep stack train from the start."""
    layer = (_PixelConvolution if reads_pixels else nn.Conv2d)(inputs, outputs, 3, stride)
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.zero_()
        layer.weight[:, :, 1, 1] = nn.init.orthogonal_(torch.empty(outputs, inputs), nn.init.calculate_gain("relu"))
    layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
    return layer
