"""Atari games on ale-py, played as in the Dynamic Bottleneck paper."""

from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from simrl.envs.names import match_name
from simrl.errors import UserError, suggest

ATARI_PREFIX = "ALE/"
MOST_NOOPS, STICKINESS = 30, 0.25


def find_game(task: str) -> str:
    """`ALE/MsPacman` for `ALE/MsPacman`, `ale/ms_pacman` or `ALE/MsPacman-v5`."""
    if known := match_name(task.removesuffix("-v5"), _roms()):
        return known
    raise UserError(f"Unknown game '{task}'. {suggest(task, _roms())}")


class AtariEnv(gymnasium.Env[np.ndarray, int]):
    """A game whose step plays `action_repeat` frames, and gives the maximum of the last two as (H, W, 3) uint8.

    Rewards are the raw score. Losing a life ends nothing. An episode starts with 1 to 30 no-op frames.

    Args:
        task: `ALE/Game`.
        sticky: each frame repeats the action of the one before with probability 0.25, and there are no no-ops.
        episode_steps: the agent steps after which an episode is truncated.
    """

    def __init__(self, task: str, action_repeat: int = 4, sticky: bool = False, episode_steps: int = 4500) -> None:
        ale_py = _ale_py()
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self.ale, rom = ale_py.ALEInterface(), ale_py.roms.get_rom_path(_roms()[find_game(task)])
        if not self.ale.isSupportedROM(rom):
            raise UserError(f"{task} has no one-player mode in ale-py. Choose another game.")
        # Its own sticky actions follow a generator that only loading the ROM again can seed.
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.setInt("random_seed", 0)
        self.ale.loadROM(rom)
        self.ale.reset_game()
        self._start, self._first_frame = self.ale.cloneState(include_rng=True), self.ale.getScreenRGB()
        self._buttons, self._noop = self.ale.getMinimalActionSet(), ale_py.Action.NOOP
        self.action_repeat, self.sticky, self.episode_steps = action_repeat, sticky, episode_steps
        self.action_space = Discrete(len(self._buttons))  # type: ignore[assignment]
        self.observation_space = Box(0, 255, self._first_frame.shape, np.uint8)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        # Unlike the console's reset, this leaves nothing of earlier episodes, so a seed always plays the same.
        self.ale.restoreState(self._start)
        self._held, self._steps = self._noop, 0
        if self.sticky:
            return self._first_frame.copy(), {}
        for _ in range(self.np_random.integers(1, MOST_NOOPS + 1)):
            self.ale.act(self._noop)
        return self.ale.getScreenRGB(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        reward, screens = 0.0, []
        for frames_left in reversed(range(self.action_repeat)):
            if not (self.sticky and self.np_random.random() < STICKINESS):
                self._held = self._buttons[action]
            reward += self.ale.act(self._held)
            over = self.ale.game_over(with_truncation=False)
            if frames_left < 2 or over:
                screens.append(self.ale.getScreenRGB())
            if over:
                break
        self._steps += 1
        return np.maximum(screens[0], screens[-1]), reward, over, not over and self._steps >= self.episode_steps, {}


def _roms() -> dict[str, str]:
    return {ATARI_PREFIX + rom.title().replace("_", ""): rom for rom in _ale_py().roms.get_all_rom_ids()}


def _ale_py() -> ModuleType:
    try:
        import ale_py.roms
    except ImportError as error:
        raise UserError("Atari needs ale-py, which holds the games too. Run: pip install ale-py") from error
    return ale_py
