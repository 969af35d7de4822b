"""What a learner needs from an agent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, one_hot


class Actions(NamedTuple):
    """An action space: vectors in [−1, 1]^size or, if discrete, one-hot vectors of that size."""

    size: int
    discrete: bool = False

    def random(self, count: int) -> Tensor:
        """(count, size) uniformly drawn actions."""
        if self.discrete:
            return one_hot(torch.randint(self.size, (count,)), self.size).float()
        return torch.rand(count, self.size) * 2 - 1

    def error(self, predicted: Tensor, action: Tensor) -> Tensor:
        """The scalar loss of (B, size) predictions: the cross-entropy of logits if discrete, else the mean square."""
        return cross_entropy(predicted, action) if self.discrete else mse_loss(predicted, action)


class Trainable(NamedTuple):
    """The parameters that one loss moves, and the settings of their Adam."""

    parameters: Sequence[nn.Parameter]
    lr: float
    betas: tuple[float, float] = (0.9, 0.999)


class Agent(nn.Module):
    """An algorithm that owns the encoder and names its losses. The learner owns the optimizers.

    Attributes:
        batch_size: the transitions in one update.
        n_step: the most steps that one of them spans.
        warmup_steps: the default of a run's `warmup.steps`.
        compilable: the names of the methods, free of side effects, that `compile: true` may compile.
    """

    warmup_steps = 1000
    compilable: tuple[str, ...] = ()
    encoder: nn.Module
    actions: Actions
    batch_size: int
    n_step: int

    def act(self, pixels: Tensor, explore: bool = False) -> Tensor:
        """(B, A) actions for (B, C, H, W) frame stacks, as rendered."""
        raise NotImplementedError

    def likeliest(self, pixels: Tensor) -> Tensor:
        """The same with no random draw. Only an agent that samples in evaluation needs one of its own."""
        return self.act(pixels)

    def trainables(self) -> dict[str, Trainable]:
        """What each loss moves, by the loss's name."""
        raise NotImplementedError

    def prepare(self, batch: TensorDictBase) -> TensorDictBase:
        """The batch as the bonuses and `losses` should see it."""
        return batch

    def losses(self, batch: TensorDictBase, update: int) -> Iterator[tuple[str, Tensor]]:
        """Yields each loss that is due, by name. The learner descends on it before it asks for the next."""
        raise NotImplementedError

    def diagnostics(self) -> dict[str, Tensor]:
        """Scalars to log beside the losses."""
        return {}


class OnPolicyAgent(Agent):
    """An agent that learns from each rollout in a few passes, and then discards it.

    Attributes:
        envs: the environments that step together.
        rollout_steps: the steps of each in a rollout.
        epochs: the passes over a rollout.
    """

    warmup_steps = 10_000
    envs: int
    rollout_steps: int
    epochs: int

    def explore(self, pixels: Tensor) -> dict[str, Tensor]:
        """The (B, A) `action` for (B, C, H, W) stacks, and whatever else its losses need from that moment."""
        raise NotImplementedError

    def appraise(self, rollout: TensorDictBase) -> dict[str, Tensor]:
        """The (envs, T) targets of its losses, for a rollout whose rewards include the bonuses."""
        raise NotImplementedError

    def epoch(self) -> Sequence[Tensor]:
        """The minibatches of one pass, as numbers of steps in the flattened (envs, T) rollout."""
        raise NotImplementedError
