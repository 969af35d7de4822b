"""Training episodes that can be saved in the middle, whatever the simulator."""

from typing import Any

import numpy as np
import torch
from tqdm import trange

from simrl.envs.batch import EnvBatch, Outcome
from simrl.envs.settings import episode_seed
from simrl.errors import LAST_CHECKPOINT, UserError


class Episodes:
    """Gives each episode of `envs` a seed of its own, so that its number and its actions so far are its whole state."""

    def __init__(self, envs: EnvBatch, seed: int) -> None:
        self.envs, self._first_seed = envs, episode_seed(seed, 0)
        self._slots = np.arange(len(envs))
        self._numbers = np.full(len(envs), -1)
        self._actions: list[list[bytes]] = [[] for _ in self._slots]
        self._saved: dict[str, Any] | None = None
        self._pixels: np.ndarray | None = None

    @property
    def pixels(self) -> np.ndarray:
        """The stacks that the next actions answer."""
        assert self._pixels is not None
        return self._pixels

    def reset(self, slots: np.ndarray) -> np.ndarray:
        """Starts the next episode in `slots`, and gives the stacks of all slots."""
        if self._saved:
            saved, self._saved = self._saved, None
            return self._play_again(saved)
        self._numbers[slots] += 1
        for slot in slots:
            self._actions[slot] = []
        pixels = self.envs.reset(slots, self._seeds(slots))
        if self._pixels is None:
            self._pixels = pixels
        else:
            self._pixels = self._pixels.copy()
            self._pixels[slots] = pixels
        return self._pixels

    def step(self, actions: np.ndarray) -> Outcome:
        """Takes (N, A) float32 actions in all slots."""
        if not np.isfinite(actions).all():
            raise UserError(f"The policy gave an action that is not finite. {LAST_CHECKPOINT}")
        for taken, action in zip(self._actions, actions, strict=True):
            taken.append(action.tobytes())
        outcome = self.envs.step(self._slots, actions)
        # Rewards are stored in float32.
        for slot in np.flatnonzero(~(np.abs(outcome.reward) <= np.finfo(np.float32).max)):
            raise UserError(
                f"The environment's reward is not finite: {outcome.reward[slot]}, at step {len(self._actions[slot])} "
                f"of an episode with the seed {self._seeds(self._slots)[slot]}. {LAST_CHECKPOINT}"
            )
        self._pixels = outcome.pixels
        return outcome

    def state_dict(self) -> dict[str, Any]:
        if self._saved:
            return self._saved
        actions = [torch.tensor(np.array([np.frombuffer(row, np.float32) for row in rows])) for rows in self._actions]
        visits = None if self.envs.visits is None else torch.tensor(self.envs.visits)
        return {"numbers": self._numbers.tolist(), "actions": actions, "visits": visits}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Makes the next reset play the saved episodes again, up to where they were."""
        self._saved = state

    def _seeds(self, slots: np.ndarray) -> list[int]:
        return (self._first_seed + self._numbers[slots] * len(self.envs) + slots).tolist()

    def _play_again(self, saved: dict[str, Any]) -> np.ndarray:
        self._numbers = np.array(saved["numbers"]) - 1
        pixels = self.reset(self._slots).copy()
        lengths, ended = np.array([len(actions) for actions in saved["actions"]]), np.zeros(len(self.envs), bool)
        for step in trange(lengths.max(), desc="Playing the saved episodes again", delay=3, leave=False):
            if not len(slots := np.flatnonzero((lengths > step) & ~ended)):
                break
            outcome = self.envs.step(slots, np.stack([saved["actions"][slot][step].numpy() for slot in slots]))
            pixels[slots], ended[slots] = outcome.pixels, outcome.terminated | outcome.truncated
        self._pixels = pixels
        self._actions = [[row.tobytes() for row in actions.numpy()] for actions in saved["actions"]]
        if self.envs.visits is not None:
            self.envs.visits[:] = saved["visits"].numpy()
        # Only an environment that does not follow its seed can end sooner than it did before.
        return self.reset(np.flatnonzero(ended)) if ended.any() else pixels
