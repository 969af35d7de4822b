"""Draws a dm_control scene in a mode. It changes what the camera sees, and nothing that the physics reads."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from simrl.envs import cameras
from simrl.envs.chroma import is_green
from simrl.envs.colors import paint, paint_green
from simrl.envs.gl import backend_error, refuse_unsafe_fork
from simrl.envs.modes import Mode
from simrl.errors import UserError


class Scene:
    """Holds the OpenGL context and one camera for all frames; `physics.render` would build a new one for each."""

    def __init__(self, physics: Any, domain: str, size: int, camera: int, mode: Mode) -> None:
        from dm_control.mujoco import Camera

        self.physics, self.domain, self.size, self.camera_id, self.mode = physics, domain, size, camera, mode
        refuse_unsafe_fork()
        try:
            self._camera = Camera(physics, size, size, camera)
        except Exception as error:
            raise backend_error(error) from error
        if domain == "cartpole" and "llvmpipe" in self.renderer():
            # Nothing is under this floor, and drawing it into the shadow map is nearly half of a frame's time.
            physics.model.geom_castshadow[physics.model.name2id("floor", "geom")] = False
        self._turn = np.eye(3)
        self._video: Iterator[np.ndarray] | None = None
        if mode.clips:
            self._hang_green_screen()

    def start_episode(self, episode: int, random: np.random.Generator) -> None:
        """Draws the colours, and takes the clip and the camera pose whose turn it is."""
        mode = self.mode
        if mode.colors:
            colors = mode.colors[int(random.integers(len(mode.colors)))]
            paint(self.physics, colors, sky=not mode.clips, floor=not mode.green_floor)
        if mode.clips:
            self._video = mode.clips[episode % len(mode.clips)].frames(self.size)
        self._turn = cameras.shift(episode, mode.shift == "hard", self.domain) if mode.shift else np.eye(3)
        if mode.rotate:
            self._turn = self._turn @ cameras.roll(episode, mode.rotate == "hard")

    def next_frame(self) -> np.ndarray:
        """(size, size, 3) uint8. The video moves on by one frame."""
        frame = self._render()
        if self._video is not None:
            np.copyto(frame, next(self._video), where=is_green(frame)[..., None])
        return frame

    def renderer(self) -> str:
        """OpenGL's name for what draws the frames."""
        from OpenGL import GL

        with self.physics.contexts.gl.make_current() as context:
            return context.call(GL.glGetString, GL.GL_RENDERER).decode()

    def _render(self) -> np.ndarray:
        axes = self.physics.data.cam_xmat[self.camera_id]
        upright = axes.copy()
        axes[:] = (upright.reshape(3, 3) @ self._turn).ravel()
        frame = self._camera.render().copy()
        axes[:] = upright
        return frame

    def _hang_green_screen(self) -> None:
        before = self._render()
        for texture in ("skybox", "grid") if self.mode.green_floor else ("skybox",):
            paint_green(self.physics, texture)
        if not (is_green(self._render()) & ~is_green(before)).any():
            surfaces = "sky or floor" if self.mode.green_floor else "sky"
            raise UserError(
                f"Camera {self.camera_id} of {self.domain} sees no {surfaces}, so {self.mode.name} would show no "
                "video. Choose another mode or env.camera."
            )
