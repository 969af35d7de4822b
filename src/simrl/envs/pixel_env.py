"""Pixel environments for TorchRL."""

from typing import Any

import gymnasium
import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, OneHot, Unbounded
from torchrl.envs import EnvBase

from simrl.envs.batch import EnvBatch
from simrl.envs.episodes import Episodes
from simrl.envs.pool import EnvPool


class PixelEnv(EnvBase):
    """A TorchRL environment around one from `make_env`. Its observation is `pixels`: (C, H, W) uint8.

    Args:
        env: the environment.
        seed: from which each episode gets a seed of its own.
        copies: environments like `env` from `make_envs`. They are stepped in its place, with a batch size of their
            number.

    Example:
        >>> PixelEnv(make_env("walker-walk"), seed=0).rollout(10)["pixels"].shape
        torch.Size([10, 9, 84, 84])
    """

    def __init__(self, env: gymnasium.Env, seed: int | None = None, copies: EnvBatch | None = None) -> None:
        batch = () if copies is None else (len(copies),)
        super().__init__(device="cpu", batch_size=torch.Size(batch))
        if copies is None:
            copies = EnvPool(1)
            copies.open(lambda: env)
        self.copies = copies
        pixels = Bounded(0, 255, env.observation_space.shape, dtype=torch.uint8)
        self.observation_spec = Composite(pixels=pixels).expand(batch)
        (size,) = env.action_space.shape or ()
        action = OneHot(size, dtype=torch.float32) if env.get_wrapper_attr("discrete") else Bounded(-1, 1, (size,))
        self.action_spec = action.expand((*batch, size))
        self.reward_spec = Unbounded((*batch, 1))
        flag = Categorical(2, (*batch, 1), dtype=torch.bool)
        self.done_spec = Composite(done=flag, terminated=flag.clone(), truncated=flag.clone(), shape=batch)
        self._set_seed(seed)

    def close(self, *, raise_if_closed: bool = True) -> None:
        self.copies.close()
        super().close(raise_if_closed=raise_if_closed)

    def _set_seed(self, seed: int | None) -> None:
        self.episodes = Episodes(self.copies, int(np.random.default_rng().integers(2**63)) if seed is None else seed)

    def _reset(self, tensordict: TensorDictBase | None = None, **kwargs: Any) -> TensorDictBase:
        asked = None if tensordict is None else tensordict.get("_reset", None)
        running = np.zeros(len(self.copies), bool)
        pixels = self.episodes.reset(np.flatnonzero(~running if asked is None else asked.numpy()))
        return self._outcome(pixels, running, running)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        actions = tensordict["action"].detach().float().numpy().reshape(len(self.copies), -1)
        pixels, reward, terminated, truncated = self.episodes.step(actions)
        return self._outcome(pixels, terminated, truncated, reward=reward.astype(np.float32))

    def _outcome(
        self, pixels: np.ndarray, terminated: np.ndarray, truncated: np.ndarray, **more: np.ndarray
    ) -> TensorDict:
        columns = {"done": terminated | truncated, "terminated": terminated, "truncated": truncated, **more}
        entries = {name: torch.tensor(column).reshape(*self.batch_size, 1) for name, column in columns.items()}
        entries["pixels"] = torch.from_numpy(pixels).reshape(*self.batch_size, *pixels.shape[1:])
        return TensorDict(entries, batch_size=self.batch_size, device="cpu")
