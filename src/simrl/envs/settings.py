"""Builds an environment from a task's name and its settings."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import gymnasium
import numpy as np
from annotated_types import Ge, Le
from gymnasium.envs.registration import EnvSpec

from simrl.bounds import Count, Natural
from simrl.envs.control import ControlEnv
from simrl.envs.frames import StackedFrames, UnitActions
from simrl.envs.gym_pixels import GymPixels, open_gym_env
from simrl.envs.modes import Mode
from simrl.errors import UserError

GYM_PREFIX = "gym:"


@dataclass(frozen=True)
class EnvSettings:
    """The `env` section of a config. `camera` and `shadow_size` are for dm_control, and the last three for `gym:`."""

    render_size: Annotated[int, Ge(8), Le(1024)] = 84
    frame_stack: Annotated[int, Ge(1), Le(64)] = 3
    action_repeat: Count | None = None
    camera: Natural = 0
    shadow_size: Annotated[int, Ge(0), Le(8192)] | None = None
    from_render: bool = False
    class_path: str | None = None
    options: dict[str, Any] | None = None


def make_env(task: str, settings: EnvSettings | None = None, mode: str | Mode = "train") -> gymnasium.Env:
    """A Gymnasium environment with (3 · frame_stack, H, W) uint8 observations and `UnitActions`.

    Args:
        task: `domain-task` for dm_control, or `gym:ID` or `gym:module:ID` for Gymnasium.
        settings: sizes and options.
        mode: a dm_control task's test mode.
    """
    settings = settings or EnvSettings()
    size, repeat = settings.render_size, settings.action_repeat
    env: gymnasium.Env
    if task.startswith(GYM_PREFIX):
        if (name := getattr(mode, "name", mode)) != "train":
            raise UserError(f"The mode {name} changes a dm_control scene. {task} has only the mode train.")
        registered: str | EnvSpec = task.removeprefix(GYM_PREFIX)
        if settings.class_path:
            module, _, attribute = settings.class_path.rpartition(".")
            registered = EnvSpec("custom", f"{module}:{attribute}")
        make = partial(gymnasium.make, registered, disable_env_checker=True, **settings.options or {})
        env = GymPixels(open_gym_env(make, task, settings.from_render), size, repeat or 1, settings.from_render)
    elif settings.options or settings.class_path:
        raise UserError(f"env.options and env.class_path are for tasks named gym:NAME, not for {task}.")
    else:
        env = ControlEnv(task, mode, size, repeat, settings.camera, settings.shadow_size)
    return StackedFrames(UnitActions(env), settings.frame_stack)


def episode_seed(seed: int, episode: int, evaluation: bool = False) -> int:
    """The seed of one episode of a run. Episodes count up from a random start; evaluation has a range of its own."""
    return int(np.random.default_rng([seed, evaluation]).integers(2**29)) + evaluation * 2**30 + episode
