"""The objective that `sim-plus` adds to SIM."""

from collections.abc import Sequence

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from simrl.augment.geometric import centre_crop
from simrl.bounds import Count, Fraction, NonNegative
from simrl.errors import require_rgb
from simrl.functional.pixels import CONTRAST, planar_pixels
from simrl.nn import Restorer, frozen_copy, move_towards
from simrl.objectives.base import Objective


class Restoration(Objective):
    """L = mean ((r(t(o)) − o) / 64)²: a `Restorer` r learns to undo an augmentation t of single frames o.

    In evaluation and in an exported policy, the agent acts on the frames that r̄, a moving average of r, restores.
    It learns and explores on the frames as rendered, and shares no weight with r, so any agent can have one.

    Example:
        >>> objective = Restoration((9, 84, 84), FigureGround(RandomOverlay(weight=1.0)))
        >>> objective(*objective.prepare(batch)).backward()

    Args:
        input_shape: (3·frames, H, W). Larger frames are cropped at the centre, as the agent crops them to act.
        augment: t.
        widths: r's.
        tau: the rate at which r̄ follows r. At 0 there is no average, and r itself is used.
    """

    def __init__(
        self,
        input_shape: Sequence[int],
        augment: nn.Module,
        widths: Sequence[Count] = (32, 48, 64),
        tau: Fraction = 0.01,
        lr: NonNegative = 2e-3,
        every: Count = 1,
        batch_size: Count = 32,
    ) -> None:
        super().__init__(lr, every, batch_size)
        require_rgb("Restoration", input_shape[0])
        self.image_size, self.augment, self.tau = input_shape[1:], augment, tau
        self.restorer = Restorer(self.image_size, widths)
        self.average = frozen_copy(self.restorer)

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, Tensor]:
        # A stack's frames are nearly alike, so one of each teaches as much.
        clean = planar_pixels(centre_crop(batch["pixels"][:, -3:], *self.image_size))
        if self.training:
            self.restorer.observe(clean)
        return clean, self.augment(clean)

    def forward(self, clean: Tensor, augmented: Tensor) -> Tensor:
        """The scalar loss of two (B, 3·frames, H, W) views."""
        return mse_loss(self.restorer(augmented), clean) / CONTRAST**2

    def after_step(self) -> None:
        move_towards(self.average, self.restorer, self.tau)

    def test_time_view(self) -> nn.Module:
        return _RestoredView(self.average if self.tau else self.restorer, self.image_size)


class _RestoredView(nn.Module):
    def __init__(self, restorer: nn.Module, size: Sequence[int]) -> None:
        super().__init__()
        self.restorer, self.size = restorer, size

    def forward(self, pixels: Tensor) -> Tensor:
        return self.restorer(centre_crop(pixels, *self.size)).round().clamp(0, 255).to(torch.uint8)
