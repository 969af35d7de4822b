"""A pixel maze of rooms, in which exploration can be studied in minutes."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from simrl.envs.batch import EnvBatch, Outcome
from simrl.envs.maze_layout import MOVES, VIEW, Layout
from simrl.envs.noise import FrameNoise

# The rooms along a side, and the layout's seed.
MAZES = {"maze": (6, 0), "maze-small": (2, 3)}
EPISODE_STEPS = 250
AGENT_COLOUR = (255, 255, 255)


class Mazes(EnvBatch):
    """`count` agents, each alone in the same maze, stepped as arrays. An agent sees the room that it is in.

    The actions are up, down, left and right. Reaching the goal earns 1 and ends the episode; nothing else earns.

    Args:
        task: `maze` or `maze-small`.
        size: the frame's height and width.
        noise: applied to the frames of one room, the second.
    """

    visits: np.ndarray

    def __init__(
        self, task: str = "maze", count: int = 1, size: int = 21, frame_stack: int = 1, noise: FrameNoise | None = None
    ) -> None:
        self.layout, self.noise = Layout(*MAZES[task]), noise
        self.visits = np.zeros(self.layout.moves.shape, np.int64)
        self.cells, self._steps = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._tile_of_pixel = np.arange(size) * VIEW // size
        self._stacks = np.zeros((count, 3 * frame_stack, size, size), np.uint8)
        self._randoms: dict[int, np.random.Generator] = {}

    def __len__(self) -> int:
        return len(self.cells)

    def reset(self, slots: np.ndarray, seeds: Sequence[int], cells: np.ndarray | None = None) -> np.ndarray:
        """Episodes begin at the start, unless `cells` are given."""
        self.cells[slots], self._steps[slots] = self.layout.start if cells is None else cells, 0
        self._randoms |= zip(slots.tolist(), map(np.random.default_rng, seeds), strict=True)
        self._stacks[slots] = np.tile(self._frames(slots), (1, self._stacks.shape[1] // 3, 1, 1))
        return self._stacks[slots]

    def step(self, slots: np.ndarray, actions: np.ndarray) -> Outcome:
        taken = self.cells[slots], actions.argmax(-1)
        np.add.at(self.visits, taken, 1)
        self.cells[slots] = self.layout.moves[taken]
        self._steps[slots] += 1
        stacks = self._stacks[slots] = np.concatenate([self._stacks[slots, 3:], self._frames(slots)], 1)
        arrived = self.cells[slots] == self.layout.goal
        return Outcome(stacks, arrived.astype(float), arrived, ~arrived & (self._steps[slots] >= EPISODE_STEPS))

    def _frames(self, slots: np.ndarray) -> np.ndarray:
        rooms, (rows, columns) = (
            self.layout.room_of_cell[self.cells[slots]],
            self.layout.tile_of_cell[self.cells[slots]].T,
        )
        tiles = self.layout.pictures[rooms]
        tiles[np.arange(len(slots)), :, rows, columns] = AGENT_COLOUR
        frames = tiles.take(self._tile_of_pixel, 3).take(self._tile_of_pixel, 2)
        if self.noise:
            for index in np.flatnonzero(rooms == self.layout.noisy_room):
                frame = frames[index].transpose(1, 2, 0)
                frame[:] = self.noise(frame, self._randoms[slots[index]])
        return frames


class MazeEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """One of `Mazes`, with stacked frames and one-hot actions like every environment from `make_env`."""

    native, discrete, action_repeat = Discrete(len(MOVES)), True, 1

    def __init__(
        self, task: str = "maze", size: int = 21, frame_stack: int = 1, noise: FrameNoise | None = None
    ) -> None:
        self.mazes, self._slot = Mazes(task, 1, size, frame_stack, noise), np.zeros(1, np.int64)
        self.observation_space = Box(0, 255, (3 * frame_stack, size, size), np.uint8)
        self.action_space = Box(-1, 1, (len(MOVES),), np.float32)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self.mazes.reset(self._slot, [int(self.np_random.integers(2**63))])[0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        pixels, reward, terminated, truncated = self.mazes.step(self._slot, action[None])
        return pixels[0].copy(), reward.item(), terminated.item(), truncated.item(), {}
