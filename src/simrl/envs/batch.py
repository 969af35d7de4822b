"""What training and evaluation need from environments that step together."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np


class Outcome(NamedTuple):
    """One step of N environments: (N, C, H, W) uint8 stacks, and (N,) rewards and flags."""

    pixels: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class EnvBatch:
    """Environments in numbered slots, which never reset by themselves. `slots` are always in ascending order.

    Attributes:
        visits: (states, actions) counts of the steps taken, if the environment has states that can be counted.
    """

    visits: np.ndarray | None = None

    def __len__(self) -> int:
        raise NotImplementedError

    def reset(self, slots: np.ndarray, seeds: Sequence[int]) -> np.ndarray:
        """Starts an episode in each of `slots`, and gives their (N, C, H, W) stacks."""
        raise NotImplementedError

    def step(self, slots: np.ndarray, actions: np.ndarray) -> Outcome:
        """Takes (N, A) actions, in [−1, 1] or one-hot."""
        raise NotImplementedError

    def close(self) -> None:
        """Frees the simulators."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
