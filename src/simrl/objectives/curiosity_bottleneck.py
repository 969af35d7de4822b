"""Curiosity Bottleneck (Kim et al., 2019)."""

from collections.abc import Sequence

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.bounds import Count, Fraction, NonNegative
from simrl.functional import squared_error
from simrl.nn import GaussianCode, ResidualNetwork
from simrl.objectives.exploration import ExplorationObjective


class CuriosityBottleneck(ExplorationObjective):
    """L = mean [½ (v(z) − y)² + β KL(g(z | o) ‖ N(0, I))], with z ~ g(z | o). Its surprise is that KL at o′.

    v regresses the extrinsic return through y = r + γ (1 − terminated) v(mean g(z | o′)), which one transition gives
    under any agent. It reads the task's reward r even when the policy is not given it.

    Args:
        encoder: the start of g, from (B, C, H, W) pixels in 0–255 to (B, features).
        features: the size of the encoder's output.
        kl_weight: β.
        discount: γ.
        latent: the size of z.
        hidden: the width of g's head and of v.
    """

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        input_shape: Sequence[int] | None = None,
        kl_weight: NonNegative = 1e-3,
        discount: Fraction = 0.99,
        latent: Count = 128,
        hidden: Count = 512,
        lr: NonNegative = 1e-4,
        every: Count = 1,
        batch_size: Count = 128,
    ) -> None:
        super().__init__(input_shape, lr, every, batch_size)
        self.posterior = nn.Sequential(encoder, ResidualNetwork(features, hidden, blocks=0, outputs=2 * latent))
        self.value = ResidualNetwork(latent, hidden, blocks=0, outputs=1)
        self.kl_weight, self.discount = kl_weight, discount

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, ...]:
        after = batch["next"]
        return self.seen(batch), after["reward"], after["terminated"], self.seen(after)

    def forward(self, pixels: Tensor, reward: Tensor, terminated: Tensor, next_pixels: Tensor) -> Tensor:
        """The scalar loss of two (B, C, H, W) observations, and the (B, 1) reward and flag between them."""
        with torch.no_grad():
            target = reward + self.discount * ~terminated * self.value(self._code(next_pixels).mean)
        code = self._code(pixels)
        return (squared_error(self.value(code.sample()), target) / 2 + self.kl_weight * code.kl()).mean()

    def surprise(self, batch: TensorDictBase) -> Tensor:
        return self._code(self.seen(batch["next"])).kl()

    def embed(self, batch: TensorDictBase) -> Tensor:
        return self._code(self.seen(batch["next"])).mean

    def _code(self, pixels: Tensor) -> GaussianCode:
        return GaussianCode.from_outputs(self.posterior(pixels))
