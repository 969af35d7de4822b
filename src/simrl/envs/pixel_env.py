"""Pixel environments for TorchRL."""

from typing import Any

import gymnasium
import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, OneHot, Unbounded
from torchrl.envs import EnvBase

from simrl.envs.settings import episode_seed


class PixelEnv(EnvBase):
    """A TorchRL environment around one from `make_env`. Its observation is `pixels`: (C, H, W) uint8.

    Each episode has a seed of its own, so the episode's number and its actions so far are the whole state.

    Example:
        >>> PixelEnv(make_env("walker-walk"), seed=0).rollout(10)["pixels"].shape
        torch.Size([10, 9, 84, 84])
    """

    def __init__(self, env: gymnasium.Env, seed: int | None = None) -> None:
        super().__init__(device="cpu", batch_size=torch.Size())
        self.env = env
        (action_size,) = env.action_space.shape or ()
        self.observation_spec = Composite(pixels=Bounded(0, 255, env.observation_space.shape, dtype=torch.uint8))
        discrete = env.get_wrapper_attr("discrete")
        self.action_spec = OneHot(action_size, dtype=torch.float32) if discrete else Bounded(-1, 1, (action_size,))
        self.reward_spec = Unbounded((1,))
        flag = Categorical(2, (1,), dtype=torch.bool)
        self.done_spec = Composite(done=flag, terminated=flag.clone(), truncated=flag.clone())
        self._set_seed(seed)

    def episode_state(self) -> dict[str, Any]:
        """What `continue_episode` needs to come back to this point."""
        return {"episode": self._episode, "actions": [action.tolist() for action in self._actions]}

    def continue_episode(self, state: dict[str, Any]) -> None:
        """Makes the next reset play the saved episode again, up to where it was."""
        self._episode, self._to_repeat = state["episode"] - 1, state["actions"]

    def close(self, *, raise_if_closed: bool = True) -> None:
        self.env.close()
        super().close(raise_if_closed=raise_if_closed)

    def _set_seed(self, seed: int | None) -> None:
        self._run_seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
        self._episode = -1
        self._actions: list[np.ndarray] = []
        self._to_repeat = []

    def _reset(self, tensordict: TensorDictBase | None = None, **kwargs: Any) -> TensorDictBase:
        self._episode += 1
        self._actions, self._to_repeat = [np.array(action, np.float32) for action in self._to_repeat], []
        pixels, _ = self.env.reset(seed=episode_seed(self._run_seed, self._episode))
        for action in self._actions:
            pixels, _, terminated, truncated, _ = self.env.step(action)
            if terminated or truncated:
                # Only an environment that does not follow its seed can end sooner than it did before.
                return self._reset()
        return self._outcome(pixels, False, False)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        self._actions.append(tensordict["action"].detach().float().numpy().copy())
        pixels, reward, terminated, truncated, _ = self.env.step(self._actions[-1])
        return self._outcome(pixels, terminated, truncated, reward=torch.tensor([float(reward)]))

    def _outcome(self, pixels: np.ndarray, terminated: bool, truncated: bool, **more: torch.Tensor) -> TensorDict:
        flags = {"done": terminated or truncated, "terminated": terminated, "truncated": truncated}
        entries = {name: torch.tensor([bool(value)]) for name, value in flags.items()}
        return TensorDict({"pixels": torch.from_numpy(pixels), **entries, **more}, batch_size=[], device="cpu")
