"""An encoder that describes frames by a few points, and by how those move."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv2d, pad

from simrl.bounds import Count
from simrl.errors import UserError, require_rgb
from simrl.functional import full_precision, network_pixels
from simrl.functional.pixels import CONTRAST, MID_GREY, pixel_centres

# They bring positions, and their changes from frame to frame, to about unit size.
POSITION_GAIN, MOTION_GAIN = 3.0, 4.0
# A trunk's LayerNorm drops the length of its input, which a constant feature lets it recover.
CONSTANT = 2.0


class LandmarkEncoder(nn.Module):
    """Finds K landmarks in each RGB frame, as pₖ = Σᵢ softmax(mapₖ)ᵢ · placeᵢ. `LandmarkDiscovery` teaches it where.

    Maps (B, 3·frames, H, W) pixels in 0–255 to (B, `features`): the landmarks' centre and their offsets from it in
    the newest frame, the first, second, ... differences of those over the frames, and a constant.

    Args:
        input_shape: (3·frames, H, W).
        landmarks: K.
        cells: the least number of patches along a side. The first layer reads each patch alone, and skips the
            pixels left over at the right and the bottom.
        filters: the width of that layer, and of each 3×3 convolution after it.
    """

    places: Tensor

    def __init__(
        self,
        input_shape: Sequence[int] = (9, 84, 84),
        landmarks: Count = 8,
        cells: Count = 12,
        filters: Sequence[Count] = (16, 16, 16, 16),
    ) -> None:
        super().__init__()
        channels, height, width = input_shape
        require_rgb("LandmarkEncoder", channels)
        if not filters:
            raise UserError("A landmark encoder needs at least one number in `filters`.")
        patch = max(1, min(height, width) // cells)
        self.patches = nn.Conv2d(3, filters[0], patch, patch)
        self.layers = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 3, padding=1)
            for inputs, outputs in zip(filters, [*filters[1:], landmarks], strict=True)
        )
        for layer in (self.patches, *self.layers):
            nn.init.kaiming_normal_(layer.get_parameter("weight"))
            nn.init.zeros_(layer.get_parameter("bias"))
        # Flat maps start every landmark in the middle, from where any part of the frame can attract it.
        self.layers[-1].get_parameter("weight").data *= 0.3
        self.to(memory_format=torch.channels_last)
        places = avg_pool2d(pixel_centres(height, width).permute(2, 0, 1), patch)
        self.register_buffer("places", places.flatten(1).T.contiguous(), persistent=False)
        self.features = channels // 3 * (landmarks + 1) * 2 + 1

    def locate(self, pixels: Tensor) -> Tensor:
        """The (B, frames, K, 2) landmarks of any number of frames, as (x, y) in [−1, 1]²."""
        frames = pixels.shape[1] // 3
        # Centring in the weights spares a pass over the images, and as groups the frames need not be copied apart.
        weight = self.patches.weight / CONTRAST
        bias = cast(Tensor, self.patches.bias) - MID_GREY * weight.sum((1, 2, 3))
        weight, bias = torch.cat([weight] * frames), bias.repeat(frames)
        maps = conv2d(network_pixels(pixels), weight, bias, self.patches.stride, groups=frames)
        maps = maps.unflatten(1, (frames, -1)).permute(0, 1, 3, 4, 2).contiguous().flatten(0, 1).permute(0, 3, 1, 2)
        for layer in self.layers:
            maps = layer(maps.relu_())
        with full_precision(maps.flatten(2).contiguous()) as (scores,):
            return (scores.softmax(2) @ self.places.to(scores)).unflatten(0, (-1, frames))

    def forward(self, pixels: Tensor) -> Tensor:
        points = self.locate(pixels)
        centre = points.mean(2, keepdim=True)
        pose = POSITION_GAIN * torch.cat([centre, points - centre], 2).flatten(2)
        motion = [MOTION_GAIN * pose.diff(order, dim=1)[:, -1] for order in range(1, pose.shape[1])]
        return pad(torch.cat([pose[:, -1], *motion], 1), (0, 1), value=CONSTANT)
