"""Twin critics: two Q heads on one trunk."""

import torch
from torch import Tensor, nn

from simrl.nn.heads import Head, Trunk


class ActionValueCritic(nn.Module):
    """Q₁ and Q₂ of (B, features) and (B, A) continuous actions."""

    def __init__(
        self, features: int, actions: int, trunk: int = 100, hidden: int = 1024, layer_norm: bool = False
    ) -> None:
        super().__init__()
        self.trunk = Trunk(features, trunk)
        self.heads = nn.ModuleList(Head(trunk + actions, 1, hidden, layer_norm) for _ in range(2))

    def forward(self, features: Tensor, action: Tensor) -> Tensor:
        """(2, B) values."""
        joint = torch.cat([self.trunk(features), action], -1)
        return torch.stack([head(joint)[:, 0] for head in self.heads])

    def pessimistic(self, features: Tensor, action: Tensor) -> Tensor:
        """(B,) min(Q₁, Q₂)."""
        return self(features, action).amin(0)


class DiscreteCritic(nn.Module):
    """Q₁ and Q₂ of (B, features), weighted by (B, A) one-hot actions or probabilities."""

    def __init__(
        self, features: int, actions: int, trunk: int = 100, hidden: int = 1024, layer_norm: bool = False
    ) -> None:
        super().__init__()
        self.trunk = Trunk(features, trunk)
        self.heads = nn.ModuleList(Head(trunk, actions, hidden, layer_norm) for _ in range(2))

    def forward(self, features: Tensor, action: Tensor) -> Tensor:
        """(2, B) values."""
        return (self._every_action(features) * action).sum(-1)

    def pessimistic(self, features: Tensor, action: Tensor) -> Tensor:
        """(B,) Σₐ π(a) min(Q₁(a), Q₂(a))."""
        return (self._every_action(features).amin(0) * action).sum(-1)

    def _every_action(self, features: Tensor) -> Tensor:
        state = self.trunk(features)
        return torch.stack([head(state) for head in self.heads])
