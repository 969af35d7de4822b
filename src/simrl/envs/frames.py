"""The form in which agents meet every environment: stacked frames in, unit actions out."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from PIL import Image

from simrl.errors import UserError


class ResizedFrames(gymnasium.ObservationWrapper):
    """Resizes (H, W, 3) frames to (size, size, 3), or to one grey channel, bilinearly with antialiasing."""

    def __init__(self, env: gymnasium.Env, size: int = 84, grey: bool = False) -> None:
        super().__init__(env)
        self.size, self.grey = size, grey
        self.observation_space = Box(0, 255, (size, size, 1 if grey else 3), np.uint8)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        picture = Image.fromarray(observation).convert("L" if self.grey else "RGB")
        return np.atleast_3d(np.asarray(picture.resize((self.size, self.size), Image.Resampling.BILINEAR)))


class StackedFrames(gymnasium.Wrapper):
    """Stacks (H, W, C) frames into (C · count, H, W), oldest first. The first frame fills the stack at reset."""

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


def newest_frame(stack: np.ndarray, count: int) -> np.ndarray:
    """The last of the `count` frames in a stack, as (H, W, 3) even if it is grey."""
    frame = stack[-(len(stack) // count) :].transpose(1, 2, 0)
    return frame.repeat(3 // frame.shape[-1], -1)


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
