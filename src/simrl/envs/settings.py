"""Builds an environment from a task's name and its settings."""

from dataclasses import dataclass

import gymnasium
import numpy as np

from simrl.bounds import Count, Natural
from simrl.envs.control import ControlEnv
from simrl.envs.frames import StackedFrames, UnitActions


@dataclass(frozen=True)
class EnvSettings:
    """The `env` section of a config. `ControlEnv` explains the fields."""

    render_size: Count = 84
    frame_stack: Count = 3
    action_repeat: Count | None = None
    camera: Natural = 0
    shadow_size: Natural | None = None


def make_env(task: str, settings: EnvSettings | None = None) -> gymnasium.Env:
    """A Gymnasium environment with (3 · frame_stack, H, W) uint8 observations and `UnitActions`."""
    settings = settings or EnvSettings()
    env = ControlEnv(task, settings.render_size, settings.action_repeat, settings.camera, settings.shadow_size)
    return StackedFrames(UnitActions(env), settings.frame_stack)


def episode_seed(seed: int, episode: int, evaluation: bool = False) -> int:
    """The seed of one episode of a run. Episodes count up from a random start; evaluation has a range of its own."""
    return int(np.random.default_rng([seed, evaluation]).integers(2**29)) + evaluation * 2**30 + episode
