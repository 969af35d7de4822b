"""dm_control tasks from pixels."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from simrl.envs.gl import load_suite
from simrl.envs.modes import Mode, load_mode
from simrl.envs.names import match_name
from simrl.envs.scene import Scene
from simrl.errors import UserError, suggest

ACTION_REPEATS = {"finger": 2, "cartpole": 8}
DEFAULT_ACTION_REPEAT = 4


def suite_tasks() -> dict[str, tuple[str, str]]:
    """(domain, task) by `domain-task`. The LQR tasks are left out: they have neither a time limit nor action bounds."""
    return {f"{domain}-{task}": (domain, task) for domain, task in load_suite().ALL_TASKS if domain != "lqr"}


def find_control_task(name: str, also: Iterable[str] = ()) -> str:
    """`walker-walk` for `walker-walk`, `walker_walk` or `Walker Walk`. An error may suggest a name from `also`."""
    if known := match_name(name, suite_tasks()):
        return known
    advice = "For Atari use ALE/Game, and for a Gymnasium environment gym:ID."
    raise UserError(f"Unknown task '{name}'. {suggest(name, [*suite_tasks(), *also])} {advice}")


class ControlEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """A dm_control suite task that renders one (size, size, 3) uint8 frame per step, however many frames that spans.

    Rewards are summed over the repeat. The time limit truncates an episode; it does not terminate it.
    `reset(seed=n)` takes clip and camera pose number n, and each reset without a seed takes the next.

    Args:
        task: `domain-task`.
        mode: a test mode's name, or what `load_mode` made of it.
        size: the frame's height and width.
        action_repeat: by default 2 for finger, 8 for cartpole and otherwise 4.
        camera: the camera's number in the model.
        shadow_size: the side of the shadow map. A smaller one than the model's renders faster, but not identically.
        data_dir: a copy of DMC-GB's files.
        video_dir: the videos of the `video_folder` modes.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(
        self,
        task: str,
        mode: str | Mode = "train",
        size: int = 84,
        action_repeat: int | None = None,
        camera: int = 0,
        shadow_size: int | None = None,
        data_dir: str | Path | None = None,
        video_dir: str | Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.domain, name = suite_tasks()[find_control_task(task)]
        self.mode = mode if isinstance(mode, Mode) else load_mode(mode, data_dir, video_dir)
        self.simulator = load_suite().load(self.domain, name, task_kwargs={"random": 0})
        self.physics = self.simulator.physics
        self.action_repeat = action_repeat or ACTION_REPEATS.get(self.domain, DEFAULT_ACTION_REPEAT)
        self.size, self.camera, self.render_mode = size, camera, render_mode
        if not 0 <= camera < self.physics.model.ncam:
            raise UserError(f"{task} has cameras 0 to {self.physics.model.ncam - 1}, not camera {camera}.")
        visual = self.physics.model.vis
        # Software renderers clear and resolve the whole off-screen buffer, not only the image.
        visual.global_.offwidth = visual.global_.offheight = size
        if shadow_size is not None:
            visual.quality.shadowsize = shadow_size
        bounds = self.simulator.action_spec()
        self.action_space = gymnasium.spaces.Box(np.float32(bounds.minimum), np.float32(bounds.maximum), bounds.shape)
        self.observation_space = gymnasium.spaces.Box(0, 255, (size, size, 3), np.uint8)
        self._episode = -1

    @cached_property
    def scene(self) -> Scene:
        """Made on first use, so that an environment built only for its spaces opens no OpenGL context."""
        return Scene(self.physics, self.domain, self.size, self.camera, self.mode)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._episode = self._episode + 1 if seed is None else seed
        # Two draws in every mode, so that no mode changes the physics of later episodes.
        physics_seed, scene_seed = self.np_random.integers(2**32, size=2)
        self.scene.start_episode(self._episode, np.random.default_rng(scene_seed))
        self.simulator.task.random.seed(physics_seed)
        self.simulator.reset()
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        reward = 0.0
        for _ in range(self.action_repeat):
            outcome = self._simulate(action)
            if outcome.first():
                raise gymnasium.error.ResetNeeded("Call reset() before the first step of an episode.")
            reward += float(outcome.reward)
            if outcome.last():
                break
        terminated = bool(outcome.last() and outcome.discount == 0)
        return self._observe(), reward, terminated, outcome.last() and not terminated, {}

    def render(self) -> np.ndarray:
        """The latest observation."""
        return self._frame.copy()

    def close(self) -> None:
        if vars(self).pop("scene", None):
            self.physics.free()

    def _simulate(self, action: np.ndarray) -> Any:
        from dm_control.rl.control import PhysicsError

        try:
            return self.simulator.step(action)
        except PhysicsError as error:
            raise UserError(f"The simulator's state is not finite after the action {action}. {error}") from error

    def _observe(self) -> np.ndarray:
        self._frame = self.scene.next_frame()
        return self.render()
