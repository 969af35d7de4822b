"""What the reward transform needs from a bonus."""

from torch import nn


class Bonus(nn.Module):
    """An intrinsic reward. `forward(batch)` gives one scalar for the batch, or (B,) with one value per transition.

    Args:
        weight: its factor in the total reward.
    """

    def __init__(self, weight: float = 1.0) -> None:
        super().__init__()
        self.weight = weight
