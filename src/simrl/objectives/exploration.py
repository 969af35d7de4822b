"""What the objectives behind exploration bonuses share."""

from collections.abc import Sequence

from tensordict import TensorDictBase
from torch import Tensor

from simrl.augment.geometric import centre_crop
from simrl.functional import network_pixels
from simrl.objectives.base import Objective


class ExplorationObjective(Objective):
    """An objective that can also score single transitions, for the `Surprise` bonus.

    It sees frames as the policy does when it acts: cropped at the centre to `input_shape`, if that is given. A random
    view would be one more thing to be surprised by.
    """

    def __init__(
        self, input_shape: Sequence[int] | None = None, lr: float = 1e-4, every: int = 1, batch_size: int = 128
    ) -> None:
        super().__init__(lr, every, batch_size)
        self.input_shape = input_shape

    def surprise(self, batch: TensorDictBase) -> Tensor:
        """(B,) scores of one-step transitions."""
        raise NotImplementedError

    def embed(self, batch: TensorDictBase) -> Tensor:
        """(B, D), the representation that it has of each transition, for plots."""
        raise NotImplementedError

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, ...]:
        return self.seen(batch), batch["action"], self.seen(batch["next"])

    def seen(self, step: TensorDictBase) -> Tensor:
        """(B, C, H, W) float pixels of a batch, or of its `next`."""
        pixels = step["pixels"]
        return network_pixels(centre_crop(pixels, *self.input_shape[1:]) if self.input_shape else pixels)
