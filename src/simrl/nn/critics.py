"""Twin critics: two Q heads on one trunk."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from simrl.functional import full_precision
from simrl.nn.heads import Head, Trunk


class ActionValueCritic(nn.Module):
    """Q₁ and Q₂ of (B, features) and (B, A) continuous actions.

    With `action_products`, the heads also get each of the trunk's outputs times a learned mix of the action. How an
    action's effect depends on the state is then linear in their input, which a short run learns much sooner.
    """

    def __init__(
        self,
        features: int,
        actions: int,
        trunk: int = 100,
        hidden: int = 1024,
        layer_norm: bool = False,
        action_products: bool = False,
    ) -> None:
        super().__init__()
        self.trunk = Trunk(features, trunk)
        inputs = trunk * (1 + action_products) + actions
        self.heads = nn.ModuleList(Head(inputs, 1, hidden, layer_norm) for _ in range(2))
        self.products = _ActionProducts(actions, trunk) if action_products else None

    def forward(self, features: Tensor, action: Tensor) -> Tensor:
        """(2, B) values."""
        state = self.trunk(features)
        products = [] if self.products is None else [self.products(state, action)]
        joint = torch.cat([state, action, *products], -1)
        return torch.stack([head(joint)[:, 0] for head in self.heads])

    def pessimistic(self, features: Tensor, action: Tensor) -> Tensor:
        """(B,) min(Q₁, Q₂)."""
        return self(features, action).amin(0)


class _ActionProducts(nn.Module):
    def __init__(self, actions: int, trunk: int) -> None:
        super().__init__()
        self.mix = nn.Parameter(normalize(torch.randn(actions, trunk), dim=0))

    def forward(self, state: Tensor, action: Tensor) -> Tensor:
        with full_precision(action) as (precise,):
            return state * (precise @ self.mix)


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
