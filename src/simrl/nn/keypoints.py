"""Pooling that describes what is in a feature map apart from where it is."""

import torch
from torch import Tensor, nn

from simrl.functional import full_precision


class Keypoints(nn.Module):
    """Each channel's maximum, and its expected position under softmax(sharpness · map), in [−1, 1]².

    Maps (B, C, H, W) to (B, 3C). What a network learns about a shape in one place then holds in every other.
    """

    positions: Tensor

    def __init__(self, height: int, width: int, sharpness: float = 4.0) -> None:
        super().__init__()
        self.sharpness = sharpness
        grid = torch.cartesian_prod(torch.linspace(-1, 1, height), torch.linspace(-1, 1, width))
        self.register_buffer("positions", grid, persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        with full_precision(maps.permute(0, 2, 3, 1).flatten(1, 2)) as (places,):
            expected = (self.positions.T.expand(places.shape[0], -1, -1) @ (self.sharpness * places).softmax(1)).mT
            return torch.cat([places.amax(1), expected.flatten(1)], 1)
