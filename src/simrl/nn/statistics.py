"""Running statistics that scale pixels and rewards."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from simrl.functional.ranks import joined


class RunningMoments(nn.Module):
    """The mean and variance, of shape `shape`, of all the (N, *shape) values that `update` has seen."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, shape: Sequence[int] = ()) -> None:
        super().__init__()
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("variance", torch.zeros(shape))

    @torch.no_grad()
    def update(self, values: Tensor) -> None:
        values = joined(values).float()
        mean = values.mean(0)
        variance = (values - mean).square_().mean(0)
        self.count += len(values)
        share, shift = len(values) / self.count, mean - self.mean
        self.variance.lerp_(variance, share).add_(share * (1 - share) * shift.square())
        self.mean += share * shift


class Whitening(nn.Module):
    """(o − μ) / σ for (B, C, H, W) pixels. μ is each pixel's mean, rounded, and σ their mean deviation, at least 1.

    A learner shows it the warm-up's random steps. Elsewhere, call `observe`. Until then it is o / 255.
    """

    scale: Tensor

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__()
        self.moments = RunningMoments(shape)
        self.moments.mean = self.moments.mean[None].contiguous(memory_format=torch.channels_last)[0]
        self.register_buffer("scale", torch.tensor(1 / 255))

    def observe(self, pixels: Tensor) -> None:
        """Adds stacks to the statistics. Of stacks with more channels than its own, it takes the last."""
        self.moments.update(pixels[:, -len(self.moments.mean) :])
        self.scale.copy_(1 / self.moments.variance.sqrt().mean().clamp(min=1))

    def forward(self, pixels: Tensor) -> Tensor:
        # A difference of whole numbers is exact in bf16 too.
        return (pixels - self.moments.mean.round().to(pixels.dtype)).mul_(self.scale)


class RewardScale(nn.Module):
    """Divides rewards by a running scale, which each call first updates in training mode.

    Args:
        discount: γ of the discounted sum in `along`.
    """

    def __init__(self, discount: float = 0.99) -> None:
        super().__init__()
        self.discount, self.of_sums, self.of_rewards = discount, RunningMoments(), RunningMoments()
        self._sums = torch.zeros(0)

    def forward(self, rewards: Tensor) -> Tensor:
        """r / √mean(r²), for (B,) rewards that have no order in time, such as a replay's."""
        if self.training:
            self.of_rewards.update(rewards)
        return _divided(rewards, self.of_rewards.variance + self.of_rewards.mean.square())

    def along(self, rewards: Tensor) -> Tensor:
        """r / std(S) with Sₜ = γ Sₜ₋₁ + rₜ in each environment, for (envs, T) rewards that follow the last call's."""
        if self.training:
            latest = self._sums.to(rewards) if len(self._sums) == len(rewards) else torch.zeros_like(rewards[:, 0])
            sums = [latest := self.discount * latest + reward for reward in rewards.detach().T]
            self.of_sums.update(torch.cat(sums))
            self._sums = latest
        return _divided(rewards, self.of_sums.variance)

    def get_extra_state(self) -> Tensor:
        return self._sums

    def set_extra_state(self, state: Tensor) -> None:
        self._sums = state


def _divided(rewards: Tensor, square: Tensor) -> Tensor:
    """Rewards stay as they are until there is a spread to measure."""
    return rewards * torch.where(square > 0, square.rsqrt(), 1)
