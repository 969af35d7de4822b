"""Builds environments from a task's name and its settings."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import gymnasium
import numpy as np
from annotated_types import Ge, Le
from gymnasium.envs.registration import EnvSpec

from simrl.bounds import Count, Natural
from simrl.envs.atari import ATARI_PREFIX, AtariEnv, find_game
from simrl.envs.batch import EnvBatch
from simrl.envs.control import ControlEnv, find_control_task
from simrl.envs.frames import ResizedFrames, StackedFrames, UnitActions
from simrl.envs.gym_pixels import GymPixels, open_gym_env
from simrl.envs.maze import MAZES, MazeEnv, Mazes
from simrl.envs.modes import Mode
from simrl.envs.names import match_name
from simrl.envs.noise import FRAME_NOISES, FrameNoise, Noise, NoisyFrames, added_pixel_noise
from simrl.envs.pool import EnvPool
from simrl.errors import UserError

GYM_PREFIX = "gym:"


@dataclass(frozen=True)
class EnvSettings:
    """The `env` section of a config. The manual says which kinds of task each setting is for."""

    render_size: Annotated[int, Ge(8), Le(1024)] = 84
    frame_stack: Annotated[int, Ge(1), Le(64)] = 3
    action_repeat: Count | None = None
    camera: Natural = 0
    shadow_size: Annotated[int, Ge(0), Le(8192)] | None = None
    from_render: bool = False
    class_path: str | None = None
    options: dict[str, Any] | None = None
    grey: bool = False
    workers: Count | None = None


def find_task(name: str) -> str:
    """The task's own spelling of its name."""
    if name.startswith(GYM_PREFIX):
        return name
    if name.upper().startswith(ATARI_PREFIX):
        return find_game(name)
    return match_name(name, MAZES) or find_control_task(name, also=MAZES)


def is_control(task: str) -> bool:
    return not task.startswith((GYM_PREFIX, ATARI_PREFIX)) and task not in MAZES


def make_env(
    task: str, settings: EnvSettings | None = None, mode: str | Mode = "train", noise: Noise = "none"
) -> gymnasium.Env:
    """A Gymnasium environment with (C · frame_stack, H, W) uint8 observations, and actions in [−1, 1] or one-hot.

    Args:
        task: `domain-task` for dm_control, `ALE/Game`, `maze`, `maze-small`, or `gym:ID` or `gym:module:ID`.
        settings: sizes and options.
        mode: a dm_control task's test mode.
        noise: `box`, `pixel` or, on Atari, `sticky`.
    """
    task, settings = find_task(task), settings or EnvSettings()
    _refuse_what_the_task_lacks(task, settings, getattr(mode, "name", str(mode)), noise)
    size, repeat, frame_noise = settings.render_size, settings.action_repeat, FRAME_NOISES.get(noise)
    if task in MAZES:
        return MazeEnv(task, size, settings.frame_stack, frame_noise)
    if task.startswith(ATARI_PREFIX):
        env = _noisy(AtariEnv(task, repeat or 4, sticky=noise == "sticky"), frame_noise)
        env = ResizedFrames(env, size, settings.grey)
    elif task.startswith(GYM_PREFIX):
        env = _noisy(_gym_pixels(task, settings), frame_noise)
    else:
        env = ControlEnv(task, mode, size, repeat, settings.camera, settings.shadow_size)
        env = _noisy(env, added_pixel_noise if noise == "pixel" else frame_noise)
    return StackedFrames(UnitActions(env), settings.frame_stack)


def make_envs(task: str, count: int, settings: EnvSettings | None = None, noise: Noise = "none") -> EnvBatch:
    """`count` environments like `make_env`'s that step together, in `settings.workers` processes."""
    task, settings = find_task(task), settings or EnvSettings()
    if task in MAZES:
        return Mazes(task, count, settings.render_size, settings.frame_stack, FRAME_NOISES.get(noise))
    pool = EnvPool(count, settings.workers or 1)
    pool.open(partial(make_env, task, settings, noise=noise))
    return pool


def episode_seed(seed: int, episode: int, evaluation: bool = False) -> int:
    """The seed of one episode of a run. Episodes count up from a random start; evaluation has a range of its own."""
    return int(np.random.default_rng([seed, evaluation]).integers(2**29)) + evaluation * 2**30 + episode


def _refuse_what_the_task_lacks(task: str, settings: EnvSettings, mode: str, noise: Noise) -> None:
    if mode != "train" and not is_control(task):
        raise UserError(f"The mode {mode} changes a dm_control scene. {task} has only the mode train.")
    if (settings.options or settings.class_path) and not task.startswith(GYM_PREFIX):
        raise UserError(f"env.options and env.class_path are for tasks named gym:NAME, not for {task}.")
    for setting, asked in {"--noise sticky": noise == "sticky", "env.grey": settings.grey}.items():
        if asked and not task.startswith(ATARI_PREFIX):
            raise UserError(f"{setting} is for Atari games, such as ALE/Breakout, not for {task}.")
    if task in MAZES and settings.action_repeat not in (None, 1):
        raise UserError("A step in the maze is one frame. Leave out env.action_repeat.")


def _gym_pixels(task: str, settings: EnvSettings) -> gymnasium.Env:
    registered: str | EnvSpec = task.removeprefix(GYM_PREFIX)
    if settings.class_path:
        module, _, attribute = settings.class_path.rpartition(".")
        registered = EnvSpec("custom", f"{module}:{attribute}")
    make = partial(gymnasium.make, registered, disable_env_checker=True, **settings.options or {})
    env = open_gym_env(make, task, settings.from_render)
    return GymPixels(env, settings.render_size, settings.action_repeat or 1, settings.from_render)


def _noisy(env: gymnasium.Env, noise: FrameNoise | None) -> gymnasium.Env:
    return NoisyFrames(env, noise) if noise else env
