"""Intrinsic rewards as a TorchRL transform."""

from collections.abc import Mapping

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn
from torchrl.data import Composite, Unbounded
from torchrl.envs.transforms import Transform

from simrl.bonuses import Bonus
from simrl.errors import UserError


class IntrinsicReward(Transform):
    """R = w Rᵉ + Σₖ μₖ Rⁱₖ: equation 3 of the SIM paper, for any number of bonuses.

    Call it on a batch, or append it to a TorchRL `ReplayBuffer` or `TransformedEnv`. The result has a new
    `("next", "reward")`. Each bonus is under `("bonus", name)` as it was scored, and under `("added", name)` after
    normalising and weighting. An environment gives only the first, under `next`.
    The batch given, and so the stored rewards, stay as they were.

    Args:
        bonuses: the bonuses by name.
        extrinsic: w. With 0, learning is reward-free.
        clip: the bound on |Rᵉ|.
    """

    def __init__(self, bonuses: Mapping[str, Bonus], extrinsic: float = 1.0, clip: float | None = None) -> None:
        super().__init__()
        self.bonuses = nn.ModuleDict(bonuses)
        self.extrinsic, self.clip = extrinsic, clip

    @torch.no_grad()
    def forward(self, tensordict: TensorDictBase) -> TensorDictBase:
        # `buffer[i]` and `buffer[:1]` run transforms too; they are someone looking, not a batch to learn from.
        if tensordict.numel() < 2:
            return tensordict
        flat = tensordict if tensordict.ndim == 1 else tensordict.reshape(-1)
        values = {name: bonus(flat).expand(len(flat)) for name, bonus in self._bonuses.items()}
        return self._rewarded(tensordict, values)

    @torch.no_grad()
    def along(self, rollout: TensorDictBase) -> TensorDictBase:
        """The same for (envs, T) consecutive steps, which follow those of the last call."""
        flat = rollout.reshape(-1)
        values = {name: bonus.along(flat).expand(len(flat)) for name, bonus in self._bonuses.items()}
        return self._rewarded(rollout, {name: value.reshape(rollout.shape) for name, value in values.items()})

    def transform_observation_spec(self, observation_spec: Composite) -> Composite:
        if whole_batch := [name for name, bonus in self._bonuses.items() if not bonus.per_transition]:
            raise UserError(f"'{whole_batch[0]}' scores whole batches: append it to a replay buffer, not to an env.")
        if centred := [name for name, bonus in self._bonuses.items() if bonus.centre]:
            raise UserError(f"'{centred[0]}' is centred on a rollout's mean, which an env lacks. Pass centre=False.")
        shape, device = observation_spec.shape, observation_spec.device
        for name in self.bonuses:
            observation_spec["bonus", name] = Unbounded(shape, device=device)
        return observation_spec

    def _reset(self, tensordict: TensorDictBase, tensordict_reset: TensorDictBase) -> TensorDictBase:
        for name in self.bonuses:
            tensordict_reset["bonus", name] = torch.zeros(tensordict_reset.shape)
        return tensordict_reset

    def _step(self, tensordict: TensorDictBase, next_tensordict: TensorDictBase) -> TensorDictBase:
        step = self.along(tensordict.copy().set("next", next_tensordict).reshape(-1, 1)).reshape(tensordict.shape)
        for name in self.bonuses:
            next_tensordict["bonus", name] = step["bonus", name]
        return next_tensordict.set("reward", step["next", "reward"])

    @property
    def _bonuses(self) -> dict[str, Bonus]:
        return dict(self.bonuses.items())  # type: ignore[arg-type]

    def _rewarded(self, batch: TensorDictBase, values: Mapping[str, Tensor]) -> TensorDictBase:
        batch, reward = batch.copy(), batch["next", "reward"]
        reward = self.extrinsic * (reward if self.clip is None else reward.clamp(-self.clip, self.clip))
        for name, bonus in self._bonuses.items():
            value = values[name].to(reward)
            added = bonus.weight * bonus.scaled(value).reshape(batch.shape)
            batch["bonus", name], batch["added", name] = value.reshape(batch.shape), added
            reward = reward + added.reshape(added.shape + (1,) * (reward.ndim - added.ndim))
        return batch.set(("next", "reward"), reward)
