"""The Intrinsic Curiosity Module (Pathak et al., 2017)."""

from collections.abc import Sequence

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents import Actions
from simrl.bounds import Count, NonNegative
from simrl.functional import squared_error
from simrl.nn import ResidualNetwork
from simrl.objectives.exploration import ExplorationObjective


class ICM(ExplorationObjective):
    """L = error(g(s, s′), a) + mean (h(s, a) − s′)², with s = f(o). Only the inverse model g trains f.

    Its surprise is the forward model's error, mean (h(s, a) − s′)².

    Args:
        encoder: f, from (B, C, H, W) pixels in 0–255 to (B, features).
        features: the size of f's output.
        actions: the action space. g's error is the cross-entropy if it is discrete, else the mean square.
        hidden: the width of g and h.
    """

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        actions: Actions,
        input_shape: Sequence[int] | None = None,
        hidden: Count = 512,
        lr: NonNegative = 1e-4,
        every: Count = 1,
        batch_size: Count = 128,
    ) -> None:
        super().__init__(input_shape, lr, every, batch_size)
        self.encoder, self.actions = encoder, actions
        self.inverse_model = ResidualNetwork(2 * features, hidden, blocks=0, outputs=actions.size)
        self.forward_model = ResidualNetwork(features, hidden, blocks=2, outputs=features, joined=actions.size)

    def forward(self, pixels: Tensor, action: Tensor, next_pixels: Tensor) -> Tensor:
        """The scalar loss of two (B, C, H, W) observations and the (B, A) action between them."""
        before, after = self.encoder(pixels), self.encoder(next_pixels)
        inverse = self.actions.error(self.inverse_model(torch.cat([before, after], -1)), action)
        return inverse + squared_error(self.forward_model(before.detach(), action), after.detach()).mean()

    def surprise(self, batch: TensorDictBase) -> Tensor:
        return squared_error(self.forward_model(self.embed(batch), batch["action"]), self.embed(batch["next"]))

    def embed(self, batch: TensorDictBase) -> Tensor:
        return self.encoder(self.seen(batch))
