"""dm_control tasks from pixels."""

from typing import Any

import gymnasium
import numpy as np

from simrl.envs.gl import backend_error, load_suite
from simrl.errors import UserError, suggest

ACTION_REPEATS = {"finger": 2, "cartpole": 8}
DEFAULT_ACTION_REPEAT = 4


def find_task(name: str) -> tuple[str, str]:
    """The suite's (domain, task) for `walker-walk`, `walker_walk` or `Walker Walk`."""
    tasks = {f"{domain}-{task}": (domain, task) for domain, task in load_suite().ALL_TASKS}
    for known, task in tasks.items():
        if _letters(known) == _letters(name):
            return task
    raise UserError(f"Unknown task '{name}'. {suggest(name, tasks)}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


class ControlEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """A dm_control suite task that renders one (size, size, 3) uint8 frame per step, however many frames that spans.

    Rewards are summed over the repeat. The time limit truncates an episode; it does not terminate it.

    Args:
        task: `domain-task`.
        size: the frame's height and width.
        action_repeat: by default 2 for finger, 8 for cartpole and otherwise 4.
        camera: the camera's number in the model.
        shadow_size: the side of the shadow map. A smaller one than the model's renders faster, but not identically.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(
        self,
        task: str,
        size: int = 84,
        action_repeat: int | None = None,
        camera: int = 0,
        shadow_size: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.domain, name = find_task(task)
        self.simulator = load_suite().load(self.domain, name, task_kwargs={"random": 0})
        self.physics = self.simulator.physics
        self.action_repeat = action_repeat or ACTION_REPEATS.get(self.domain, DEFAULT_ACTION_REPEAT)
        self.size, self.camera_id, self.render_mode = size, camera, render_mode
        if not 0 <= camera < self.physics.model.ncam:
            raise UserError(f"{task} has cameras 0 to {self.physics.model.ncam - 1}, not camera {camera}.")
        visual = self.physics.model.vis
        # Software renderers clear and resolve the whole off-screen buffer, not only the image.
        visual.global_.offwidth = visual.global_.offheight = size
        if shadow_size is not None:
            visual.quality.shadowsize = shadow_size
        bounds = self.simulator.action_spec()
        low, high = (np.broadcast_to(bound, bounds.shape).astype(np.float32) for bound in (bounds.minimum, bounds.maximum))
        self.action_space = gymnasium.spaces.Box(low, high)
        self.observation_space = gymnasium.spaces.Box(0, 255, (size, size, 3), np.uint8)
        self._camera: Any = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.simulator.task.random.seed(self.np_random.integers(2**32))
        # Some tasks upload to the renderer as they reset.
        self._open_camera()
        self.simulator.reset()
        return self.render(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        reward = 0.0
        for _ in range(self.action_repeat):
            outcome = self.simulator.step(action)
            reward += float(outcome.reward)
            if outcome.last():
                break
        terminated = bool(outcome.last() and outcome.discount == 0)
        return self.render(), reward, terminated, outcome.last() and not terminated, {}

    def render(self) -> np.ndarray:  # type: ignore[override]
        return self._open_camera().render().copy()

    def renderer(self) -> str:
        """OpenGL's name for what draws the frames."""
        from OpenGL import GL

        self._open_camera()
        with self.physics.contexts.gl.make_current() as context:
            return context.call(GL.glGetString, GL.GL_RENDERER).decode()

    def close(self) -> None:
        if self._camera is not None:
            self._camera = None
            self.physics.free()

    def _open_camera(self) -> Any:
        """One camera for all frames: `physics.render` builds a new scene for each."""
        if self._camera is None:
            from dm_control.mujoco import Camera

            try:
                self._camera = Camera(self.physics, self.size, self.size, self.camera_id)
            except Exception as error:
                raise backend_error(error) from error
        return self._camera
