"""Random Network Distillation (Burda et al., 2019)."""

from collections.abc import Sequence

from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.bounds import Count, NonNegative
from simrl.functional import squared_error
from simrl.nn import ResidualNetwork, random_copy
from simrl.objectives.exploration import ExplorationObjective


class RND(ExplorationObjective):
    """L = mean (h(f(o′)) − f̄(o′))², where f̄ is a frozen random network. Its surprise is that error.

    Args:
        encoder: f, from (B, C, H, W) pixels in 0–255 to (B, features). f̄ is a copy with new random weights.
        features: the size of f's output.
        hidden: the width of h.
    """

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        input_shape: Sequence[int] | None = None,
        hidden: Count = 512,
        lr: NonNegative = 1e-4,
        every: Count = 1,
        batch_size: Count = 128,
    ) -> None:
        super().__init__(input_shape, lr, every, batch_size)
        self.encoder, self.target = encoder, random_copy(encoder)
        self.head = ResidualNetwork(features, hidden, blocks=0, outputs=features)

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor]:
        return (self.seen(batch["next"]),)

    def forward(self, next_pixels: Tensor) -> Tensor:
        """The scalar loss of (B, C, H, W) observations."""
        return self._error(next_pixels).mean()

    def surprise(self, batch: TensorDictBase) -> Tensor:
        return self._error(*self.prepare(batch))

    def embed(self, batch: TensorDictBase) -> Tensor:
        return self.encoder(*self.prepare(batch))

    def _error(self, pixels: Tensor) -> Tensor:
        return squared_error(self.head(self.encoder(pixels)), self.target(pixels))
