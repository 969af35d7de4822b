"""Any Gymnasium environment as a source of square RGB frames."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from PIL import Image

from simrl.errors import UserError

SMALLEST_GREY_IMAGE = 8
# For environments with no limit of their own, which could otherwise keep an evaluation running for ever.
DEFAULT_STEP_LIMIT = 100_000


def open_gym_env(make: Callable[..., gymnasium.Env], name: str, from_render: bool) -> gymnasium.Env:
    """Calls `make`, with `render_mode="rgb_array"` if the pixels have to come from rendering."""
    try:
        env = make()
        if from_render or _image_key(env.observation_space, name) is None:
            renders = "rgb_array" in env.metadata.get("render_modes", ())
            if not renders:
                raise UserError(
                    f"{name} has no pixels: its observations are {env.observation_space}, and it does not render. "
                    "Give it image observations, or 'rgb_array' in metadata['render_modes']."
                )
            if env.render_mode != "rgb_array":
                env.close()
                env = make(render_mode="rgb_array")
    except UserError:
        raise
    except Exception as error:
        cause = str(error).partition(" was raised from")[0]
        raise UserError(f"{name} cannot be made. {type(error).__name__}: {cause}") from error
    return env if env.spec and env.spec.max_episode_steps else gymnasium.wrappers.TimeLimit(env, DEFAULT_STEP_LIMIT)


class GymPixels(gymnasium.Wrapper):
    """Gives (size, size, 3) uint8 frames: the observation if it is or holds an image, else the rendered frame.

    An image may be grey, RGB or RGBA, channels first or last, of any size and with any finite bounds. Of a stack
    of frames the newest is taken, since `StackedFrames` stacks them again.
    """

    def __init__(self, env: gymnasium.Env, size: int = 84, action_repeat: int = 1, from_render: bool = False) -> None:
        super().__init__(env)
        self.size, self.action_repeat = size, action_repeat
        self.key = None if from_render else _image_key(env.observation_space, str(env.unwrapped))
        self.observation_space = Box(0, 255, (size, size, 3), np.uint8)
        self._has_alpha: bool | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        try:
            observation, info = self.env.reset(seed=seed, options=options)
            return self._frame(observation), info
        except gymnasium.error.DependencyNotInstalled as error:
            raise UserError(str(error)) from error

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        total = 0.0
        for _ in range(self.action_repeat):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += np.asarray(reward).item()
            if terminated or truncated:
                break
        return self._frame(observation), total, bool(terminated), bool(truncated), info

    def _frame(self, observation: Any) -> np.ndarray:
        if self.key is None:
            image: Any = self.env.render()
            if getattr(image, "dtype", None) != np.uint8:
                raise UserError(f"{self.unwrapped} has no pixels: render() must return a uint8 array.")
        else:
            image = _to_bytes(_follow(observation, self.key), _follow(self.env.observation_space, self.key))
        picture = Image.fromarray(self._newest_frame(image)).convert("RGB")
        return np.array(picture.resize((self.size, self.size), Image.Resampling.BILINEAR, reducing_gap=2))

    def _newest_frame(self, image: np.ndarray) -> np.ndarray:
        """(H, W) or (H, W, 3)."""
        if image.ndim == 4:
            image = image[-1]
        if image.ndim == 2:
            return image
        if image.shape[0] < image.shape[-1] and image.shape[-1] not in (1, 3):
            image = np.moveaxis(image, 0, -1)
        if image.shape[-1] == 4 and self._has_alpha is None:
            # A stack starts as copies of one picture, or as zeros before it. Anything else is RGBA.
            older, newest = image[..., :3], image[..., 3:]
            self._has_alpha = not (np.ptp(newest) and ((older == newest).all() or not older.any()))
        if self._has_alpha:
            return image[..., :3]
        return image[..., -1] if image.shape[-1] % 3 else image[..., -3:]


def _image_key(space: gymnasium.Space, name: str) -> tuple[str, ...] | None:
    """The path through `Dict` spaces to the one image, which is empty if the space is itself an image."""
    if isinstance(space, Dict):
        found = [(key, *rest) for key, part in space.items() if (rest := _image_key(part, name)) is not None]
        if len(found) > 1:
            keys = ", ".join(path[0] for path in found)
            raise UserError(
                f"{name} has several images ({keys}). Keep one with a wrapper, or set env.from_render=true."
            )
        return found[0] if found else None
    if not isinstance(space, Box) or not 2 <= len(space.shape) <= 4 or not space.is_bounded():
        return None
    return () if len(space.shape) > 2 or min(space.shape) >= SMALLEST_GREY_IMAGE else None


def _follow(nest: Mapping[str, Any] | Any, key: tuple[str, ...]) -> Any:
    return _follow(nest[key[0]], key[1:]) if key else nest


def _to_bytes(image: np.ndarray, space: Box) -> np.ndarray:
    image, low, high = np.asarray(image), float(space.low.min()), float(space.high.max())
    if image.dtype == np.uint8 and (low, high) == (0, 255):
        return image
    if not np.isfinite(image).all():
        raise UserError("The environment's observation is not finite. Check what its reset() and step() return.")
    return ((image - low) * (255 / (high - low))).round().clip(0, 255).astype(np.uint8)
