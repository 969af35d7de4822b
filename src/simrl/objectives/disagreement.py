"""Exploration by disagreement (Pathak et al., 2019)."""

from collections.abc import Sequence

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents import Actions
from simrl.bounds import AtLeastTwo, Count, NonNegative
from simrl.functional import squared_error
from simrl.nn import ResidualNetwork, random_copy
from simrl.objectives.exploration import ExplorationObjective


class Disagreement(ExplorationObjective):
    """L = meanₖ mean (hₖ(s, a) − s′)², for forward models hₖ on fixed random features s = f(o).

    Its surprise is the variance of hₖ(s, a) over k, averaged over the features.

    Args:
        encoder: f is a frozen copy of it with new random weights.
        features: the size of f's output.
        actions: the action space.
        models: the number of forward models, which differ in how they start.
        hidden: their width.
    """

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        actions: Actions,
        input_shape: Sequence[int] | None = None,
        models: AtLeastTwo = 5,
        hidden: Count = 512,
        lr: NonNegative = 1e-4,
        every: Count = 1,
        batch_size: Count = 128,
    ) -> None:
        super().__init__(input_shape, lr, every, batch_size)
        self.encoder = random_copy(encoder)
        self.models = nn.ModuleList(
            ResidualNetwork(features, hidden, blocks=2, outputs=features, joined=actions.size) for _ in range(models)
        )

    def forward(self, pixels: Tensor, action: Tensor, next_pixels: Tensor) -> Tensor:
        """The scalar loss of two (B, C, H, W) observations and the (B, A) action between them."""
        return squared_error(self._predictions(self.encoder(pixels), action), self.encoder(next_pixels)).mean()

    def surprise(self, batch: TensorDictBase) -> Tensor:
        predictions = self._predictions(self.embed(batch), batch["action"]).float()
        return squared_error(predictions, predictions.mean(0)).mean(0)

    def embed(self, batch: TensorDictBase) -> Tensor:
        return self.encoder(self.seen(batch))

    def _predictions(self, features: Tensor, action: Tensor) -> Tensor:
        return torch.stack([model(features, action) for model in self.models])
