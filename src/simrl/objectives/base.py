"""What a learner needs from an auxiliary loss."""

from tensordict import TensorDictBase
from torch import Tensor, nn


class Objective(nn.Module):
    """An auxiliary loss. One step is `objective(*objective.prepare(batch))`, a descent, then `after_step()`.

    The learner gives it an Adam of its own over all its parameters that take gradients, shared ones included.

    Args:
        lr: that Adam's learning rate.
        every: it steps on every `every`-th update.
        batch_size: the size of the fresh batch of one-step transitions that each step samples from a replay. Beside
            an on-policy agent it takes that agent's minibatch.

    Attributes:
        test_time_batch: if not 0, evaluation also scores the agent while it adapts on this loss, with one step
            after each action on this many copies of the newest transition.
    """

    test_time_batch = 0

    def __init__(self, lr: float = 1e-3, every: int = 1, batch_size: int = 128) -> None:
        super().__init__()
        self.lr, self.every, self.batch_size = lr, every, batch_size

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, ...]:
        """Makes every random draw, and gives the arguments of `forward`, which returns the scalar loss."""
        raise NotImplementedError

    def hints(self, batch: TensorDictBase, prepared: tuple[Tensor, ...]) -> dict[str, Tensor]:
        """Keyword arguments of `forward` that spare work which `batch` shows was done with the current weights."""
        return {}

    def after_step(self) -> None:
        """Runs after each descent, for example to move a target network."""

    def after_epoch(self) -> None:
        """Runs after each pass over a rollout. With a replay, every step counts as a pass."""

    def test_time_view(self) -> nn.Module:
        """What the agent sees through in evaluation and when exported: from uint8 (B, C, H, W) stacks to others."""
        return nn.Identity()
