"""The form in which agents meet every environment: stacked frames in, unit actions out."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from simrl.errors import UserError


class StackedFrames(gymnasium.Wrapper):
    """Stacks (H, W, 3) frames into (3 · count, H, W), oldest first. The first frame fills the stack at reset."""

    def __init__(self, env: gymnasium.Env, count: int = 3) -> None:
        super().__init__(env)
        height, width, channels = env.observation_space.shape or ()
        self.count = count
        self.observation_space = Box(0, 255, (channels * count, height, width), np.uint8)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        frame, info = self.env.reset(seed=seed, options=options)
        self._stack = np.ascontiguousarray(np.tile(frame.transpose(2, 0, 1), (self.count, 1, 1)))
        return self._stack.copy(), info

    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict]:
        frame, *outcome = self.env.step(action)
        self._stack = np.concatenate([self._stack[frame.shape[-1] :], frame.transpose(2, 0, 1)])
        return self._stack.copy(), *outcome  # type: ignore[return-value]


class UnitActions(gymnasium.ActionWrapper):
    """Takes flat actions in [−1, 1] for a `Box` with any finite bounds, and one-hot actions for a `Discrete`."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        space = env.action_space
        if not isinstance(space, Box | Discrete):
            raise UserError(f"The action space must be a Box or a Discrete, not {space}.")
        if isinstance(space, Box) and not space.is_bounded():
            raise UserError(f"The action space {space} is unbounded. Give it finite bounds for the policy to span.")
        self.native, self.discrete = space, isinstance(space, Discrete)
        self.action_space = Box(-1, 1, (gymnasium.spaces.flatdim(space),), np.float32)

    def action(self, action: np.ndarray) -> Any:
        space = self.native
        if isinstance(space, Discrete):
            return int(space.start + action.argmax())
        low, high = space.low.astype(np.float64), space.high.astype(np.float64)
        scaled = ((low + high) / 2 + action.reshape(space.shape) * (high - low) / 2).clip(low, high)
        return (scaled if space.dtype.kind == "f" else scaled.round()).astype(space.dtype)
