"""SODA's consistency loss (Hansen and Wang, 2021)."""

from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.bounds import AtLeastTwo, Count, Fraction, NonNegative
from simrl.functional import float_pixels, normalized_mse
from simrl.nn import Projector, frozen_copy, move_towards
from simrl.nn.heads import orthogonal_linear
from simrl.objectives.base import Objective


class SODA(Objective):
    """L = normalized_mse(h(g(f(t(o)))), ḡ(f̄(o))): BYOL between an augmented view and a clean one.

    Args:
        encoder: f, from (B, C, H, W) pixels in 0–255 to (B, features).
        features: the size of f's output.
        augment: t.
        view: a weak augmentation that `prepare` draws apart for the two views.
        width: the layer size of the projector g and the predictor h.
        tau: the rate at which f̄ and ḡ follow f and g.
    """

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        augment: nn.Module,
        view: nn.Module | None = None,
        width: Count = 100,
        tau: Fraction = 0.005,
        lr: NonNegative = 3e-4,
        every: Count = 2,
        batch_size: AtLeastTwo = 256,
    ) -> None:
        super().__init__(lr, every, batch_size)
        self.augment, self.view, self.tau = augment, nn.Identity() if view is None else view, tau
        self.online = nn.Sequential(encoder, Projector(features, (width, width), orthogonal_linear))
        self.predictor = Projector(width, (width, width), orthogonal_linear)
        self.target = frozen_copy(self.online)

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, Tensor]:
        return float_pixels(self.view(batch["pixels"])), self.augment(float_pixels(self.view(batch["pixels"])))

    def forward(self, clean: Tensor, augmented: Tensor) -> Tensor:
        """The scalar loss of two (B, C, H, W) views."""
        return normalized_mse(self.predictor(self.online(augmented)), self.target(clean))

    def after_step(self) -> None:
        move_towards(self.target, self.online, self.tau)
