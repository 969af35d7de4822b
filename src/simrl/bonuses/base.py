"""What the reward transform needs from a bonus."""

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.functional import float_pixels
from simrl.functional.ranks import joined
from simrl.nn import RewardScale

SCORED_AT_ONCE = 256


class Bonus(nn.Module):
    """An intrinsic reward. `forward(batch)` gives one scalar for the batch, or (B,) with one value per transition.

    Args:
        weight: its factor in the total reward.
        normalize: first divide it by a `RewardScale`: along consecutive steps, the running deviation of its
            discounted sum; on a replay's batches, which have no time, its running root mean square.
        discount: γ of that sum.
        centre: before that, subtract each rollout's mean. Where returns ignore episode ends this changes no
            preference, and the value has only the differences to learn, which may be a hundredth of the mean.
            A replay's batches are never centred.

    Attributes:
        per_transition: whether a transition can be scored alone, as on an environment.
    """

    per_transition = True

    def __init__(
        self, weight: float = 1.0, normalize: bool = False, discount: float = 0.99, centre: bool = False
    ) -> None:
        super().__init__()
        self.weight, self.centre = weight, centre
        self.reward_scale = RewardScale(discount) if normalize else None

    def along(self, steps: TensorDictBase) -> Tensor:
        """(N,) values, or one, for all N steps of a rollout, which may be too many for one pass."""
        return torch.cat([self(self._as_seen(part)).expand(len(part)) for part in steps.split(SCORED_AT_ONCE)])

    def _as_seen(self, steps: TensorDictBase) -> TensorDictBase:
        """With float pixels, as in a replay's batches. Differences of bytes would wrap around."""
        steps = steps.copy()
        for key in ("pixels", ("next", "pixels")):
            if key in steps.keys(include_nested=True):
                steps[key] = float_pixels(steps[key])
        return steps

    def scaled(self, values: Tensor) -> Tensor:
        """A replay's (B,) values or a rollout's (envs, T), as they enter the reward before `weight`."""
        if values.ndim == 1:
            return values if self.reward_scale is None else self.reward_scale(values)
        values = values - joined(values).mean() if self.centre else values
        return values if self.reward_scale is None else self.reward_scale.along(values)
