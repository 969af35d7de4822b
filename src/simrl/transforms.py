"""Intrinsic rewards as a TorchRL transform."""

from collections.abc import Mapping

import torch
from tensordict import TensorDictBase
from torch import nn
from torchrl.envs.transforms import Transform

from simrl.bonuses import Bonus
from simrl.errors import UserError


class IntrinsicReward(Transform):
    """R = Rᵉ + Σₖ μₖ Rⁱₖ: equation 3 of the SIM paper, for any number of bonuses.

    Call it on a batch, or append it to a TorchRL `ReplayBuffer`. The result has a new `("next", "reward")`, and each
    unweighted bonus as (B,) under `("bonus", name)`. The batch given, and so the stored rewards, stay as they were.

    Args:
        bonuses: the bonuses by name.
    """

    def __init__(self, bonuses: Mapping[str, Bonus]) -> None:
        super().__init__()
        self.bonuses = nn.ModuleDict(bonuses)

    @torch.no_grad()
    def forward(self, tensordict: TensorDictBase) -> TensorDictBase:
        # `buffer[i]` and `buffer[:1]` run transforms too; they are someone looking, not a batch to learn from.
        if not self.bonuses or tensordict.numel() < 2:
            return tensordict
        batch = tensordict.copy()
        flat = batch if batch.ndim == 1 else batch.reshape(-1)
        reward = batch["next", "reward"]
        for name, bonus in self.bonuses.items():
            value = bonus(flat).to(reward).expand(len(flat)).reshape(batch.shape)
            batch["bonus", name] = value
            reward = reward + bonus.weight * value.reshape(value.shape + (1,) * (reward.ndim - value.ndim))
        batch["next", "reward"] = reward
        return batch

    def _step(self, tensordict: TensorDictBase, next_tensordict: TensorDictBase) -> TensorDictBase:
        raise UserError("IntrinsicReward scores batches: append it to a replay buffer, not to an environment.")
