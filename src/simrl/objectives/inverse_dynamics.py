"""The inverse dynamics loss of PAD (Hansen et al., 2021)."""

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents import Actions
from simrl.bounds import Count, Natural, NonNegative
from simrl.errors import UserError
from simrl.functional import float_pixels
from simrl.nn import Encoder, Head, Trunk
from simrl.objectives.base import Objective


class InverseDynamics(Objective):
    """L = mean (g(f(o), f(o′)) − a)²: predicts the action between two observations. Cross-entropy if it is discrete.

    Args:
        encoder: the start of f, from (B, C, H, W) pixels in 0–255 to (B, features).
        features: the size of the encoder's output.
        actions: the action space.
        view: a weak augmentation that `prepare` draws apart for o and o′.
        own_layers: f has its own copies of this many of the encoder's last convolutions.
        trunk: the width of f's last layer.
        hidden: the width of g.
        test_time_batch: the batch of each adaptation step in evaluation, or 0 not to adapt.
    """

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        actions: Actions,
        view: nn.Module | None = None,
        own_layers: Natural = 3,
        trunk: Count = 100,
        hidden: Count = 1024,
        test_time_batch: Natural = 32,
        lr: NonNegative = 1e-3,
        every: Count = 2,
        batch_size: Count = 128,
    ) -> None:
        super().__init__(lr, every, batch_size)
        if own_layers:
            if not isinstance(encoder, Encoder):
                raise UserError("Only simrl's encoders can branch. With another, set own_layers to 0.")
            encoder = encoder.branch(own_layers)
        self.embed = nn.Sequential(encoder, Trunk(features, trunk))
        self.head = Head(2 * trunk, actions.size, hidden)
        self.view = nn.Identity() if view is None else view
        self.actions, self.test_time_batch = actions, test_time_batch

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, Tensor, Tensor]:
        before, after = (float_pixels(self.view(batch[key])) for key in ("pixels", ("next", "pixels")))
        return before, after, batch["action"]

    def forward(self, pixels: Tensor, next_pixels: Tensor, action: Tensor) -> Tensor:
        """The scalar loss of two (B, C, H, W) observations and the (B, A) action between them."""
        predicted = self.head(torch.cat([self.embed(pixels), self.embed(next_pixels)], -1))
        return self.actions.error(predicted, action)
