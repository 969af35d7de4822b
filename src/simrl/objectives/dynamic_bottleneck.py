"""Dynamic Bottleneck (Bai et al., 2021)."""

from collections.abc import Sequence
from typing import Annotated, Literal

import torch
from annotated_types import Gt, Le
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents import Actions
from simrl.bounds import Count, Fraction, NonNegative
from simrl.nn import Bottleneck, GaussianCode, frozen_copy, move_towards
from simrl.nn.bottleneck import INITIAL_STD
from simrl.nn.dense import glorot
from simrl.objectives.exploration import ExplorationObjective


class DynamicBottleneck(ExplorationObjective):
    """L = α₁ I_upper − α₂ I_pred − α₃ I_nce, the bounds of `Bottleneck` on s = f(o) and s′ = f̄(o′).

    Its surprise is √KL(g(z | s, a) ‖ N(0, I)).

    Example:
        >>> objective = DynamicBottleneck(encoder, encoder.features, Actions(4, discrete=True))
        >>> objective(pixels, one_hot_actions, next_pixels).backward()

    Args:
        encoder: f, from (B, C, H, W) pixels in 0–255 to (B, features).
        features: the size of the encoder's output. If it is above `most_features`, f ends in a linear layer to that.
        actions: the action space.
        kl_weight: α₁.
        prediction_weight: α₂.
        nce_weight: α₃.
        latent: the size of z.
        hidden: the width of the posterior and the heads.
        momentum: the rate at which f̄ and the momentum projection follow, once an epoch.
        bonus: `sqrt_kl` as in the slides, or `kl` as in the authors' code.
        initial_std: see `Bottleneck`.
        project_sample: see `Bottleneck`.
        mute_action: the action's weights start at 0. Random ones pay some actions more than others in every state,
            which a short run's policy learns before anything else.
    """

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        actions: Actions,
        input_shape: Sequence[int] | None = None,
        kl_weight: NonNegative = 0.1,
        prediction_weight: NonNegative = 0.1,
        nce_weight: NonNegative = 0.01,
        latent: Count = 128,
        hidden: Count = 256,
        most_features: Count = 512,
        momentum: Fraction = 0.001,
        bonus: Literal["sqrt_kl", "kl"] = "sqrt_kl",
        initial_std: Annotated[float, Gt(0.1), Le(100)] = INITIAL_STD,
        project_sample: bool = False,
        mute_action: bool = False,
        lr: NonNegative = 1e-4,
        every: Count = 1,
        batch_size: Count = 128,
    ) -> None:
        super().__init__(input_shape, lr, every, batch_size)
        if features > most_features:
            encoder, features = nn.Sequential(encoder, glorot(nn.Linear(features, most_features))), most_features
        self.encoder, self.momentum_encoder = encoder, frozen_copy(encoder)
        self.bottleneck = Bottleneck(features, actions.size, latent, hidden, initial_std, project_sample)
        if mute_action:
            self.bottleneck.posterior.network.mute_joined()
        self.kl_weight, self.prediction_weight, self.nce_weight = kl_weight, prediction_weight, nce_weight
        self.momentum, self.bonus = momentum, bonus

    def forward(self, pixels: Tensor, action: Tensor, next_pixels: Tensor) -> Tensor:
        """The scalar loss of two (B, C, H, W) observations and the (B, A) action between them."""
        with torch.no_grad():
            next_features = self.momentum_encoder(next_pixels)
        upper, predictive, contrastive = self.bottleneck(self.encoder(pixels), action, next_features)
        return self.kl_weight * upper - self.prediction_weight * predictive - self.nce_weight * contrastive

    def surprise(self, batch: TensorDictBase) -> Tensor:
        # Rounding can take a divergence near 0 below it.
        divergence = self._code(batch).kl().clamp(min=0)
        return divergence.sqrt() if self.bonus == "sqrt_kl" else divergence

    def embed(self, batch: TensorDictBase) -> Tensor:
        return self._code(batch).mean

    def after_epoch(self) -> None:
        move_towards(self.momentum_encoder, self.encoder, self.momentum)
        move_towards(self.bottleneck.momentum_projection, self.bottleneck.projection, self.momentum)

    def _code(self, batch: TensorDictBase) -> GaussianCode:
        return self.bottleneck.posterior(self.encoder(self.seen(batch)), batch["action"])
